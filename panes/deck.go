// Package panes runs workers: it dispatches, messages, resumes and stops them. Whatever it asks of a worker is in the
// ledger before any process acts on it, so a caller that is killed loses nothing.
package panes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/worktree"
)

// DefaultWait is how long an agent is given to reach its prompt.
const DefaultWait = 30 * time.Second

// A Deck is one repository, as seen by one caller. Its methods may be called from several goroutines.
type Deck struct {
	Repo   *worktree.Repo
	Ledger *ledger.Ledger
	// Caller is the worker from inside which wavedeck is run, in any repository. It is nil for anyone else.
	Caller *ledger.WorkerDir
	// Warn gets progress and warnings, a line at a time. It may be nil.
	Warn func(line string)
	// Ask puts a question to a person and returns their line. It is nil when there is no terminal.
	Ask func(question string) (string, error)
}

// Open returns the deck of the repository that dir is in. It writes nothing.
func Open(ctx context.Context, dir string) (*Deck, error) {
	home, err := ledger.Home()
	if err != nil {
		return nil, err
	}
	repo, err := worktree.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	d := &Deck{Repo: repo}
	if d.Ledger, err = ledger.Open(home, repo.Common, cmp.Or(repo.Main, repo.Common)); err != nil {
		return nil, err
	}
	// A worker that tries wavedeck on a state home of its own, as in a test, is nobody there.
	if reports := os.Getenv("WAVEDECK_REPORTS"); reports != "" {
		if ref, err := ledger.WorkerDirAt(filepath.Dir(reports)); err == nil && ref.Ledger.Home == home {
			d.Caller = &ref
		}
	}
	return d, nil
}

// Settings reads the settings as they are now.
func (d *Deck) Settings() (settings.Settings, error) { return settings.Load(d.Ledger.Checkout) }

// Warnf passes a line to Warn.
func (d *Deck) Warnf(format string, args ...any) {
	if d.Warn != nil {
		d.Warn(fmt.Sprintf(format, args...))
	}
}

// Owner is the address at which the caller gets its workers' outcomes.
func (d *Deck) Owner() (*ledger.Ledger, string) {
	if d.Caller != nil {
		return d.Caller.Ledger, d.Caller.Name
	}
	return d.Ledger, ledger.Coordinator
}

// origin is the ledger of the repository that the caller is in, which --repo may have left.
func (d *Deck) origin(ctx context.Context) *ledger.Ledger {
	if d.Caller != nil {
		return d.Caller.Ledger
	}
	if here, err := Open(ctx, "."); err == nil {
		return here.Ledger
	}
	return d.Ledger
}

// MayStart refuses a caller that is a worker with no right to workers of its own.
func (d *Deck) MayStart() error {
	if d.Caller != nil && !d.Caller.Load().Spec.MayDispatch() {
		return apperr.Errorf("worker %q may not start, accept or rescope workers", d.Caller.Name).
			WithHint("report blocked, and say what is needed")
	}
	return nil
}

// mayOversee refuses a caller that may not change the terms of w's work.
func (d *Deck) mayOversee(w *ledger.Worker) error {
	if d.Caller != nil && d.Caller.ID() == w.ID() {
		return apperr.Errorf("worker %q cannot change its own scope or checks", w.Name).
			WithHint("report blocked, and say what is needed")
	}
	return d.MayStart()
}
