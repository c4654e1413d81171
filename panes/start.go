package panes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// Start gives a waiting worker its worktree and its host, with this process's environment. It does nothing if the
// worker has been started already, and it finishes a start that was interrupted. The fork is the commit to start
// from. If it is empty, Start works it out. A worker for another machine is left to the link of that machine.
func (l Lifecycle) Start(ctx context.Context, w *ledger.Worker, fork string) error {
	lock, err := w.TryHost()
	if errors.Is(err, ledger.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Unlock()
	w = w.Load()
	if w.LoadErr != nil {
		return w.LoadErr
	}
	if w.Launch != nil || w.Closed() || w.Far != nil {
		return nil
	}
	if w.Fork == "" && fork == "" {
		fork, err = changes.Fork(ctx, w)
		if err != nil {
			return err
		}
	}
	if !l.IsGuest {
		if w, err = l.place(ctx, w, fork); err != nil || w.Far != nil {
			return err
		}
	}
	if err := l.makeWorktree(ctx, w, fork); err != nil {
		return fmt.Errorf("worker %q %w: %w", w.Name, ErrStart, err)
	}
	return host.Spawn(w.WorkerDir, lock)
}

// AwaitLaunch waits until the host of a worker that was just started has recorded its launch. A host that dies
// before that would leave the worker waiting, with no sign of the failure.
func AwaitLaunch(ctx context.Context, w *ledger.Worker) error {
	err := poll(ctx, func() bool {
		w = w.Load()
		return w.Launch != nil || !w.Live || w.Far != nil
	})
	if err == nil && w.State() == worker.Waiting {
		return StartError(w)
	}
	return err
}

// makeWorktree creates the worker's worktree if it is missing. The branch and the fork are recorded before git creates
// them, so there is never a branch that belongs to no worker.
func (l Lifecycle) makeWorktree(ctx context.Context, w *ledger.Worker, fork string) error {
	confinement := workspace.ConfinementOf(w)
	err := l.Ledger.WithRepoLock(ctx, func() error {
		recorded, err := l.recordBranch(ctx, w, fork)
		if err != nil {
			return err
		}
		w = recorded
		defer crashpoint.Hit("worktree")
		return confinement.Git(l.Repo).Create(ctx, w.Worktree(), w.Branch, w.Fork)
	})
	if err == nil {
		err = confinement.ReadyCheckout(ctx, l.Repo, w.Worktree(), w.Branch, w.Spec.BaseBranch)
	}
	if err != nil {
		return err
	}
	return l.Repo.CopyIncluded(ctx, w.Worktree())
}

// recordBranch chooses the worker's branch, unless it has one. The caller holds the repository's lock.
func (l Lifecycle) recordBranch(ctx context.Context, w *ledger.Worker, fork string) (*ledger.Worker, error) {
	if w.Fork != "" {
		return w, nil
	}
	branch, err := l.chooseBranch(ctx, w)
	if err != nil {
		return w, err
	}
	return w.Update(ctx, func(e ledger.Edit) error {
		e.Branch, e.Fork = branch, fork
		return initReview(e)
	})
}

// RestoreWorktree makes the worktree of a worker that has run before, if it is missing.
func (l Lifecycle) RestoreWorktree(ctx context.Context, w *ledger.Worker) (wasDeleted bool, err error) {
	if w.Far != nil {
		if err := machine.Prepare(ctx, l.Repo, w); err != nil {
			return false, err
		}
		return machine.MakeWorktreeCall.Call(ctx, w.Target(), link.Nothing{})
	}
	_, err = os.Stat(w.Worktree())
	return err != nil, l.makeWorktree(ctx, w, "")
}

// spawn starts the host for a launch that has been recorded, on whichever machine.
func spawn(ctx context.Context, w *ledger.Worker, lock *ledger.Lock) error {
	if w.Far == nil {
		return host.Spawn(w.WorkerDir, lock)
	}
	_, err := machine.SpawnCall.Call(ctx, w.Target(), link.Nothing{})
	if err == nil {
		_, err = w.Sync(ctx)
	}
	return err
}

func (l Lifecycle) chooseBranch(ctx context.Context, w *ledger.Worker) (string, error) {
	s, err := settings.Load(l.Ledger.Checkout)
	if err != nil {
		return "", err
	}
	prefix := cmp.Or(s.BranchPrefix, new(worktree.DefaultBranchPrefix))
	return l.Repo.FreeBranch(ctx, cmp.Or(w.Spec.Branch, *prefix+w.Name))
}
