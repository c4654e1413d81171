package briefs

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wavedeck/wavedeck/internal/text"
)

// VetChecks looks in checks for what /bin/sh would not run as its author meant. It is for checks that do not go
// through Preflight. Source names where they came from, such as "--check". The error is a *PreflightError.
func VetChecks(source string, checks []string) (warnings []Problem, err error) {
	p := newPreflight(RepoState{})
	p.vetCommands(Position{File: source}, "check", checks)
	return p.Warnings, p.Err()
}

func (p *preflight) vetSetup() {
	p.vetCommands(Position(p.Settings.DepsAt), "deps", p.Settings.Deps.Commands)
	p.vetCommands(Position(p.Settings.SetupAt), "setup", p.Settings.Setup)
	p.vetCommands(Position(p.Settings.TeardownAt), "teardown", p.Settings.Teardown)
}

// vetCommands reports the mistakes in the commands of a key: "check", "deps", "setup" or "teardown".
func (p *preflight) vetCommands(at Position, key string, commands []string) {
	for _, command := range commands {
		for _, m := range shellMistakes(command, key == "check") {
			p.report(at, key+" "+text.QuoteShort(command), m)
		}
	}
}

// shIsDash is a variable so that tests can try both kinds of machine.
var shIsDash = func() bool {
	target, err := filepath.EvalSymlinks("/bin/sh")
	return err == nil && filepath.Base(target) == "dash"
}

// maxParsedCommand bounds the depth of the shell parser's recursion.
const maxParsedCommand = 32 << 10

// shellMistakes parses command as bash would, because bash is the shell in which most people try their commands.
func shellMistakes(command string, isCheck bool) []mistake {
	if len(command) > maxParsedCommand {
		return []mistake{{message: "is too long to inspect for mistakes; move it into a script"}}
	}
	script, err := parseShell(command, syntax.LangBash)
	if err != nil {
		return []mistake{{message: "does not look like a whole shell command: " + text.Clip(err.Error(), 120)}}
	}
	var found []mistake
	syntax.Walk(script, func(node syntax.Node) bool {
		if feature, instead := bashFeature(node); feature != "" {
			found = append(found, mistake{
				message: "uses " + feature + " from bash, but /bin/sh runs it; " + instead,
				certain: losesExitStatusInDash(node) && shIsDash(),
			})
		}
		if call, ok := node.(*syntax.CallExpr); ok && slices.ContainsFunc(call.Args, hasPastedCharacter) {
			found = append(found, mistake{message: "has a curly quote or a no-break space; type a plain one"})
		}
		return len(found) < maxDraftProblems
	})
	if len(found) == 0 {
		if _, err := parseShell(command, syntax.LangPOSIX); err != nil {
			found = append(found, mistake{message: "needs bash, but /bin/sh runs it: " + text.Clip(err.Error(), 120)})
		}
	}
	// In double quotes, YAML and TOML turn the \b of a regular expression into a backspace.
	if strings.ContainsAny(command, "\a\b\f\v") {
		found = append(found, mistake{message: "has a control character; use single quotes to keep a backslash"})
	}
	if isCheck {
		found = append(found, hiddenFailures(script, command)...)
	}
	return found
}

func parseShell(command string, language syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(command), "")
}

// hasPastedCharacter looks only at the parts of a word that are outside quotes.
func hasPastedCharacter(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.ContainsAny(lit.Value, "“”\u00a0")
	})
}

// bashFeature names the commonest syntax that only bash has, and that a POSIX parser takes for something else. It says
// what to write instead.
func bashFeature(node syntax.Node) (feature, instead string) {
	switch n := node.(type) {
	case *syntax.Stmt:
		if r := redirectOfBoth(n); r != nil {
			return r.Op.String(), "write " + r.Op.String()[1:] + "FILE 2>&1"
		}
	case *syntax.TestClause:
		return "[[ ]]", "write [ ], or put the command in bash -c '...'"
	case *syntax.CallExpr:
		calls := func(names ...string) bool { return len(n.Args) > 0 && slices.Contains(names, n.Args[0].Lit()) }
		switch {
		case calls("source"):
			return "source", "write . ./FILE"
		case calls("[", "test") && slices.ContainsFunc(n.Args, func(arg *syntax.Word) bool { return arg.Lit() == "==" }):
			return "==", "write ="
		case slices.ContainsFunc(n.Args, hasBraceExpansion):
			return "{a,b}", "write out each word"
		}
	}
	return "", ""
}

func hasBraceExpansion(word *syntax.Word) bool {
	split := *word // SplitBraces changes its argument
	syntax.SplitBraces(&split)
	return slices.ContainsFunc(split.Parts, func(part syntax.WordPart) bool {
		_, ok := part.(*syntax.BraceExp)
		return ok
	})
}

// redirectOfBoth returns the statement's &> or &>>, or nil.
func redirectOfBoth(stmt *syntax.Stmt) *syntax.Redirect {
	for _, r := range stmt.Redirs {
		if r.Op == syntax.RdrAll || r.Op == syntax.AppAll {
			return r
		}
	}
	return nil
}

// losesExitStatusInDash finds `a &> file`, which dash reads as `a &` and then `> file`.
// That does no harm to a command that was meant to run in the background anyway.
func losesExitStatusInDash(node syntax.Node) bool {
	stmt, ok := node.(*syntax.Stmt)
	return ok && !stmt.Background && redirectOfBoth(stmt) != nil
}

// hiddenFailures finds the ways in which a check exits 0, in any shell, although its command failed.
func hiddenFailures(script *syntax.File, command string) []mistake {
	if len(script.Stmts) == 0 {
		return []mistake{{message: "is only a comment, so it always passes", certain: true}}
	}
	var found []mistake
	last := script.Stmts[len(script.Stmts)-1]
	if last.Background {
		found = append(found, mistake{
			message: "ends with &, so it passes without waiting for the command; remove the &",
			certain: true,
		})
	}
	// A check of several lines runs under sh -e, which does not stop at a negated command.
	negated := slices.ContainsFunc(script.Stmts[:len(script.Stmts)-1], func(s *syntax.Stmt) bool { return s.Negated })
	if negated && !strings.Contains(command, "$?") {
		found = append(found, mistake{message: "goes on when its ! command fails; add || exit 1 after that command"})
	}
	return found
}
