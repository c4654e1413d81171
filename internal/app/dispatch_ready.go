package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// DispatchReady starts the caller's waiting workers that can start, gives its reviews new snapshots, and sends their
// findings back. Needs-human work starts only with yes, or after a confirmation. It returns the workers that it moved.
func (a *App) DispatchReady(ctx context.Context, yes bool, wait time.Duration) ([]*ledger.Worker, error) {
	ctx, err := a.begin(ctx, "dispatch")
	if err != nil {
		return nil, err
	}
	workers, err := a.Ledger.ListOpen()
	if err != nil {
		return nil, err
	}
	for _, w := range workers {
		// A review that closed with an earlier round is opened again for the next.
		if review := reviews.For(w); review != nil && review.Closed() {
			workers = append(workers, review)
		}
	}
	get := gate.NewLookup(a.Ledger, workers)
	var moved, started []*ledger.Worker
	var errs []error
	for _, w := range workers {
		step := gate.DueNow(w, get)
		if !w.ChildOf(a.Caller) || step.Worker != w {
			continue // a step for another worker is taken when the loop reaches that worker
		}
		switch step.Action {
		case gate.Start:
			if !yes && !a.confirmStart(w) {
				errs = append(errs, needsHumanError(w))
				continue
			}
			err = a.lifecycle().Start(ctx, w, "")
			if err != nil && a.unlessNoSlot(err) == nil {
				continue
			}
			if err == nil {
				started = append(started, w)
			}
		case gate.RerunReview:
			err = a.rerunReview(ctx, w)
		case gate.SendFindings:
			w = get(w.Spec.Subject)
			err = a.sendFindings(ctx, step.Worker, w)
		default:
			continue
		}
		moved = append(moved, w)
		errs = append(errs, err)
	}
	errs = append(errs, a.lifecycle().AwaitBriefs(ctx, started, wait))
	return panes.Reload(moved), apperr.Join(errs)
}

// unlessNoSlot tells of a worker that stays waiting for a slot, which is no error.
func (a *App) unlessNoSlot(err error) error {
	if errors.Is(err, panes.ErrNoSlot) {
		a.Notify.Progressf("%v", err)
		return nil
	}
	return err
}

// confirmStart reports whether the worker may start, asking a person if it needs one.
func (a *App) confirmStart(w *ledger.Worker) bool {
	return !w.Spec.NeedsHuman() || a.confirm(fmt.Sprintf("this starts needs-human work (%s)", w.Name), "") == nil
}

func needsHumanError(w *ledger.Worker) error {
	return apperr.Errorf("worker %q needs a human, and was not started", w.Name).WithKind(apperr.NeedsPerson).
		WithHint("confirm it at a terminal, or pass --yes if a person has agreed")
}

// Startable lists the caller's waiting workers that DispatchReady would start. It is advice, so it hides errors.
func (a *App) Startable() []*ledger.Worker {
	ready, _ := gate.Startable(a.Ledger, a.Caller)
	return ready
}
