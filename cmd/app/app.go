// Package app has one method for each thing that wavedeck does, in a file named for the verb. The command line and the
// dashboard both call these methods, so they have the same rights, questions and warnings.
//
// The package reads no stream and prints nothing. All that it knows of its caller is in a Session.
package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/wavedeck/wavedeck/cmd/migrate"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Session says who calls, from where, and how they can be reached.
type Session struct {
	RepoPath string // a folder in the repository to work on
	WorkDir  string // the folder that the caller is in, which may be in another repository
	// Getenv reads the caller's environment, which says whether the caller is a worker. If nil, it is a person.
	Getenv func(name string) string
	Notify notice.Func
	Ask    notice.Asker // nil if there is nobody to ask
	// Restricted means that the caller reaches wavedeck from inside a sandbox of its own. Outside one of wavedeck's, it
	// may run only what the settings have.
	Restricted bool
	// OwnRepoPath is the RepoPath that the user gave a restricted caller.
	OwnRepoPath string
}

// An App is one repository as one caller sees it. Its methods may be called from several goroutines.
type App struct {
	Session
	Repo   *worktree.Repo
	Ledger *ledger.Ledger
	// Caller is the worker from inside which wavedeck runs, in any repository. It is nil for anyone else.
	Caller *ledger.WorkerDir

	// StaysUp is set in a run that watches. Its settings are then those in force, and not the files as they are now.
	StaysUp bool

	callerErr error // the caller is a worker, but its state folder cannot be read
}

