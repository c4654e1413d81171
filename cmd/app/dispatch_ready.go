package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// DispatchReady starts the caller's waiting workers that can start, gives its reviews new snapshots, and sends their
// findings back. Needs-human work starts only with yes, or after a confirmation. It returns the workers that it moved.
// If some workers are given, it moves no other.
func (a *App) DispatchReady(ctx context.Context, yes bool, wait time.Duration, only ...*ledger.Worker) ([]*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "dispatch")
	if err != nil {
		return nil, err
	}
	facts, err := a.openFacts()
	if err != nil {
		return nil, err
	}
	if len(only) > 0 {
		facts.Workers = slices.DeleteFunc(facts.Workers, func(w *worker.Facts) bool {
			return !slices.ContainsFunc(only, func(named *ledger.Worker) bool { return named.Number == w.Number })
		})
	}
	policy := readyPolicy(yes)
	var errs []error
	for _, why := range decide.Decide(facts, policy, time.Now()).Waiting {
		if why.Cause != decide.Unconfirmed {
			continue
		}
		if a.Confirm(fmt.Sprintf("this starts needs-human work (%s)", why.Worker.Name), TextToApprove(a.Ledger.WorkerOf(why.Worker))) == nil {
			policy.Confirmed[why.Worker.Number] = true
		} else {
			errs = append(errs, describe.ReasonError(a.Ledger, why))
		}
	}
	var moved, started []*ledger.Worker
	for _, job := range decide.Decide(facts, policy, time.Now()).Begin {
		w := a.Ledger.WorkerOf(job.Worker)
		if job.Action != decide.Start {
			moved, errs = append(moved, w), append(errs, a.Do(ctx, job, policy, nil))
			continue
		}
		if err := a.approveIssue(ctx, w); err != nil {
			errs = append(errs, err)
			continue
		}
		if mayStart, err := a.readIssueAtStart(ctx, w.Load(), nil, time.Minute); !mayStart {
			errs = append(errs, err)
			continue
		}
		// The briefs are awaited together, below.
		if err := a.lifecycle().Start(ctx, w, ""); err == nil {
			moved, started = append(moved, w), append(started, w)
		} else if a.unlessNoSlot(err) != nil {
			moved, errs = append(moved, w), append(errs, err)
		}
	}
	errs = append(errs, a.lifecycle().AwaitBriefs(ctx, started, wait))
	return panes.Reload(moved), apperr.Join(errs)
}

func readyPolicy(yes bool) decide.Policy {
	only := []decide.Action{decide.Start, decide.RerunReview, decide.SendFindings}
	return decide.Policy{Only: only, Yes: yes, Confirmed: map[int]bool{}, Began: time.Now()}
}

// openFacts reads the caller's open workers, and their reviews. A review that closed with one round opens for the next.
func (a *App) openFacts() (decide.Facts, error) {
	workers, err := a.Ledger.ListOpen()
	wave := ledger.WaveOf(workers...)
	for _, w := range workers {
		if review := wave.PairOf(&w.Facts).Review; review != nil && review.Closed() {
			workers = append(workers, a.Ledger.WorkerOf(review))
		}
	}
	workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return !w.ChildOf(a.Caller) })
	slices.SortFunc(workers, func(a, b *ledger.Worker) int { return a.Number - b.Number })
	return decide.Facts{Workers: ledger.FactsOf(workers), Wave: wave}, err
}

// unlessNoSlot tells of a worker that stays waiting for a slot, which is no error.
func (a *App) unlessNoSlot(err error) error {
	if errors.Is(err, panes.ErrNoSlot) {
		a.Notify.Progressf("%v", err)
		return nil
	}
	return err
}

// Startable lists the caller's waiting workers that DispatchReady would start. It is advice, so it hides errors.
func (a *App) Startable() (ready []*ledger.Worker) {
	facts, _ := a.openFacts()
	for _, job := range decide.Decide(facts, readyPolicy(true), time.Now()).Begin {
		if job.Action == decide.Start {
			ready = append(ready, a.Ledger.WorkerOf(job.Worker))
		}
	}
	return ready
}
