// Package machine does what must be done where a worker runs. Of returns that Machine, and no caller needs to know
// whether it is this one. Package linker is the process that holds the link to another machine, and package server
// answers there, by calling Local.
package machine

import (
	"context"
	"os/exec"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Machine acts for one worker, where that worker's processes and worktree are. A method that needs another machine
// returns link.ErrUnreachable if that does not answer. It may then be called again.
type Machine interface {
	// Sync returns the worker with all that its machine had recorded when the call began.
	Sync(ctx context.Context) (*ledger.Worker, error)
	// RetryID returns the id under which to repeat an action whose outcome may be lost, or "" if none can be.
	// The same purpose gives the same id until settle is called.
	RetryID(purpose string) (id string, settle func(), err error)
	// Prepare gives the machine the commits, and the base, the settings and the included files as they are now.
	Prepare(ctx context.Context, repo *worktree.Repo, commits ...string) error

	// RestoreWorktree makes the worktree of a worker that has run before, if it is missing.
	RestoreWorktree(ctx context.Context, repo *worktree.Repo) (wasDeleted bool, err error)
	// Dir returns the worktree's folder, or an error that says why this process cannot enter it.
	Dir() (string, error)
	// Command returns the command that runs argv in the worktree. With no argv, it runs the user's shell.
	Command(ctx context.Context, argv []string, onTerminal bool) (*exec.Cmd, error)
	// SharesPorts reports whether this process reaches the worker's ports at the same ports of its own loopback.
	SharesPorts() bool
	// EndCommands ends every process that a Command has started.
	EndCommands(ctx context.Context) error
	files(repo *worktree.Repo) files

	// RequireAgent returns an error if the agent is known not to be installed.
	RequireAgent(ctx context.Context, agent string) error
	// Spawn starts the host of a launch that has been recorded. The caller has the host's lock, and must still unlock it.
	Spawn(ctx context.Context, lock *ledger.Lock) error
	// Processes are those of the latest launch that this process can see: the agent and all its descendants.
	Processes() proc.Tree
	// EndAgent ends the latest launch's agent and all its descendants.
	EndAgent(ctx context.Context, grace time.Duration) error
	// EndHost ends what is left of the latest launch, and returns once its host has gone. The caller must first record
	// the worker as stopped, so that a host which is still starting does not go on.
	EndHost(ctx context.Context) error

	// Conversation looks for the record that the named agent has of the worker.
	Conversation(ctx context.Context, agent string) (Conversation, error)
	// Transcript reads the agent's own record of its conversation. The text is not escaped.
	Transcript(ctx context.Context) ([]agents.Entry, error)
	// Usage returns the tokens of the current conversation, and TotalUsage those of all. They are nil if not known.
	Usage() *agents.Usage
	TotalUsage() *agents.Usage

	// Check has the check run on the machine. Only package verify knows how to run one, so it passes that in.
	Check(ctx context.Context, repo *worktree.Repo, check Check, runner Runner) (Checked, error)
	// StopCheck ends all that the worker's checks have started.
	StopCheck(ctx context.Context) error

	// Release frees what the machine holds for a worker that has been stopped, but keeps its files.
	Release(ctx context.Context) error
	// WithWorktreeLock calls do while nobody else here can add or remove the worker's worktree.
	WithWorktreeLock(ctx context.Context, do func() error) error
	// Remove deletes what a pruned worker has left outside its state folder here.
	Remove(ctx context.Context) error
}

// Of returns the worker's machine.
func Of(w *ledger.Worker) Machine {
	switch {
	case w.Placement == nil:
		return Local{w}
	case w.IsElsewhere():
		return linked{w}
	}
	return vacant{Local{w}, linked{w}}
}

// vacant is another machine that has not been sent the worker yet, or has removed it. Nothing waits for that machine,
// except to clear up. The record is here, but its folders, processes and transcripts never were.
type vacant struct {
	Local
	there linked
}

func (m vacant) Command(context.Context, []string, bool) (*exec.Cmd, error) {
	_, err := m.Dir()
	return nil, err
}

// Check has no worktree to tear down, and must never run the work here.
func (m vacant) Check(ctx context.Context, repo *worktree.Repo, check Check, runner Runner) (Checked, error) {
	if check.Tree == "" {
		return Checked{}, nil
	}
	return m.there.Check(ctx, repo, check, runner)
}

func (m vacant) RestoreWorktree(ctx context.Context, repo *worktree.Repo) (bool, error) {
	return m.there.RestoreWorktree(ctx, repo)
}

func (m vacant) Spawn(ctx context.Context, lock *ledger.Lock) error { return m.there.Spawn(ctx, lock) }
func (m vacant) Dir() (string, error)                               { return m.there.Dir() }
func (m vacant) Processes() proc.Tree                               { return m.there.Processes() }
func (m vacant) Usage() *agents.Usage                               { return m.there.Usage() }
func (m vacant) TotalUsage() *agents.Usage                          { return m.there.TotalUsage() }
func (m vacant) Release(ctx context.Context) error                  { return m.there.Release(ctx) }
func (m vacant) Remove(ctx context.Context) error                   { return m.there.Remove(ctx) }

// Used returns what counts towards a worker's limits. It reads transcripts only if the worker has a limit of tokens.
func Used(w *ledger.Worker) worker.Used {
	used := worker.Used{AtWork: w.TimeAtWork()}
	if w.Spec.MaxTokens > 0 {
		used.Tokens = Of(w).TotalUsage().Tokens()
	}
	return used
}
