package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe }

// isFilter reports whether a command only passes text on, and so succeeds whatever it is given.
func isFilter(stmt *syntax.Stmt) bool {
	words := wordsOf(stmt)
	if len(words) == 0 {
		return false
	}
	dropsLines := words[0] == "grep" && len(words) > 2 && isAmong(words[1], "-v -Ev -vE")
	return dropsLines || isAmong(words[0], "tail head tee cat sed sort uniq cut tr ts column")
}

// KeepFailures rewrites a command so that one whose output only goes through filters, as in "make test | tail", fails when
// the first part does. /bin/sh may have no pipefail, and that would also fail "a | grep -q b" when grep ends early.
// It leaves alone a pipeline that is a condition, or whose output is captured.
func KeepFailures(command string) string {
	file := parse(command)
	if file == nil || !strings.Contains(command, "|") || strings.Contains(command, "<<") {
		return command
	}
	var pipelines []*syntax.BinaryCmd
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst, *syntax.IfClause, *syntax.WhileClause:
			return false
		case *syntax.Stmt:
			return !n.Negated && !n.Background
		case *syntax.BinaryCmd:
			if isPipe(n) && isFilter(n.Y) {
				pipelines = append(pipelines, n)
			}
			return !isPipe(n)
		}
		return true
	})
	for _, pipeline := range slices.Backward(pipelines) {
		command = command[:pipeline.Pos().Offset()] + withStatus(command, pipeline) + command[pipeline.End().Offset():]
	}
	return command
}

// withStatus spells a pipeline so that the exit status of the part before its filters comes out through descriptor 8.
//
// head ends early. The rest of the output is then read and dropped, so that the command runs to its own end. Only one that
// never ends, such as yes, gets SIGPIPE, and that counts as success.
func withStatus(command string, pipeline *syntax.BinaryCmd) string {
	last := pipeline
	for before, ok := last.X.Cmd.(*syntax.BinaryCmd); ok && isPipe(before) && isFilter(before.Y); before, ok = last.X.Cmd.(*syntax.BinaryCmd) {
		last = before
	}
	source := command[pipeline.Pos().Offset():last.X.End().Offset()]
	filters := command[last.Y.Pos().Offset():pipeline.End().Offset()]
	return "{ { { { { " + source + "; } 8>&- 9>&- || echo $? >&8; } | " +
		"{ " + filters + " || echo $? >&8; head -c 100000000 >/dev/null; } >&9; } 8>&1 | " +
		`{ while read -r s; do [ "$s" = 141 ] || { cat >/dev/null; exit "$s"; }; done; }; } 9>&1; }`
}
