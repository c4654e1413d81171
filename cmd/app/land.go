package app

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// Land verifies each worker against its base's tip, and puts that tree on the base. It sets o.Caller and o.Notify
// itself.
func (a *App) Land(ctx context.Context, workers []*ledger.Worker, o land.Options) ([]*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "land", workers...)
	if err != nil {
		return workers, err
	}
	if err := a.vetChecks(o.Check, workers...); err != nil {
		return workers, err
	}
	if o.NoHooks && a.Caller != nil {
		return workers, apperr.Errorf("a worker cannot skip the user's git hooks").WithKind(apperr.NeedsPerson).
			WithHint("report blocked, and say what the hook refuses")
	}
	if len(workers) > 1 && o.Message != "" {
		return workers, apperr.Errorf("one message cannot serve %d commits", len(workers)).
			WithHint("land one worker at a time, or use --edit")
	}
	for _, w := range workers {
		a.warnIfUnfinished(w)
	}
	o.Caller, o.Notify, o.Confirm = a.Caller, a.Notify, a.confirmInPerson()
	a.offerToKeep(ctx)
	workers, err = land.All(ctx, workers, o)
	a.warnOfLostStashes(ctx, true)
	for _, w := range workers {
		a.Announce(ctx, w)
		if w.InGroup() && w.IsPublished() {
			a.Notify.WarnOf(a.stopRivals(ctx, w))
		}
	}
	return panes.Reload(workers), err
}

// stopRivals stops the other workers of a best-of group, and keeps their worktrees.
func (a *App) stopRivals(ctx context.Context, winner *ledger.Worker) error {
	rivals, err := winner.Rivals()
	rivals = slices.DeleteFunc(rivals, func(w *ledger.Worker) bool { return !w.ReservesScope() && !w.Live })
	if err != nil || len(rivals) == 0 {
		return err
	}
	a.Notify.Progressf("stopping %s, as the work of %s was taken", describe.Names(rivals), winner.Name)
	return a.StopUnasked(ctx, "", rivals...)
}

// ReadyToLand lists, in order, the caller's workers that are done, verified or accepted. It leaves out those that wait
// for a review, and those whose landing the user has undone.
func (a *App) ReadyToLand(ctx context.Context, toPush bool) ([]*ledger.Worker, error) {
	all, err := a.Ledger.ListUnpruned()
	if err != nil {
		return nil, err
	}
	var ready []*ledger.Worker
	for _, w := range all {
		isReady := slices.Contains([]worker.State{worker.Done, worker.Verified, worker.Accepted}, w.State())
		isClosedReader := !w.ProducesCommit() && w.Closed()
		if isClosedReader || w.Spec.Subject != 0 || !w.ChildOf(a.Caller) {
			continue
		}
		if !isReady {
			if !w.Closed() {
				a.Notify.Progressf("passing over %s: it is %s", w.Name, w.State())
			}
			continue
		}
		if why := land.WhyNotReady(ctx, a.Repo, w, toPush); why != "" {
			a.Notify.Progressf("passing over %s: %s", w.Name, why)
			continue
		}
		ready = append(ready, w)
	}
	return ready, nil
}

// PruneLanded removes those of the workers that have landed, and their reviews.
func (a *App) PruneLanded(ctx context.Context, workers []*ledger.Worker) (prune.Result, error) {
	var landed []*ledger.Worker
	for _, w := range workers {
		if w.State() != worker.Landed || w.Pruned() {
			continue
		}
		landed = append(landed, w)
		if review := w.Pair().Review; review != nil && review.Number != w.Number {
			landed = append(landed, a.Ledger.WorkerOf(review))
		}
	}
	if len(landed) == 0 {
		return prune.Result{}, nil
	}
	return a.Prune(ctx, landed, prune.Options{Apply: true})
}
