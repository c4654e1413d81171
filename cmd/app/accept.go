package app

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Accept closes a verified worker, so that those after it can start. With unchecked, an inconclusive verdict will do.
func (a *App) Accept(ctx context.Context, w *ledger.Worker, unchecked bool) (*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "accept", w)
	if err != nil {
		return w, err
	}
	a.warnIfUnfinished(w)
	return land.Accept(ctx, w.WorkerDir, land.Options{Caller: a.Caller, Unchecked: unchecked, Confirm: a.confirmInPerson()})
}

// confirmInPerson returns confirm, or nil if there is nobody to ask. It is for a question that no flag may answer.
func (a *App) confirmInPerson() func(clause, details string) error {
	if a.Ask == nil {
		return nil
	}
	return a.Confirm
}

func (a *App) warnIfUnfinished(w *ledger.Worker) {
	switch final := w.Final(); {
	case w.Accepted():
	case final != nil && final.Status != worker.StatusDone:
		a.Notify.Warnf("%s reported %s, not done%s", w.Name, final.Status, describe.QuotedNote(final))
	case final == nil && !w.Spec.Interactive && slices.Contains([]worker.State{worker.Gone, worker.Silent, worker.Stalled}, w.State()):
		a.Notify.Warnf("%s is %s and has not reported done, so its work may be unfinished", w.Name, w.State())
	}
}
