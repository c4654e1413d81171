package tui

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// A Repository is all that the dashboard can do in one repository. Its methods are those of the commands, so the
// dashboard has the same rights, questions and warnings.
type Repository interface {
	// With returns a Repository that sends its notices and questions elsewhere.
	With(notice.Func, notice.Asker) Repository

	// These change no worker.
	Place() (l *ledger.Ledger, checkout string)
	Branch(context.Context) string // the one that is checked out, or ""
	Settings() (settings.Settings, error)
	Defaults(*ledger.Worker) briefs.Brief
	DiffFilter(context.Context) string
	SignsCommits(context.Context) bool

	ObserveLandings(context.Context, []*ledger.Worker) []*ledger.Worker
	BaseMoved(context.Context, *ledger.Worker) bool
	CountChanges(context.Context, *ledger.Worker) (changes.Changes, error)
	DiffForReview(ctx context.Context, w *ledger.Worker, since string) (changes.Changes, error)
	Compare(ctx context.Context, from, to *ledger.Worker) (changes.Changes, error)
	Conversation(context.Context, *ledger.Worker) ([]agents.Entry, *agents.Usage, error)
	Path(*ledger.Worker) (string, error)
	Inboxes() ([]inbox.Pending, error)
	Recent(context.Context) (describe.WaveSummary, error)

	// Start dispatches briefs, or gives one to the worker named pane. It calls onCreated before it waits for an agent.
	Start(ctx context.Context, in briefs.Input, pane string, onCreated func([]*ledger.Worker)) ([]*ledger.Worker, error)
	DispatchReady(ctx context.Context, yes bool, wait time.Duration, only ...*ledger.Worker) ([]*ledger.Worker, error)
	// Reply resumes a worker with the text. With merge, it first merges the base into the worktree.
	Reply(ctx context.Context, w *ledger.Worker, text string, merge bool) (*ledger.Worker, error)
	// ApprovePlan approves the plan that w has, unless another has replaced it.
	ApprovePlan(ctx context.Context, w *ledger.Worker) error
	Attach(ctx context.Context, w *ledger.Worker, in, out *os.File) error
	Exec(ctx context.Context, w *ledger.Worker, argv []string, onTerminal bool) (*exec.Cmd, error)
	Dev(context.Context, *ledger.Worker) (*ledger.DevServer, error)
	StopDev(context.Context, *ledger.Worker) error
	Stop(ctx context.Context, workers []*ledger.Worker, force bool) ([]*ledger.Worker, error)

	Verify(context.Context, *ledger.Worker, verify.Options) (*worker.Verdict, error)
	Accept(ctx context.Context, w *ledger.Worker, unchecked bool) (*ledger.Worker, error)
	Land(context.Context, []*ledger.Worker, land.Options) ([]*ledger.Worker, error)
	// Propose is Land for a pull request: it pushes the work, and opens or updates one.
	Propose(context.Context, []*ledger.Worker, land.Options) ([]*ledger.Worker, error)
	Prune(context.Context, []*ledger.Worker, prune.Options) (prune.Result, error)

	Announce(context.Context, *ledger.Worker)
	// Follow keeps the facts about pull requests fresh until ctx ends.
	Follow(ctx context.Context, onError func(error))
}

// An Opener opens the repository that has a folder. What it starts for that repository lasts until ctx ends.
type Opener func(ctx context.Context, folder string) (Repository, error)
