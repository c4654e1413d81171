package app

// These are the steps that send wavedeck's own messages. Several callers may find the same step due. Each is decided
// again under the worker's lock, so it happens only once.

import (
	"context"
	"errors"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/workspace"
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
	return a.deliverStep(ctx, w, panes.Delivery{Kind: worker.MessageNotice, Text: message, Told: []string{string(step.Cause)}})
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

// deliverStep delivers one of wavedeck's own messages, and restarts the worker if it has ended. Unless the delivery
// has a test of its own, it is dropped if the worker has moved on.
func (a *App) deliverStep(ctx context.Context, w *ledger.Worker, d panes.Delivery) error {
	d.Restart = true
	if d.StillNeeded == nil {
		d.StillNeeded = func(now *ledger.Worker) bool { return isWhereItWas(now, w) }
	}
	_, err := a.lifecycle().Deliver(ctx, w.WorkerDir, d)
	if errors.Is(err, panes.ErrNotReady) {
		return nil // the message is queued, and an agent that never takes it is reported as stalled
	}
	return err
}

// retry spends an attempt on a worker that is gone or silent.
func (a *App) retry(ctx context.Context, w *ledger.Worker) error {
	message := briefs.Unreported(w.State(), w.AttemptsSpent()+1, w.AttemptLimit(), w.OwesPlan(), a.Ledger.BinPath())
	d := panes.Delivery{Text: message, SkipIfQueued: true, Fresh: w.MayLackBrief()}
	err := a.spendAttempt(ctx, w, d)
	if errors.Is(err, panes.ErrLost) {
		d.Fresh = true
		err = a.spendAttempt(ctx, w, d)
	}
	if errors.Is(err, panes.ErrStart) {
		return nil // the worker is gone again, and the next pass decides what follows
	}
	return err
}

// carryOn tells an agent to go on after an error of its provider, or after a full disk. That spends no attempt, unless
// the conversation is lost.
func (a *App) carryOn(ctx context.Context, w *ledger.Worker) error {
	err := a.deliverStep(ctx, w, panes.Delivery{
		Kind: worker.MessageCarryOn, Text: briefs.CarryOn(w.OwesPlan(), a.Ledger.BinPath()), SkipIfQueued: w.State() == worker.Gone,
		StillNeeded: func(now *ledger.Worker) bool {
			return isWhereItWas(now, w) && now.IsStalledOnError() == w.IsStalledOnError()
		},
	})
	if errors.Is(err, panes.ErrLost) && w.MayRework() {
		return a.retry(ctx, w)
	}
	return err
}

// handBackConflict has the worker resolve a conflict with the base.
func (a *App) handBackConflict(ctx context.Context, w *ledger.Worker) error {
	d := panes.Delivery{Kind: worker.MessageMerge, BuildText: a.mergeBaseAndSay(ctx, "")}
	if w.LostARace() {
		return a.deliverStep(ctx, w, d) // a conflict with work that got there first spends no attempt
	}
	return a.spendAttempt(ctx, w, d)
}

// mergeBaseAndSay returns a Delivery's BuildText, which merges the base into the worktree. The text that follows is a
// whole message, or is empty.
func (a *App) mergeBaseAndSay(ctx context.Context, following string) func(ledger.Edit) (string, error) {
	return func(e ledger.Edit) (string, error) {
		merged, err := changes.MergeBase(ctx, a.Repo, e.Worker)
		return briefs.Merged(e.BaseName(), merged.Conflicts, merged.Others, following, a.Ledger.BinPath()), err
	}
}

// checkMayMerge refuses to change the files of a worker that may be using them.
func checkMayMerge(w *ledger.Worker) error {
	if err := changes.RequireWorktree(w); err != nil {
		return err
	}
	if w.Spec.Kind.ReadOnly() {
		return apperr.Errorf("worker %q changes no files, so it has nothing to merge", w.Name)
	}
	if isAtWork(w) {
		return apperr.Errorf("worker %q is still %s, so its files cannot be merged now", w.Name, w.State()).
			WithHint(`wait with "wavedeck gate %s"`, w.Name)
	}
	return nil
}

// escalate makes a delivery the worker's last attempt, if that is due. Its weight's agent or command then takes over.
func (a *App) escalate(w *ledger.Worker, d *panes.Delivery) error {
	if w.Spec.Escalate == "" || w.AttemptsSpent() != w.Spec.Attempts {
		return nil
	}
	s, err := workspace.Settings(context.TODO(), w)
	if err != nil {
		return err
	}
	a.Notify.Progressf("%s: its attempts are spent; escalating to %s", w.Name, w.Spec.Escalate)
	d.Fresh, d.NewAgent = true, new(briefs.Escalated(w.Spec.FixedKeys, s.Weights[w.Spec.Escalate]))
	return nil
}

// mergeTaken hands back the conflict with a commit that someone else pushed. Its markers are in the worktree already.
func (a *App) mergeTaken(ctx context.Context, w *ledger.Worker) error {
	text := briefs.Merged(w.Pushed.PushRemote+"/"+w.Pushed.Branch, w.Pushed.Unresolved, nil, "", a.Ledger.BinPath())
	return a.deliverStep(ctx, w, panes.Delivery{Kind: worker.MessageMerge, Text: text, Told: []string{w.Pushed.TakenKey()}})
}

// mergeUpstream hands back the conflict that the forge has found with the base.
func (a *App) mergeUpstream(ctx context.Context, w *ledger.Worker) error {
	if err := land.FetchBase(ctx, a.Repo, w); err != nil {
		return err
	}
	keys := []string{w.ConflictKey()}
	return a.deliverStep(ctx, w, panes.Delivery{Kind: worker.MessageMerge, BuildText: a.mergeBaseAndSay(ctx, ""), Told: keys})
}

// sendFeedback sends the failures of CI and the new remarks as one message.
func (a *App) sendFeedback(ctx context.Context, w *ledger.Worker, s land.Syncer) error {
	feedback, err := s.Feedback(ctx, w)
	if err != nil || len(feedback.Keys) == 0 {
		return err
	}
	d := panes.Delivery{Kind: worker.MessageSend, Text: feedback.Text(0, 0, a.Ledger.BinPath()), Told: feedback.Keys}
	if feedback.SpendsAttempt {
		d.Text = feedback.Text(w.AttemptsSpent()+1, w.AttemptLimit(), a.Ledger.BinPath())
	}
	if hasMoved, err := land.FetchCarried(ctx, a.Repo, w); err != nil {
		return err
	} else if hasMoved {
		d.Text, d.BuildText = "", a.mergeBaseAndSay(ctx, d.Text)
	}
	if feedback.SpendsAttempt {
		return a.spendAttempt(ctx, w, d)
	}
	return a.deliverStep(ctx, w, d)
}

// attendToPull carries out a job that needs the forge.
func (a *App) attendToPull(ctx context.Context, action decide.Action, w *ledger.Worker, open land.OpenSyncer) error {
	s, err := open(ctx)
	switch {
	case err != nil:
		return err
	case action == decide.RerunCI:
		return s.RerunCI(ctx, w)
	case action == decide.PostAnswers:
		return s.PostAnswers(ctx, w, a.Notify)
	}
	return a.sendFeedback(ctx, w, s)
}
