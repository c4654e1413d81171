package wave

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/panes"
)

// Gate waits as the query says, and sends back the work that it asks to have reworked. The error is for a wait that
// could not be carried out; see the answer's Err for the others.
func Gate(ctx context.Context, d *panes.Deck, q gate.Query, timeout time.Duration) (gate.Result, error) {
	if timeout <= 0 || q.Stall < 0 {
		return gate.Result{}, errors.New("--timeout must be positive, and --stall not negative")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	q.Caller, q.Warn = d.Caller, func(line string) { d.Warnf("%s", line) }
	g, err := gate.New(d.Ledger, q)
	if err != nil {
		return gate.Result{}, err
	}
	defer g.Close()
	for {
		answer, err := g.Wait(ctx)
		if err != nil {
			return answer, err
		}
		w, get := answer.Target, gate.NewLookup(d.Ledger, nil)
		switch {
		case answer.Outcome == gate.ReworkDue:
			d.Warnf("%s: rejected; sending it back for attempt %d of %d", w.Name, w.AttemptsSpent()+1, w.Spec.Attempts)
			if err := rework(ctx, d, w, answer.Verdict); err != nil && ctx.Err() == nil {
				d.Warnf("warning: %s could not be sent back: %v", w.Name, err)
				answer.Outcome = gate.Rejected
				return answer, nil
			}
		case answer.Outcome == gate.ResumeDue:
			if err := relaunch(ctx, d, w); err != nil && ctx.Err() == nil {
				d.Warnf("warning: %s could not be resumed for its rework: %v", w.Name, err)
				answer.Outcome = gate.WorkerGone
				return answer, nil
			}
		case answer.Outcome == gate.Failed && q.Rework && (reviews.RequestsChanges(w, get(w.Spec.Subject)) || reviews.IsForOldRound(w, get(w.Spec.Subject))):
			subject := get(w.Spec.Subject)
			if reviews.RequestsChanges(w, get(w.Spec.Subject)) {
				d.Warnf("%s: said no; sending its findings to %s", w.Name, subject.Name)
				if err := sendFindings(ctx, d, w, subject); err != nil && ctx.Err() == nil {
					return answer, err
				}
			}
			g.Replace(w.WorkerDir, subject.WorkerDir)
			continue
		default:
			return answer, nil
		}
		if ctx.Err() != nil {
			return gate.Result{Outcome: gate.Timeout, Waiting: append(answer.Waiting, w.Load())}, nil
		}
	}
}
