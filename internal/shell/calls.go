// Package shell reads the commands of checks: which programs they call, and where a pipe would hide a failure.
package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxParsed bounds the depth of the parser's recursion.
const maxParsed = 64 << 10

// parse returns nil for text that is not a whole command.
func parse(command string) *syntax.File {
	if len(command) > maxParsed {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	return file
}

// A Call is one simple command.
type Call struct {
	// Words are without their quotes. A "$" stands for each part that is only known when the command runs.
	Words []string
	// IsRead means that another command reads its output, so that its exit status is not what counts.
	IsRead bool
	input  string // the file after <
}

// expansion stands in a word for a variable, or for the output of a command.
const expansion = "$"

// Calls lists the simple commands of a command or a script, with those that it gives to "sh -c".
func Calls(command string) (calls []Call) {
	file := parse(command)
	if file == nil {
		return callsByLine(command)
	}
	var read []syntax.Node
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			read = append(read, n)
		case *syntax.BinaryCmd:
			if isPipe(n) && !isFilter(n.Y) {
				read = append(read, n.X)
			}
		case *syntax.Stmt:
			call := Call{Words: wordsOf(n), input: inputOf(n)}
			call.IsRead = slices.ContainsFunc(read, func(r syntax.Node) bool { return !r.Pos().After(n.Pos()) && r.End().After(n.Pos()) })
			if len(call.Words) == 0 {
				continue
			}
			calls = append(calls, call)
			for _, inner := range Calls(call.inlineScript()) {
				inner.IsRead = inner.IsRead || call.IsRead
				calls = append(calls, inner)
			}
		}
	}
	return calls
}

// callsByLine finds what it can in text that does not parse as a whole.
func callsByLine(text string) (calls []Call) {
	for line := range strings.Lines(text) {
		if parse(line) != nil {
			calls = append(calls, Calls(line)...)
		}
	}
	return calls
}

func wordsOf(stmt *syntax.Stmt) (words []string) {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		for _, arg := range call.Args {
			words = append(words, textOf(arg.Parts))
		}
	}
	return words
}

func inputOf(stmt *syntax.Stmt) string {
	for _, redirect := range stmt.Redirs {
		if redirect.Op == syntax.RdrIn {
			return textOf(redirect.Word.Parts)
		}
	}
	return ""
}

func textOf(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(p.Value, `\ `, " "))
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(textOf(p.Parts))
		default:
			text.WriteString(expansion)
		}
	}
	return text.String()
}

func isAmong(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func isShell(word string) bool { return isAmong(path.Base(word), "sh bash dash zsh ksh fish") }

func isInterpreter(word string) bool {
	return isShell(word) || isAmong(strings.TrimRight(path.Base(word), "0123456789."), "python node ruby perl php lua deno bun tsx ts-node pwsh Rscript")
}

// inlineScript returns the text after a shell's -c, or "".
func (c Call) inlineScript() string {
	for i := slices.IndexFunc(c.Words, isShell) + 1; i > 0 && i+1 < len(c.Words); i++ {
		if word := c.Words[i]; strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c") {
			return c.Words[i+1]
		}
	}
	return ""
}

// Script returns the word that names the file which the call runs as a program, or gives to an interpreter. It looks past
// wrappers such as env and timeout without knowing their options. It returns "" if the call only reads files.
func (c Call) Script() string {
	const readers = "[ test echo printf cat grep egrep diff cmp ls wc head tail sed awk cp mv rm chmod touch git shellcheck shfmt . source"
	const wrappers = "env exec command time nice nohup setsid sudo xvfb-run run"
	isBeforeProgram := regexp.MustCompile(`^([\d.]+[smh]?|\w+=.*|env|exec|command|time|nice|nohup|setsid)$`)
	isArgumentOfWrapper := regexp.MustCompile(`^(-.*|\w+=.*|[\d.]+[smh]?|[A-Z_]+)$`)
	for i, word := range c.Words {
		isPath := strings.HasPrefix(word, "./") || strings.HasPrefix(word, expansion+"/") || strings.HasPrefix(word, "../")
		mayBeProgram := i == 0 || isAmong(c.Words[i-1], wrappers) || isArgumentOfWrapper.MatchString(c.Words[i-1])
		isProgram := i == 0 || isBeforeProgram.MatchString(c.Words[i-1])
		switch {
		case isAmong(word, readers):
			return ""
		case isInterpreter(word):
			return c.interpreted(i)
		case strings.HasSuffix(word, "/..."):
		case isProgram && strings.Contains(word, "/") && !path.IsAbs(word),
			isPath && mayBeProgram, strings.HasSuffix(word, ".sh"):
			return word
		}
	}
	return ""
}

// interpreted returns the script that is given to the interpreter at an index of the words.
func (c Call) interpreted(at int) string {
	if c.inlineScript() != "" {
		return ""
	}
	for i := at + 1; i < len(c.Words); i++ {
		switch word, isSh := c.Words[i], isShell(c.Words[at]); {
		case isSh && word == "-n", !isSh && isAmong(word, "-c -e -m --check --eval --test"):
			return ""
		case isSh && strings.HasPrefix(word, "-") && strings.HasSuffix(word, "o"):
			i++
		case !strings.HasPrefix(word, "-") && word != "run":
			return word
		}
	}
	return c.input
}

// Scripts returns the paths of the scripts that a command, started in dir, runs.
func Scripts(command, dir string) (paths []string) {
	dirs := []string{dir}
	for _, call := range Calls(command) {
		dirs = call.Folders(dirs)
		if script := call.Script(); script != "" {
			paths = append(paths, Paths(script, dirs)...)
		}
	}
	return paths
}

// Folders adds the folders that a cd may lead to. It may be in a subshell, so the earlier ones stay possible.
func (c Call) Folders(before []string) []string {
	const most = 32
	if len(c.Words) < 2 || c.Words[0] != "cd" || len(before) > most {
		return before
	}
	return append(slices.Clip(before), Paths(c.Words[len(c.Words)-1], before)...)
}

// Paths returns what a word may mean in a checkout, from any of the folders. One that begins with an expansion, such as
// $PWD or $(git rev-parse --show-toplevel), may also be from the top.
func Paths(word string, dirs []string) (paths []string) {
	if rest, isExpanded := strings.CutPrefix(word, expansion+"/"); isExpanded {
		word, dirs = rest, append(slices.Clip(dirs), ".")
	}
	for _, dir := range dirs {
		if joined := path.Join(dir, word); !path.IsAbs(word) && !slices.Contains(paths, joined) {
			paths = append(paths, joined)
		}
	}
	return paths
}
