package agents

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// Launch is one start of an agent. Paths are absolute.
type Launch struct {
	Home
	Model    string
	Mode     string   // the brief's permission-mode
	Args     []string // the brief's args
	Bin      string   // wavedeck, spelled as in the brief's report command
	Reports  string   // the reports folder
	Worktree string
	Dir      string // where the agent starts, relative to Worktree
	Session  string // from NewSession, or the ID from Find when resuming
	Resume   bool
	Dispatch bool     // the worker may run workers of its own
	Review   bool     // its brief is a review, which orders a git diff
	Checks   []string // its brief's checks
	Push     bool     // its brief orders a commit and a push

	// mayCommit is for a worker whose brief orders a commit. That runs hooks, so it needs a mode that edits unasked.
	mayCommit bool
}

// Command returns the argv to run in the worktree, and KEY=value pairs to
// append to its environment. It writes only in l.Private and in the worktree's report folder.
func (p *Profile) Command(l Launch) (argv, env []string, err error) {
	m, err := p.mode(l.Mode)
	if err != nil {
		return nil, nil, err
	}
	if l.Resume && p.find != nil && l.Session == "" {
		return nil, nil, fmt.Errorf("%w: %s has no conversation id", ErrLost, p.Name)
	}
	if err := worktree.MakeReportFolder(filepath.Join(l.Worktree, l.Dir)); err != nil {
		return nil, nil, err
	}
	l.mayCommit = (l.Dispatch || l.Push) && m.grantChecks && !m.StopsAtEdit && !m.CannotEdit
	if l.Push && l.mayCommit {
		l.Checks = append(slices.Clone(l.Checks), worker.PushCommand) // so it is granted only as it is written
	}
	if p.acp != nil {
		return p.acpCommand(l, m)
	}
	if argv, ok, err := p.customCommand(l); ok {
		return argv, nil, err
	}
	if !m.grantChecks {
		l.Checks = nil
	}
	args, env, err := p.args(l, m.flags)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case len(p.custom.command) > 0:
		argv = expand(p.custom.command, l)
	case p.program == "":
		argv = []string{l.Bin}
	default:
		argv = []string{p.program}
	}
	return append(append(argv, args...), l.Args...), env, nil
}

// option appends a flag and its value, unless the value is empty.
func option(args []string, flag, value string) []string {
	if value == "" {
		return args
	}
	return append(args, flag, value)
}

// withSession appends the flag by which Claude Code and Gemini start the conversation, or continue it.
func (l Launch) withSession(args []string) []string {
	if l.Resume {
		return option(args, "--resume", l.Session)
	}
	return option(args, "--session-id", l.Session)
}

// NeedsRelaunch reports whether an agent that was started as l must be started again before it is given these
// checks. An agent reads its grants only at start-up, so it would ask a person before it ran a new check.
func (p *Profile) NeedsRelaunch(l Launch, checks []string) bool {
	m, err := p.mode(l.Mode)
	if err != nil || !m.grantChecks || namesSession(p.custom.command) || len(p.custom.resume) > 0 {
		return false
	}
	return slices.ContainsFunc(checks, func(check string) bool { return !slices.Contains(l.Checks, check) })
}
