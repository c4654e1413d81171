package app

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// retry spends an attempt on a worker that is gone or silent.
func (a *App) retry(ctx context.Context, w *ledger.Worker) error {
	message := briefs.Unreported(w.State(), w.AttemptsSpent()+1, w.AttemptLimit(), a.Ledger.BinPath())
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

// carryOn tells an agent to go on after an error of its provider. That spends no attempt.
func (a *App) carryOn(ctx context.Context, w *ledger.Worker) error {
	return a.deliverStep(ctx, w, panes.Delivery{
		Kind: worker.MessageCarryOn, Text: briefs.CarryOn(a.Ledger.BinPath()),
		StillNeeded: func(now *ledger.Worker) bool { return now.RoundNumber() == w.RoundNumber() && now.IsStalledOnError() },
	})
}

// handBackConflict has the worker resolve a conflict with the base.
func (a *App) handBackConflict(ctx context.Context, w *ledger.Worker) error {
	d := panes.Delivery{BuildText: a.mergeBaseAndSay(ctx, "")}
	if w.LostARace() {
		return a.sendMerge(ctx, w, d)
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
	if state := w.State(); (state == worker.Working && !w.WaitsForPerson()) || state == worker.Starting {
		return apperr.Errorf("worker %q is still %s, so its files cannot be merged now", w.Name, state).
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
