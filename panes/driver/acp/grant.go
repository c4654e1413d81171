package acp

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/kballard/go-shellquote"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
	"mvdan.cc/sh/v3/syntax"
)

// isGranted reports whether a call needs no person. What it cannot read is not granted.
func isGranted(g agents.Grant, t *call) bool {
	if g.Everything {
		return true
	}
	files := t.files()
	isOutside := func(file string) bool { _, ok := inWorktree(g.Worktree, file); return !ok }
	if t.isInputStrange || slices.ContainsFunc(files, isOutside) {
		return false
	}
	switch t.kind {
	case sdk.ToolKindExecute:
		commands := t.commands()
		isRefused := func(command string) bool { return !isGrantedCommand(g, command) }
		return len(commands) > 0 && t.input.Env == nil && !slices.ContainsFunc(commands, isRefused)
	case sdk.ToolKindRead, sdk.ToolKindSearch:
		return len(files) > 0
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		isRefused := func(file string) bool {
			name, _ := inWorktree(g.Worktree, file)
			return name != g.ReportFile && !g.Edits
		}
		return len(files) > 0 && !slices.ContainsFunc(files, isRefused)
	}
	return false
}

// inWorktree returns a file's path in the worktree, with links followed. Git's own files are not in it.
func inWorktree(worktree, file string) (name string, ok bool) {
	// Where ".." leads after a link, and what "~" means, depends on the agent.
	if slices.Contains(strings.Split(file, "/"), "..") || strings.HasPrefix(file, "~") {
		return "", false
	}
	existing, absErr := filepath.Abs(file)
	var rest string
	for ; absErr == nil; existing = filepath.Dir(existing) {
		if _, err := os.Lstat(existing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		rest = filepath.Join(filepath.Base(existing), rest)
	}
	existing, fileErr := filepath.EvalSymlinks(existing)
	root, rootErr := filepath.EvalSymlinks(worktree)
	name, relErr := filepath.Rel(root, filepath.Join(existing, rest))
	isGits := slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
	return name, errors.Join(absErr, fileErr, rootErr, relErr) == nil && filepath.IsLocal(name) && !isGits
}

// isGrantedCommand reports whether a script is a check, or has only granted commands. "&&", "||" and ";" may join them.
func isGrantedCommand(g agents.Grant, script string) bool {
	isCheck := func(command string) bool {
		return slices.ContainsFunc(g.Checks, func(check string) bool { return strings.TrimSpace(check) == strings.TrimSpace(command) })
	}
	var isRefused func(*syntax.Stmt) bool
	isRefused = func(s *syntax.Stmt) bool {
		if s.Background || s.Coprocess || slices.ContainsFunc(s.Redirs, isUnsafeRedirection) {
			return true
		}
		switch command := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			isList := command.Op == syntax.AndStmt || command.Op == syntax.OrStmt
			return !isList || isRefused(command.X) || isRefused(command.Y)
		case *syntax.CallExpr:
			return !isCheck(script[command.Pos().Offset():command.End().Offset()]) && !isGrantedCall(g, command)
		}
		return true
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	return isCheck(script) || err == nil && len(file.Stmts) > 0 && !mayBeMisread(script, file) && !slices.ContainsFunc(file.Stmts, isRefused)
}

// mayBeMisread reports whether a shell could find a command where the parser found none. They differ on a carriage
// return, a NUL, and a backslash that continues a word or a comment on the next line.
func mayBeMisread(script string, file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if comment, ok := node.(*syntax.Comment); ok && strings.Contains(comment.Text, `\`) {
			return true
		}
	}
	return strings.ContainsAny(script, "\r\x00") || strings.Count(script, "\\\n") > strings.Count(script, " \\\n")
}

var commitDiff = text.Pattern(`^git diff [0-9a-f]{40,64} [0-9a-f]{40,64}$`)

// isGrantedCall reports whether a command is a granted verb, a review's diff, or a cd that goes nowhere.
func isGrantedCall(g agents.Grant, call *syntax.CallExpr) bool {
	var words []string
	for _, word := range call.Args {
		if !isLiteral(word) {
			return false
		}
		var spelled strings.Builder
		_ = syntax.NewPrinter().Print(&spelled, word) // a Builder takes all
		split, err := shellquote.Split(spelled.String())
		if err != nil || len(split) != 1 {
			return false
		}
		words = append(words, split[0])
	}
	if len(call.Assigns) > 0 {
		return false
	}
	here, _ := os.Getwd()
	return slices.Equal(words, []string{"cd", here}) || g.Review && commitDiff().MatchString(strings.Join(words, " ")) ||
		slices.ContainsFunc(g.Verbs, func(verb string) bool {
			prefix, err := shellquote.Split(verb)
			return err == nil && len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
		})
}

// isLiteral reports whether a word has no variable and no command in it.
func isLiteral(word *syntax.Word) bool {
	is := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			is = false
		}
		return is
	})
	return is
}

// isUnsafeRedirection is false only for 2>&1, and for a here-document that is plain text.
func isUnsafeRedirection(r *syntax.Redirect) bool {
	switch r.Op {
	case syntax.DplOut:
		return r.Word.Lit() != "1"
	case syntax.Hdoc, syntax.DashHdoc:
		return r.Hdoc != nil && !isLiteral(r.Hdoc)
	}
	return true
}
