package panes

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// Stop closes workers, with their paired reviews, and ends all their processes. It keeps their worktrees. Without
// force it stops none if any is at work.
func (d *Deck) Stop(ctx context.Context, workers []*ledger.Worker, force bool) ([]*ledger.Worker, error) {
	for _, w := range workers {
		switch state := w.State(); {
		case force:
		case state == ledger.Working || state == ledger.Starting:
			return workers, apperr.Errorf("worker %q is still %s", w.Name, state).
				WithHint(`wait with "wavedeck gate %s", or pass --force`, w.Name)
		case state == ledger.Unknown && w.Live:
			return workers, apperr.Errorf("worker %q has a damaged record, and may be working", w.Name).
				WithHint("pass --force")
		}
	}
	open, err := d.Ledger.ListOpen()
	if err != nil {
		return workers, err
	}
	reviews := slices.DeleteFunc(open, func(review *ledger.Worker) bool {
		return !slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.Number == review.Spec.Subject })
	})
	var stops errgroup.Group
	for _, w := range slices.Concat(workers, reviews) {
		stops.Go(func() error { return stop(ctx, w) })
	}
	err = stops.Wait()
	return Reload(workers), err
}

func stop(ctx context.Context, w *ledger.Worker) error {
	var err error
	if w.LoadErr == nil {
		_, err = w.Update(ctx, func(e ledger.Edit) error {
			if !e.StoppedAt.IsZero() {
				return ledger.ErrUnchanged
			}
			if !e.Live {
				noteGone(e)
			}
			e.StoppedAt = time.Now()
			return nil
		})
	}
	// Even if that could not be recorded: a full disk is a good reason to stop a worker.
	return errors.Join(err, host.End(w.WorkerDir))
}
