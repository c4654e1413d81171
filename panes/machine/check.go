package machine

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Check is one run of the setup and the checks on a tree, or of the teardown in the worktree if Tree is "".
// Another machine runs each ID once, and keeps the result.
type Check struct {
	ID                      string
	Title, Tree, Onto       string
	Checks, Setup, Teardown []string
	Deps                    worker.Deps
	OntoIsBase              bool // Onto has nobody's unlanded work
	Cold                    bool // it uses nothing from the pool
	Timeout                 time.Duration
	ScratchFiles            map[string][]byte // by their paths in the scratch folder
	Hooks                   worktree.Hooks
	HookCalls               HookCalls // pre-commit runs between the setup and the checks, and the others last
}

// Checked is the result of a Check.
type Checked struct {
	Error   *link.Failure // a fault of the machine, as it crosses a link
	Failure *FailedCommand
	Output  string // the end of what the failed command printed
	Leaks   []string
	Message string // as the commit-msg hook left it
}

// A FailedCommand is one that did not exit 0.
type FailedCommand struct {
	Command           string
	Ending            string // such as "exit status 1" or "timed out after 10m0s"
	IsSetup, TimedOut bool
	IsDeps            bool   // IsSetup is then true too
	Hook              string // its name, if the command was a hook
	Patch             []byte // what the pre-commit hook rewrote
	// SandboxRefusal says what the sandbox refused it, and how to allow that. BlamesSandbox means that it failed of that.
	SandboxRefusal string
	BlamesSandbox  bool
}

// HookCalls say which of the user's git hooks run with a check, and what they are asked.
type HookCalls struct {
	PreCommit bool
	Message   string   // if set, commit-msg is given it
	Push      PushCall // if it has a commit, that is checked out, and pre-push runs
}

// A PushCall is what git tells a pre-push hook.
type PushCall struct {
	Remote, URL string
	Ref         string // on the remote
	Commit, Old string // where the ref is to be, and where it is
}

// A Runner is what a Machine needs of package verify.
type Runner struct {
	Run func(context.Context, Check) (Checked, error) // runs a check in this process
	Log io.Writer                                     // takes the output of a check that runs in another
	// Conditions is all that the result depends on, besides the Check.
	Conditions string
}

// Commit returns the commit that the check is run on.
func (c Check) Commit(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (string, error) {
	switch {
	case c.Tree == "":
		return w.Fork, nil
	case c.HookCalls.Push.Commit != "":
		return c.HookCalls.Push.Commit, nil
	}
	return repo.Commit(ctx, c.Tree, "Check of "+w.Name, c.Onto)
}

// withHookFiles returns the check for a machine that does not have the user's hooks. They go among its ScratchFiles.
func (c Check) withHookFiles(w *ledger.Worker) (Check, error) {
	if c.HookCalls == (HookCalls{}) {
		c.Hooks = worktree.Hooks{}
		return c, nil
	}
	hooks, files, err := c.Hooks.CopyTo(filepath.Join(workspace.CheckScratch(w), "hooks"))
	if err != nil {
		return c, err
	}
	maps.Copy(files, c.ScratchFiles)
	c.Hooks, c.ScratchFiles = hooks, files
	return c, nil
}
