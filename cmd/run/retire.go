package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// retire drops the workers that are over, so that a run's memory and the cost of its decisions do not grow with its past.
func (r *run) retire() {
	now := time.Now()
	staying := slices.DeleteFunc(slices.Clone(r.workers), func(w *ledger.Worker) bool {
		if _, hasJob := r.facts.Running[w.Number]; hasJob || !w.IsOver() || w.Number == r.options.BreakAt {
			return false
		}
		r.retired[w.Number] = now
		r.watch.Forget(w.WorkerDir)
		r.budget.drop(w.Number)
		delete(r.states, w.Number)
		delete(r.unsaved, w.Number)
		delete(r.facts.Verified, w.Number)
		delete(r.facts.PruneTried, w.Number)
		return true
	})
	if len(staying) < len(r.workers) {
		r.setWorkers(staying)
	}
	if now.Sub(r.tidiedAt) > 24*time.Hour {
		r.tidiedAt = now
		maps.DeleteFunc(r.retired, func(_ int, at time.Time) bool { return now.Sub(at) > prune.KeptFor })
		clear(r.facts.PruneTried) // the reason to keep a worker may be gone
		clear(r.red.told)
		r.watch.Refresh() // it has the relatives of retired workers too
	}
}

// recallRetired reads the retired workers again, for the run's summary.
func (r *run) recallRetired() {
	for _, number := range slices.Sorted(maps.Keys(r.retired)) {
		delete(r.retired, number)
		if w := r.Ledger.GetOrNil(number); w != nil {
			r.add([]*ledger.Worker{w})
		}
	}
}

// leftByPrunes is the source of the workers whose prune an earlier run of this label did not finish. It looks only once.
func leftByPrunes(o Options) source {
	hasLooked := false
	return source{name: "prunes", interval: time.Hour, take: func(_ context.Context, a *app.App) ([]*ledger.Worker, error) {
		if hasLooked {
			return nil, nil
		}
		workers, err := a.Ledger.List()
		hasLooked = err == nil
		wave := worker.NewWave(ledger.FactsOf(workers)...)
		return slices.Clone(slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
			work := cmp.Or(wave.Get(w.Spec.Subject), &w.Facts)
			return !wave.IsLeftByPrune(&w.Facts) || !w.ChildOf(a.Caller) || work.Issue.Label != o.Label
		})), err
	}}
}
