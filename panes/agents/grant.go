package agents

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/syntax"
)

// grantedVerbs lists the commands that the agent may run with any arguments. Agents match them as
// text, so each of wavedeck's is given twice: as the brief spells it, and with the bare name.
func (l Launch) grantedVerbs() []string {
	verbs := []string{"report"}
	if l.Dispatch {
		verbs = append(verbs, "dispatch", "run", "gate", "ls", "show", "read", "diff", "send", "resume", "stop",
			"verify", "accept", "land", "inbox", "handoff", "plan")
	}
	var prefixes []string
	for _, verb := range verbs {
		prefixes = append(prefixes, shellquote.Join(l.Bin)+" "+verb, "wavedeck "+verb)
	}
	if l.mayCommit {
		prefixes = append(prefixes, "git add", "git commit")
	}
	return prefixes
}

// grantedChecks lists the commands that the agent may run exactly as written. Agents split "a && b" and look
// for a rule for each part, so the parts of a check are listed after it.
func (l Launch) grantedChecks() []string {
	var commands []string
	for _, check := range l.Checks {
		check = strings.TrimSpace(check)
		for _, command := range append([]string{check}, simpleCommands(check)...) {
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// simpleCommands returns the text of each simple command in a script, without and with its redirections.
func simpleCommands(script string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil // the shell will say what is wrong with it
	}
	var commands []string
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		call, ok := statement.Cmd.(*syntax.CallExpr)
		if !ok {
			return true
		}
		start, end := call.Pos().Offset(), call.End().Offset()
		commands = append(commands, script[start:end])
		if n := len(statement.Redirs); n > 0 && statement.Redirs[n-1].End().Offset() > end {
			commands = append(commands, script[start:statement.Redirs[n-1].End().Offset()])
		}
		return true
	})
	return commands
}
