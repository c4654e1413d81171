package app

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// Diff reads a worker's change, committed or not, with each file's patch.
func (a *App) Diff(ctx context.Context, w *ledger.Worker) (changes.Changes, error) {
	work, err := changes.Diff(ctx, w)
	a.warnIfOld(w, work)
	return work, err
}

// DiffStat is Diff without the patches.
func (a *App) DiffStat(ctx context.Context, w *ledger.Worker) (changes.Changes, error) {
	work, err := changes.DiffStat(ctx, w)
	a.warnIfOld(w, work)
	return work, err
}

// CountChanges is DiffStat for a caller that asks again and again. It makes no pod, and gives up on a machine soon.
func (a *App) CountChanges(ctx context.Context, w *ledger.Worker) (changes.Changes, error) {
	if w.Far == nil {
		return changes.DiffStat(ctx, w)
	}
	if !w.IsFar() || w.Link().Status().NoPod {
		return changes.Changes{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return changes.DiffStat(ctx, w)
}

// staleIfCheap says whether the work has changed since the verdict. It is nil if finding out would wait for a network.
func staleIfCheap(ctx context.Context, w *ledger.Worker, v *worker.Verdict) *bool {
	if w.Far != nil {
		return nil
	}
	return unlessFailed(changes.Stale(ctx, w, v))
}

func (s Session) warnIfOld(w *ledger.Worker, work changes.Changes) {
	if !work.AsOf.IsZero() {
		s.Notify.Warnf("machine %q is unreachable, so this is the work of %s as it was %s ago", w.PlacedOn(), w.Name, describe.Age(work.AsOf))
	}
}