// Open opens the session's repository. It writes nothing, unless the state folder must be migrated. Until ctx ends, it
// keeps the links to other machines running.
func Open(ctx context.Context, s Session) (*App, error) {
	home, err := ledger.Home()
	if err != nil {
		return nil, err
	}
	if s.isSandboxedIn(home) {
		return nil, apperr.Errorf("a sandboxed worker cannot see wavedeck's state, so only report works here").
			WithHint("report blocked, and say what you need")
	}
	repo, err := s.openRepo(ctx, home)
	if err != nil {
		return nil, err
	}
	l, err := ledger.Open(home, repo.Common, cmp.Or(repo.Main, repo.Common))
	if errors.Is(err, ledger.ErrOldFormat) {
		err = migrate.IfIdle(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	if err := s.checkRepository(ctx, repo, l); err != nil {
		return nil, err
	}
	return newApp(ctx, s, repo, l), nil
}

// openRepo opens the session's repository. If a worker has damaged its config, git may take it for a bare one, whose
// settings are elsewhere, or may not open it at all. It is then opened as it was.
func (s Session) openRepo(ctx context.Context, home string) (*worktree.Repo, error) {
	repo, err := worktree.Open(ctx, s.RepoPath)
	if err == nil && repo.Main == filepath.Dir(repo.Common) {
		return repo, nil
	}
	if asItWas, damage := changes.DamagedRepo(ctx, home, s.RepoPath); asItWas != nil {
		s.Notify.WarnOf(damage)
		return asItWas, nil
	}
	return repo, err
}

// OpenEvenIfGone is Open for the verbs that need no git, such as ls and stop. If the repository was deleted or no
// longer opens, it finds the workers that were dispatched at that path. Repo is then nil.
func OpenEvenIfGone(ctx context.Context, s Session) (*App, error) {
	a, openErr := Open(ctx, s)
	if openErr == nil {
		return a, nil
	}
	l := ledgerOfPath(s.RepoPath)
	if l == nil {
		return nil, openErr
	}
	if err := migrate.IfIdle(ctx, l); err != nil {
		return nil, err
	}
	s.Notify.Warnf("%v; these are the workers that were dispatched there", openErr)
	return newApp(ctx, s, nil, l), nil
}

// ledgerOfPath returns the ledger whose repository was last seen at path, or nil.
func ledgerOfPath(path string) *ledger.Ledger {
	home, err := ledger.Home()
	if err != nil {
		return nil
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return nil
	}
	all, _ := ledger.All(home) // a ledger that does not open cannot be matched
	for _, l := range all {
		// The folder itself may be gone, so compare its name and its parent.
		sameName := filepath.Base(l.Checkout) == filepath.Base(path)
		if sameName && ledger.SameFolder(filepath.Dir(l.Checkout), filepath.Dir(path)) {
			return l
		}
	}
	return nil
}

func newApp(ctx context.Context, s Session, repo *worktree.Repo, l *ledger.Ledger) *App {
	machine.KeepLinks(ctx, l)
	a := &App{Session: s, Repo: repo, Ledger: l}
	a.Caller, a.callerErr = s.callerIn(l.Home)
	return a
}

// reportsDir returns the reports folder of the calling worker, or "" if the caller is not a worker.
func (s Session) reportsDir() string {
	if s.Getenv == nil {
		return ""
	}
	return s.Getenv("WAVEDECK_REPORTS")
}

// callerIn returns the calling worker, if it belongs to this state home. A worker that tries wavedeck on a state home
// of its own, as in a test, counts as a person there.
func (s Session) callerIn(home string) (*ledger.WorkerDir, error) {
	if !s.isWorkerIn(home) {
		return nil, nil
	}
	dir, err := ledger.WorkerDirAt(filepath.Dir(s.reportsDir()))
	if err != nil {
		return nil, err
	}
	return &dir, nil
}

func (s Session) isWorkerIn(home string) bool {
	reports := s.reportsDir() // HOME/REPOSITORY/workers/WORKER/drop
	return reports != "" && ledger.SameFolder(filepath.Join(reports, "../../../.."), home)
}

func (s Session) isSandboxedIn(home string) bool {
	return s.isWorkerIn(home) && s.Getenv(workspace.SandboxVariable) != ""
}

// With returns a copy of the App that sends its notices and questions elsewhere.
func (a *App) With(notify notice.Func, ask notice.Asker) *App {
	other := *a
	other.Notify, other.Ask = notify, ask
	return &other
}

// Begin is the first step of every verb that changes something. It checks the caller's right to do so to the targets.
// Under the context that it returns, a long wait for a lock says what it waits for.
func (a *App) Begin(ctx context.Context, op Operation, targets ...*ledger.Worker) (context.Context, error) {
	if !a.isWorker() {
		_, _ = a.Settings() // approves the user's own edits; whatever needs the settings reports an error
	}
	return a.tellOfLongWaits(ctx), a.Authorize(op, targets...)
}

// beginOnInbox is Begin for a verb whose target is an inbox.
func (a *App) beginOnInbox(ctx context.Context, op Operation, b inbox.Box) (context.Context, error) {
	return a.tellOfLongWaits(ctx), a.authorizeInbox(op, b.Ledger, b.Owner)
}

func (a *App) tellOfLongWaits(ctx context.Context) context.Context {
	return ledger.OnLongWait(ctx, func(line string) { a.Notify.Progressf("%s", line) })
}

func (a *App) lifecycle() panes.Lifecycle {
	return panes.Lifecycle{Repo: a.Repo, Ledger: a.Ledger, Notify: a.Notify}
}

// ledgerAt opens the ledger of the repository that has the given folder.
func ledgerAt(ctx context.Context, path string) (*ledger.Ledger, error) {
	there, err := Open(ctx, Session{RepoPath: path})
	if err != nil {
		return nil, err
	}
	return there.Ledger, nil
}

// Confirm returns nil if a person agrees. The clause says what would happen, as in "this starts needs-human work".
func (a *App) Confirm(clause, details string) error {
	if a.Ask == nil {
		return apperr.Errorf("%s, which needs a person's confirmation", clause).
			WithHint("run this at a terminal, or pass --yes if a person has agreed")
	}
	if !a.agrees(clause+". Go ahead?", details) {
		return notice.ErrDeclined
	}
	return nil
}

// agrees needs a person to ask. An error counts as a no.
func (a *App) agrees(question, details string) bool {
	answer, err := a.Ask(notice.Question{Text: question, YesNo: true, Details: details})
	yes, _ := text.Bool(answer)
	return err == nil && yes
}
