package app

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Stop closes workers and their paired reviews, and ends all their processes. It keeps their worktrees. Without force,
// it stops none if any is at work. With force, it ends their running checks too.
func (a *App) Stop(ctx context.Context, workers []*ledger.Worker, force bool) ([]*ledger.Worker, error) {
	return a.stop(ctx, workers, force, a.Box("", "").Owner, "")
}

// stop is Stop with the name that the workers' owners are given. With none, they get no event.
func (a *App) stop(ctx context.Context, workers []*ledger.Worker, force bool, by string, reason worker.StopReason) ([]*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "stop", workers...)
	if err != nil {
		return workers, err
	}
	for _, w := range workers {
		if err := checkNotAtWork(w); err != nil && !force {
			return workers, err
		}
	}
	open, err := a.Ledger.ListOpen()
	if err != nil {
		return workers, err
	}
	reviews := slices.DeleteFunc(open, func(review *ledger.Worker) bool {
		return !slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.Number == review.Spec.Subject })
	})
	var stops errgroup.Group
	for i, w := range slices.Concat(workers, reviews) {
		name, reason := by, reason
		if isReview := i >= len(workers); isReview {
			name, reason = "", ""
		}
		stops.Go(func() error {
			err := panes.StopBy(ctx, w, name, reason)
			if force && !errors.Is(err, link.ErrUnreachable) {
				err = errors.Join(err, verify.Stop(w.WorkerDir))
			}
			if err == nil {
				err = machine.Of(w.Load()).Release(ctx)
			}
			return err
		})
	}
	err = stops.Wait()
	return panes.Reload(workers), err
}

// Stoppable lists the caller's workers that are running, are being landed, or are not yet closed.
func (a *App) Stoppable() ([]*ledger.Worker, error) {
	workers, err := a.Ledger.ListUnpruned()
	return slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
		isCaller := a.Caller != nil && a.Caller.ID() == w.ID()
		return (w.Closed() && !w.Live && !w.IsBeingLanded()) || isCaller || a.Authorize("stop", w) != nil
	}), err
}

func isAtWork(w *ledger.Worker) bool {
	return w.State() == worker.Starting || w.State() == worker.Working && !w.WaitsForPerson()
}

func checkNotAtWork(w *ledger.Worker) error {
	switch state := w.State(); {
	case isAtWork(w):
		return apperr.Errorf("worker %q is still %s", w.Name, state).
			WithHint(`wait with "wavedeck gate %s", or pass --force`, w.Name)
	case state == worker.Unknown && w.Live:
		return apperr.Errorf("worker %q has a damaged record, and may be working", w.Name).WithHint("pass --force")
	}
	return nil
}
