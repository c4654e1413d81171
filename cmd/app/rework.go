package app

// Several callers may find the same step due. Each step here is decided again under the worker's lock, so it happens
// only once.

import (
	"context"
	"errors"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// rework sends the steps that decided a verdict back to the worker.
// If a check failed on a newer base than the worktree has, the worker is told so. With mayMerge, it gets that base too.
func (a *App) rework(ctx context.Context, w *ledger.Worker, v *worker.Verdict, mayMerge bool) error {
	var failures []briefs.Failure
	for _, step := range v.Steps {
		if step.Result != v.Result {
			continue
		}
		failure := briefs.Failure{Step: string(step.Name), Detail: step.Detail}
		if step.Name == worker.StepCheck && v.Output != "" {
			headline, _, _ := strings.Cut(step.Detail, "\n") // the rest is a shorter end of the same output
			failure.Detail = headline + "\n" + v.Output
		}
		failures = append(failures, failure)
	}
	isBehind := v.Problem().Name == worker.StepCheck && v.Merged != v.Tree && !w.Spec.Kind.ReadOnly()
	if isBehind && !mayMerge {
		failures[len(failures)-1].Detail += briefs.BaseHasMoved
	}
	message := briefs.Rework(failures, w.AttemptsSpent()+1, w.AttemptLimit(), a.Ledger.BinPath())
	if isBehind && mayMerge {
		return a.spendAttempt(ctx, w, panes.Delivery{BuildText: a.mergeBaseAndSay(ctx, message)})
	}
	return a.spendAttempt(ctx, w, panes.Delivery{Text: message})
}

// notifyOfVerdict tells the worker, once, that it has changed the files that judge it or that its base fails too.
func (a *App) notifyOfVerdict(ctx context.Context, w *ledger.Worker) error {
	step := w.Verdict().Problem()
	headline, _, _ := strings.Cut(step.Detail, "\n")
	message := briefs.Notice(step.Cause, headline+"\n"+w.Verdict().Output, a.Ledger.BinPath())
	return a.deliverStep(ctx, w, panes.Delivery{
		Kind: worker.MessageNotice, BuildText: tell([]string{string(step.Cause)}, fixedText(message)),
		StillNeeded: func(now *ledger.Worker) bool { return isWhereItWas(now, w) },
	})
}

// sendFindings sends a review's findings to the reviewed worker.
func (a *App) sendFindings(ctx context.Context, reviewed *ledger.Worker) error {
	pair := reviewed.Pair()
	if !pair.RequestsChanges() {
		return nil // the review has moved on
	}
	review := pair.Review
	report := review.Final()
	findings, err := a.Ledger.WorkerOf(review).ReportText(*report)
	if err != nil {
		return err
	}
	attempt, limit := reviewed.AttemptsSpent()+1, reviewed.AttemptLimit()
	message := briefs.ReviewRework(review.Name, report.Note, findings, attempt, limit, a.Ledger.BinPath())
	return a.spendAttempt(ctx, reviewed, panes.Delivery{Text: message})
}

// spendAttempt makes a delivery as a rework, unless the worker has left the round in which it was read.
func (a *App) spendAttempt(ctx context.Context, w *ledger.Worker, d panes.Delivery) error {
	d.Kind = worker.MessageRework
	addsMessage := !d.SkipIfQueued || len(w.Queue) == 0
	d.StillNeeded = func(now *ledger.Worker) bool {
		return isWhereItWas(now, w) && (now.HasAttemptLeft() || !addsMessage)
	}
	if addsMessage {
		if err := a.escalate(w, &d); err != nil {
			return err
		}
	}
	return a.deliverStep(ctx, w, d)
}

// sendMerge hands back a conflict with work that got there first. That spends no attempt.
func (a *App) sendMerge(ctx context.Context, w *ledger.Worker, d panes.Delivery) error {
	d.Kind, d.StillNeeded = worker.MessageMerge, func(now *ledger.Worker) bool { return isWhereItWas(now, w) }
	return a.deliverStep(ctx, w, d)
}

func isWhereItWas(now, before *ledger.Worker) bool {
	isSameRound := now.RoundNumber() == before.RoundNumber() && now.FinalID() == before.FinalID()
	return isSameRound && now.Closed() == before.Closed() && now.StoppedAt.IsZero()
}

// relaunch starts the agent for a rework that is queued already.
func (a *App) relaunch(ctx context.Context, w *ledger.Worker) error {
	return a.deliverStep(ctx, w, panes.Delivery{
		SkipIfQueued: true,
		StillNeeded: func(now *ledger.Worker) bool {
			return now.Launch.Token == w.Launch.Token && len(now.Queue) > 0 && !now.Closed()
		},
	})
}

// rerunReview puts a paired review on the reviewed worker's new snapshot.
func (a *App) rerunReview(ctx context.Context, review *ledger.Worker) error {
	return a.deliverStep(ctx, review, panes.Delivery{
		Kind:        worker.MessageReview,
		BuildText:   func(e ledger.Edit) (string, error) { return a.lifecycle().MoveReview(ctx, e) },
		StillNeeded: func(now *ledger.Worker) bool { return now.Pair().NeedsRerun() },
	})
}

// deliverStep delivers one of wavedeck's own messages, and restarts the worker if it has ended.
func (a *App) deliverStep(ctx context.Context, w *ledger.Worker, d panes.Delivery) error {
	d.Restart = true
	_, err := a.lifecycle().Deliver(ctx, w.WorkerDir, d)
	if errors.Is(err, panes.ErrNotReady) {
		return nil // the message is queued, and an agent that never takes it is reported as stalled
	}
	return err
}
