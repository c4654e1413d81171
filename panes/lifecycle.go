// Package panes manages the processes of workers: it starts them, delivers messages to them, restarts, stops and reads
// them. Whatever it asks of a worker is in the ledger before any process acts on it, so a caller that is killed loses
// nothing. It does not decide who may do what: that is the job of cmd/app.
package panes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// DefaultWait is how long an agent is given to reach its prompt.
const DefaultWait = 30 * time.Second

// A Lifecycle acts on the workers of one repository. Its methods may be called from several goroutines.
type Lifecycle struct {
	Repo   *worktree.Repo
	Ledger *ledger.Ledger
	Notify notice.Func
}

// Reload reads the workers again.
func Reload(workers []*ledger.Worker) []*ledger.Worker {
	reloaded := make([]*ledger.Worker, len(workers))
	for i, w := range workers {
		reloaded[i] = w.Load()
	}
	return reloaded
}

// Start gives a waiting worker its worktree and its host, with this process's environment. It does nothing if the
// worker has been started already, and it finishes a start that was interrupted. The fork is the commit to start
// from. If it is empty, Start works it out. A worker for another machine is left to the link of that machine.
func (l Lifecycle) Start(ctx context.Context, w *ledger.Worker, fork string) error {
	return l.start(ctx, w, fork, false)
}

// StartPlaced is Start for a worker that was dispatched on another machine, which has given it its slot here.
func (l Lifecycle) StartPlaced(ctx context.Context, w *ledger.Worker) error {
	return l.start(ctx, w, "", true)
}

func (l Lifecycle) start(ctx context.Context, w *ledger.Worker, fork string, isPlaced bool) error {
	lock, err := w.TryHost()
	if errors.Is(err, ledger.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Unlock()
	w = w.Load()
	if w.LoadErr != nil || !needsStart(w) {
		return w.LoadErr
	}
	if w.Fork == "" && fork == "" {
		fork, err = changes.Fork(ctx, w)
		if err != nil {
			return err
		}
	}
	if !isPlaced {
		if w, err = l.place(ctx, w, fork); err != nil || !needsStart(w) {
			return err
		}
	}
	host, err := machine.StartHost(w)
	if err != nil {
		return err
	}
	defer host.Close()
	recordBranch := func() (*ledger.Worker, error) { return l.recordBranch(ctx, w, fork) }
	if err := machine.MakeWorktree(ctx, l.Repo, w, recordBranch); err != nil {
		return fmt.Errorf("worker %q %w: %w", w.Name, ErrStart, err)
	}
	return host.Begin(lock)
}

func needsStart(w *ledger.Worker) bool { return w.Launch == nil && !w.Closed() && !w.AwaitsLaunch() }

// AwaitLaunch waits until the host of a worker that was just started has recorded its launch. A host that dies
// before that would leave the worker waiting, with no sign of the failure.
func AwaitLaunch(ctx context.Context, w *ledger.Worker) error {
	err := poll(ctx, func() bool {
		w = w.Load()
		return w.Launch != nil || !w.Live || w.AwaitsLaunch()
	})
	if err == nil && w.State() == worker.Waiting {
		return StartError(w)
	}
	return err
}

// recordBranch chooses the worker's branch, unless it has one. The caller holds the repository's lock.
func (l Lifecycle) recordBranch(ctx context.Context, w *ledger.Worker, fork string) (*ledger.Worker, error) {
	if w.Fork != "" {
		return w, nil
	}
	s, err := settings.InForce(l.Ledger)
	if err != nil {
		return w, err
	}
	prefix := cmp.Or(s.BranchPrefix, new(worktree.DefaultBranchPrefix))
	branch, err := l.Repo.FreeBranch(ctx, cmp.Or(w.Spec.Branch, *prefix+w.Name))
	if err != nil {
		return w, err
	}
	return w.Update(ctx, func(e ledger.Edit) error {
		e.Branch, e.Fork = branch, fork
		return initReview(e)
	})
}
