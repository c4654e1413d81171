package app

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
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
	if ctx, err = a.Begin(ctx, op, g.Targets()...); err != nil {
		return gate.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := a.waitAndRework(ctx, g)
	if err == nil && result.Outcome == decide.Released {
		a.refreshReadersVerdict(ctx, &result)
		a.warnOfReleased(result)
	}
	return result, err
}

func (a *App) waitAndRework(ctx context.Context, g *gate.Gate) (gate.Result, error) {
	for {
		result, err := g.Wait(ctx)
		if err != nil || !g.Rework || result.Target == nil {
			return result, err
		}
		w, job := result.Target, result.Job
		var reviewed *worker.Facts // of a review that has said no, to be waited for in its place
		if w.Spec.Subject != 0 && result.Outcome == decide.Failed {
			if pair := w.Pair(); job != nil || pair.IsForOldRound() {
				reviewed = pair.Work
			}
		}
		if job == nil && reviewed == nil {
			return result, nil
		}
		if job != nil {
			a.tellOfSendingBack(w, *job)
			err = a.Do(ctx, *job, decide.Policy{}, nil)
		}
		if ctx.Err() != nil {
			return gate.Result{Outcome: decide.Timeout, Waiting: append(result.Waiting, w.Load())}, nil //nolint:nilerr // a timeout is an outcome
		}
		if err != nil {
			a.Notify.Warnf("%s could not be sent back: %v", job.Worker.Name, err)
			return result, nil
		}
		if reviewed != nil {
			g.Replace(w.WorkerDir, a.Ledger.WorkerOf(reviewed).WorkerDir)
		}
	}
}

func (a *App) tellOfSendingBack(w *ledger.Worker, job decide.Job) {
	switch job.Action {
	case decide.Rework:
		a.Notify.Progressf("%s: rejected; sending it back for attempt %d of %d", w.Name, w.AttemptsSpent()+1, w.AttemptLimit())
	case decide.Notify:
		a.Notify.Progressf("%s: %s; telling it so, once", w.Name, describe.VerdictProblem(w.Verdict()))
	case decide.SendFindings:
		a.Notify.Progressf("%s: said no; sending its findings to %s", w.Name, job.Worker.Name)
	}
}

// refreshReadersVerdict verifies a released reader again if its base has moved, since the files that it cites may have.
func (a *App) refreshReadersVerdict(ctx context.Context, result *gate.Result) {
	w := result.Target
	if w == nil || w.Spec.Kind != worker.KindReader || w.State() != worker.Verified || len(w.Verdict().Check) > 0 {
		return
	}
	if moved, _ := changes.BaseMoved(ctx, w, w.Verdict()); moved {
		if verdict, err := verify.Run(ctx, w, verify.Options{}); err == nil && verdict.Result == worker.Pass {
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
		if report := w.Final(); w.Spec.Kind == worker.KindReader && report != nil && report.Path == "" {
			a.Notify.Warnf("the reader %s handed in no findings: it found nothing, or forgot them", w.Name)
		}
		if w.State() == worker.Rejected {
			a.Notify.Warnf("%s reported done, but its work is already rejected (%s); "+
				"only a gate with --verify or --rework waits for a pass", w.Name, describe.VerdictProblem(w.Verdict()))
		}
	}
}
