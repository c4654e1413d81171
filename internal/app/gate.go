package app

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// Gate waits as the query says, and with q.Rework sends failing work back. The error is only for a wait that could not
// be carried out. describe.OutcomeError turns any outcome but a release into an error.
func (a *App) Gate(ctx context.Context, q gate.Query, timeout time.Duration) (gate.Result, error) {
	if timeout <= 0 || q.Stall < 0 {
		return gate.Result{}, errors.New("--timeout must be positive, and --stall not negative")
	}
	q.Caller, q.Notify = a.Caller, a.Notify
	g, err := gate.New(a.Ledger, q)
	if err != nil {
		return gate.Result{}, err
	}
	defer g.Close()
	op := Operation("gate")
	if q.Rework {
		op = "gate --rework"
	}
	ctx, err = a.begin(ctx, op, g.Targets()...)
	if err != nil {
		return gate.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := a.waitAndRework(ctx, g)
	if err == nil && result.Outcome == gate.Released {
		a.refreshReadersVerdict(ctx, &result)
		a.warnOfReleased(result)
	}
	return result, err
}

func (a *App) waitAndRework(ctx context.Context, g *gate.Gate) (gate.Result, error) {
	for {
		result, err := g.Wait(ctx)
		if err != nil {
			return result, err
		}
		w := result.Target
		var outcomeOnFailure gate.Outcome
		switch result.Outcome {
		case gate.ReworkDue:
			a.Notify.Progressf("%s: rejected; sending it back for attempt %d of %d",
				w.Name, w.AttemptsSpent()+1, w.AttemptLimit())
			outcomeOnFailure, err = gate.Rejected, a.rework(ctx, w, result.Verdict, false)
		case gate.ResumeDue:
			outcomeOnFailure, err = gate.WorkerGone, a.relaunch(ctx, w)
		case gate.Failed:
			followed, err := a.followFailedReview(ctx, g, w)
			if !followed {
				return result, err
			}
			continue
		default:
			return result, nil
		}
		if ctx.Err() != nil {
			timedOut := gate.Result{Outcome: gate.Timeout, Waiting: append(result.Waiting, w.Load())}
			return timedOut, nil //nolint:nilerr // a timeout is an outcome
		}
		if err != nil {
			a.Notify.Warnf("%s could not be sent back: %v", w.Name, err)
			result.Outcome = outcomeOnFailure
			return result, nil
		}
	}
}

// followFailedReview sends a failed review's findings back, and makes the gate wait for the reviewed worker instead.
// It returns false if the worker is not such a review, or the gate does not rework.
func (a *App) followFailedReview(ctx context.Context, g *gate.Gate, review *ledger.Worker) (bool, error) {
	reviewed := gate.NewLookup(a.Ledger, nil)(review.Spec.Subject)
	switch {
	case !g.Rework:
		return false, nil
	case reviews.RequestsChanges(review, reviewed):
		a.Notify.Progressf("%s: said no; sending its findings to %s", review.Name, reviewed.Name)
		if err := a.sendFindings(ctx, review, reviewed); err != nil && ctx.Err() == nil {
			return false, err
		}
	case !reviews.IsForOldRound(review, reviewed):
		return false, nil
	}
	g.Replace(review.WorkerDir, reviewed.WorkerDir)
	return true, nil
}

// refreshReadersVerdict verifies a released reader again if its base has moved, since the files that it cites may have.
func (a *App) refreshReadersVerdict(ctx context.Context, result *gate.Result) {
	w := result.Target
	if w == nil || w.Spec.Kind != ledger.KindReader || w.State() != ledger.Verified || len(w.Verdict().Check) > 0 {
		return
	}
	if moved, _ := changes.BaseMoved(ctx, w, w.Verdict()); moved {
		if verdict, err := verify.Run(ctx, w, verify.Options{}); err == nil && verdict.Result == ledger.Pass {
			result.Target, result.Verdict = w.Load(), verdict
		}
	}
}

// warnOfReleased warns of a reader with no findings, and of work that has a failing verdict. A gate that does not verify
// releases any done.
func (a *App) warnOfReleased(result gate.Result) {
	released := result.Released
	if len(released) == 0 {
		released = []*ledger.Worker{result.Target}
	}
	for _, w := range released {
		if report := w.Final(); w.Spec.Kind == ledger.KindReader && report != nil && report.Path == "" {
			a.Notify.Warnf("the reader %s handed in no findings: it found nothing, or forgot them", w.Name)
		}
		if w.State() == ledger.Rejected {
			a.Notify.Warnf("%s reported done, but its work is already rejected (%s); "+
				"only a gate with --verify or --rework waits for a pass", w.Name, describe.VerdictProblem(w.Verdict()))
		}
	}
}
