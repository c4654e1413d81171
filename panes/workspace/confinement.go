package workspace

import (
	"cmp"
	"context"
	"log"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Confinement is what keeps a worker's commands from the rest of the machine: nothing, or a bubblewrap sandbox.
// It owns all that differs between the two. A confined worker has a git folder of its own, for example.
type Confinement interface {
	// Git returns the view of the repository with which to check out the worker's files.
	Git(repo *worktree.Repo) *worktree.Repo
	// ReadyCheckout is called on each new checkout. That of the checks has no branch and no base.
	ReadyCheckout(ctx context.Context, repo *worktree.Repo, dir, branch, base string) error
	// Rules spells the settings that bound the worker's checks. A result under other rules does not count.
	Rules(s settings.Settings) string
	// GuardTurn and GuardChecks watch what the worker shares of the user's repository, until end is called.
	GuardTurn() (end func())
	GuardChecks(repo *worktree.Repo) (end func())
	// SyncGit keeps the worker's git in step with the repository. stop makes a last sync.
	SyncGit() (s *GitSync, stop func(), err error)
	// Stashes returns the entries of the user's stash that the worker could have made or taken, and whether it has
	// used a stash of its own.
	Stashes(ctx context.Context, repo *worktree.Repo) (shared []worktree.Stash, hasOwn bool, err error)

	command(ctx context.Context, s *Workspace, p plan, program Program) (*Command, error)
	obstacle(ctx context.Context, s *Workspace, command, output string) string
	workerVars() []string
	agentHome() agents.Home
}

// ConfinementOf returns the worker's confinement, which never changes.
func ConfinementOf(w *ledger.Worker) Confinement {
	if w.Sandboxed() {
		return bubblewrap{w}
	}
	if w.Spec.PodIsSandbox {
		return pod{unconfined{w}}
	}
	return unconfined{w}
}

// A pod is the sandbox of a worker that runs in one. Nothing in it needs guarding, so its agent asks for nothing.
type pod struct{ unconfined }

func (p pod) agentHome() agents.Home {
	return agents.Home{Private: p.w.Path(), DefaultMode: "bypassPermissions", Trusted: true}
}

// Without IS_SANDBOX, Claude Code refuses to bypass its prompts as root.
func (p pod) workerVars() []string { return append(p.unconfined.workerVars(), "IS_SANDBOX=1") }

// An unconfined worker runs as the user, and shares their repository's config and stash.
type unconfined struct{ w *ledger.Worker }

func (unconfined) Git(repo *worktree.Repo) *worktree.Repo { return repo }

func (unconfined) ReadyCheckout(context.Context, *worktree.Repo, string, string, string) error {
	return nil
}

func (unconfined) Rules(settings.Settings) string { return "" }

func (u unconfined) GuardTurn() (end func()) {
	repo := worktree.Locate(u.w.Ledger.Checkout)
	if repo == nil {
		var err error
		if repo, err = worktree.Reopen(context.TODO(), u.w.Ledger.Checkout); err != nil {
			log.Print(err)
			return func() {}
		}
	}
	end = watchConfig(repo, u.w, false)
	logError(repo.PinStashes(context.TODO(), u.w.SnapshotRefs()))
	return end
}

func (u unconfined) GuardChecks(repo *worktree.Repo) func() { return watchConfig(repo, u.w, true) }

func (unconfined) SyncGit() (*GitSync, func(), error) { return nil, func() {}, nil }

func (u unconfined) Stashes(ctx context.Context, repo *worktree.Repo) ([]worktree.Stash, bool, error) {
	began := u.w.CreatedAt
	if len(u.w.Rounds) > 0 {
		began = u.w.Rounds[0].TypedAt
	}
	shared, err := repo.Stashes(ctx, u.w.Worktree(), u.w.Branch, u.w.SnapshotRefs(), u.w.CreatedAt, began)
	return shared, false, err
}

func (unconfined) command(ctx context.Context, _ *Workspace, p plan, program Program) (*Command, error) {
	env, err := p.env(ctx)
	if err != nil {
		return nil, err
	}
	return &Command{Cmd: env.Command(program.Argv), TempDir: cmp.Or(env.Get("TMPDIR"), "/tmp"), leaks: env.Leaks}, nil
}

func (unconfined) obstacle(context.Context, *Workspace, string, string) string { return "" }

func (u unconfined) workerVars() []string { return []string{"WAVEDECK_BRIEF=" + u.w.BriefFile()} }

func (u unconfined) agentHome() agents.Home { return agents.Home{Private: u.w.Path()} }
