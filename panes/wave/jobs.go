package wave

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// turnEnd is how long a worker that has reported keeps its slot while its turn, or its process, runs on.
const turnEnd = 5 * time.Second

// A job is the next thing that a run does for one worker.
type job struct {
	do        func(context.Context) error
	takesSlot bool // it sets an agent to work
	keepsSlot bool // it may end in a rework, which then need not wait
	rank      int  // lower goes first
}

func (r *run) judge(w *ledger.Worker) gate.Event {
	return gate.Conditions{Rework: true, Stall: r.Stall}.Evaluate(w, w.Verdict(), time.Now())
}

// atWork reports whether the worker fills a slot. It sets the alarm for when it may cease to.
func (r *run) atWork(w *ledger.Worker) bool {
	if !w.Live || w.LoadErr != nil {
		return false
	}
	var until time.Time
	if final := w.Final(); final != nil {
		if until = final.At.Add(turnEnd); w.Launch.Activity != ledger.Busy || time.Now().After(until) {
			return false
		}
	} else if event := r.judge(w); event.Outcome != "" {
		return false
	} else {
		until = event.At
	}
	if !until.IsZero() && until.Before(r.alarm) {
		r.alarm = until
	}
	return true
}

func (r *run) unlanded(w *ledger.Worker) bool {
	return r.Land && w.State() == ledger.Accepted && gate.ProducesCommit(w) && !w.Pruned()
}

func (r *run) due(w *ledger.Worker) job {
	d, review := r.deck, r.reviews[w.Number]
	switch outcome := r.judge(w).Outcome; {
	case r.unlanded(w):
		return job{do: func(ctx context.Context) error { return r.close(ctx, w) }}
	case reviews.NeedsRerun(w, r.get(w.Spec.Subject)):
		return job{do: func(ctx context.Context) error { return retargetReview(ctx, d, w) }, takesSlot: true}
	case w.LoadErr != nil || w.Closed():
	case outcome == gate.ResumeDue:
		return job{do: func(ctx context.Context) error { return relaunch(ctx, d, w) }, takesSlot: true}
	case w.State() == ledger.Waiting:
		if r.mayStart(w) {
			rank := 2
			if w.Spec.Subject != 0 {
				rank = 1
			}
			return job{do: func(ctx context.Context) error { return d.Launch(ctx, w) }, takesSlot: true, rank: rank}
		}
	case w.Spec.Subject != 0:
	case outcome == gate.VerifyDue, outcome == gate.Inconclusive && !r.checked[w.Number]:
		// What made an earlier run's verdict inconclusive may have been mended since.
		return job{keepsSlot: true, do: func(ctx context.Context) error { return r.check(ctx, w) }}
	case outcome == gate.ReworkDue:
		return job{do: func(ctx context.Context) error { return rework(ctx, d, w, w.Verdict()) }, takesSlot: true}
	case review != nil && reviews.RequestsChanges(review, w):
		return job{do: func(ctx context.Context) error { return sendFindings(ctx, d, review, w) }, takesSlot: true}
	case outcome != gate.Released:
	case review == nil || w.Verdict() != nil && reviews.Approves(review, w, w.Verdict().Tree):
		return job{do: func(ctx context.Context) error { return r.close(ctx, w) }}
	}
	return job{}
}

func (r *run) mayStart(w *ledger.Worker) bool {
	// A predecessor that is being landed is accepted already, but may yet be sent back.
	settled := !slices.ContainsFunc(w.Spec.After, func(n int) bool { return r.busy[n].do != nil })
	return settled && gate.Ready(w, r.get) && (r.confirmed || !w.Spec.NeedsHuman()) && !r.pastBreak(w)
}

func (r *run) pastBreak(w *ledger.Worker) bool {
	return r.breakAt != 0 && w.Spec.Subject == 0 && (w.Number > r.breakAt || r.get(r.breakAt).Closed())
}

func (r *run) check(ctx context.Context, w *ledger.Worker) error {
	_, err := verify.Run(ctx, w, verify.Options{})
	return err
}

// close accepts or lands verified work. A verdict that has turned meanwhile is in the record, for the next look.
func (r *run) close(ctx context.Context, w *ledger.Worker) (err error) {
	if r.Land && gate.ProducesCommit(w) {
		r.landing.Lock()
		defer r.landing.Unlock()
		_, err = r.deck.Land(ctx, []*ledger.Worker{w}, land.Options{})
	} else if err = r.check(ctx, w); err == nil {
		_, err = r.deck.Accept(ctx, w, false)
	}
	if now := w.Load(); errors.Is(err, verify.ErrRejected) && now.State() == ledger.Rejected {
		return nil
	}
	return err
}

// unfinishedErrors joins the reasons why workers did not get to the end. One that only waits for another of the run has none.
func (r *run) unfinishedErrors() error {
	var errs []error
	for _, w := range r.workers {
		event, setback := r.judge(w), r.failedJobs[w.Number]
		switch state := w.State(); {
		case w.LoadErr != nil:
			errs = append(errs, w.LoadErr)
		case setback.facts == r.retryKey(w):
			errs = append(errs, setback.err)
		case w.Accepted() || reviews.IsForOldRound(w, r.get(w.Spec.Subject)) || w.Spec.Subject != 0 && state == ledger.Done:
		case state == ledger.Waiting:
			errs = append(errs, r.whyWaiting(w))
		case state == ledger.Gone && len(w.Rounds) == 0:
			errs = append(errs, panes.StartError(w))
		case event.Outcome == gate.Released && r.reviews[w.Number] != nil && r.reviews[w.Number].Closed():
			errs = append(errs, apperr.Errorf("worker %q has no approval, and its review is closed", w.Name).
				WithHint("wavedeck %s", gate.Next(w, r.get)))
		case event.Outcome != gate.Released:
			errs = append(errs, gate.Result{Outcome: event.Outcome, Target: w, Verdict: w.Verdict()}.Err())
		}
	}
	return apperr.Join(errs)
}

func (r *run) whyWaiting(w *ledger.Worker) error {
	if r.pastBreak(w) {
		return nil
	}
	holds := gate.WaitsFor(w, r.get)
	if len(holds) == 0 {
		return needsHuman(w)
	}
	for _, n := range holds {
		if _, ours := r.states[n]; !ours && r.get(n) != nil {
			return apperr.Errorf("worker %q waits for %q, which is not in this run", w.Name, r.get(n).Name).WithKind(apperr.Retry)
		}
	}
	return nil
}
