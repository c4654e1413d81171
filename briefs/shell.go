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
	p.vetCommands(Position(p.Settings.SetupAt), "setup", p.Settings.Setup)
	p.vetCommands(Position(p.Settings.TeardownAt), "teardown", p.Settings.Teardown)
}

// vetCommands reports the mistakes in the commands of a key: "check", "setup" or "teardown".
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
		lit, isLiteral := node.(*syntax.Lit)
		if isLiteral && strings.ContainsAny(lit.Value, "“”\u00a0") && !isQuoted(script, lit) {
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

// isQuoted reports whether lit is in double quotes or in a here-document.
func isQuoted(script *syntax.File, lit *syntax.Lit) bool {
	contains := func(n syntax.Node) bool { return !n.Pos().After(lit.Pos()) && !lit.End().After(n.End()) }
	quoted := false
	syntax.Walk(script, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.DblQuoted:
			quoted = quoted || contains(n)
		case *syntax.Redirect:
			quoted = quoted || (n.Hdoc != nil && contains(n.Hdoc))
		}
		return !quoted
	})
	return quoted
}

const useBash = "put the command in bash -c '...'"

// bashFeature names the syntax of node if only bash has it, and says what to write instead.
func bashFeature(node syntax.Node) (feature, instead string) {
	switch n := node.(type) {
	case *syntax.Stmt:
		if r := redirectOfBoth(n); r != nil {
			if r.Op == syntax.AppAll {
				return "&>>", "write >>FILE 2>&1"
			}
			return "&>", "write >FILE 2>&1"
		}
	case *syntax.Redirect:
		if n.Op == syntax.DplOut && strings.Trim(n.Word.Lit(), "0123456789-") != "" {
			return ">&FILE", "write >FILE 2>&1"
		}
	case *syntax.BinaryCmd:
		if n.Op == syntax.PipeAll {
			return "|&", "write 2>&1 |"
		}
	case *syntax.TestClause:
		return "[[ ]]", "write [ ], or " + useBash
	case *syntax.ArithmCmd:
		return "(( ))", "write [ ] with -eq, -lt or -gt"
	case *syntax.LetClause:
		return "let", "write NAME=$(( ))"
	case *syntax.DeclClause:
		if name := n.Variant.Value; name == "declare" || name == "typeset" {
			return name, useBash
		}
	case *syntax.SglQuoted:
		if n.Dollar {
			return "$'...'", "use printf, or " + useBash
		}
	case *syntax.Assign:
		if n.Append {
			return "+=", `write NAME="${NAME}MORE"`
		}
	case *syntax.CallExpr:
		return bashFeatureOfCall(n)
	}
	return "", ""
}

func bashFeatureOfCall(call *syntax.CallExpr) (feature, instead string) {
	var words []string // one with quotes or a variable is ""
	for _, arg := range call.Args {
		words = append(words, arg.Lit())
	}
	if len(words) == 0 {
		return "", ""
	}
	switch name := words[0]; name {
	case "source":
		return "source", "write . ./FILE"
	case "pushd", "popd", "shopt", "mapfile", "readarray":
		return name, useBash
	case "set":
		if slices.Contains(words, "pipefail") {
			return "pipefail", useBash
		}
	case "[", "test":
		if slices.Contains(words, "==") {
			return "==", "write ="
		}
	case "echo":
		if len(words) > 1 && words[1] == "-e" {
			return "echo -e", "use printf"
		}
	}
	if slices.ContainsFunc(call.Args, hasBraceExpansion) {
		return "{a,b}", "write out each word"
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
