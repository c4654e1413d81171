package run

import (
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// add takes up those of the workers that are new to the run.
func (r *run) add(workers []*ledger.Worker) {
	for _, w := range workers {
		i, isKnown := slices.BinarySearchFunc(r.workers, w, func(a, b *ledger.Worker) int { return a.Number - b.Number })
		if _, isRetired := r.retired[w.Number]; isKnown || isRetired {
			continue
		}
		r.workers = slices.Insert(r.workers, i, w)
		if r.options.BreakAt == 0 && w.Spec.SessionBreak && !w.Closed() {
			r.options.BreakAt = w.Number
		}
	}
}

func (r *run) setWorkers(workers []*ledger.Worker) {
	r.workers, r.facts.Workers, r.facts.Wave = workers, ledger.FactsOf(workers), r.watch.WaveOf(workers)
}

// read reads the workers that may have changed, and tells of those whose state has.
func (r *run) read(ctx context.Context) {
	workers := make([]*ledger.Worker, len(r.workers))
	var changed []*ledger.Worker
	isFirst := len(r.states)+len(r.retired) == 0
	for i, old := range r.workers {
		w := r.watch.Load(old.WorkerDir)
		if f := r.unsaved[w.Number]; f != nil {
			own := *w // a source may be reading the one that the watch keeps
			own.LastFailure, w = f, &own
		}
		workers[i] = w
		if w == old {
			continue
		}
		if status := describe.Standing(&w.Facts); status != r.states[w.Number] {
			r.states[w.Number] = status
			changed = append(changed, w)
		}
	}
	if r.state.IsLost() {
		return // each worker would seem damaged
	}
	r.setWorkers(workers)
	r.facts.Tokens, r.facts.RenewsAt = r.budget.count(workers, time.Now())
	r.watchRedBases(ctx)
	if len(changed) == 0 {
		return
	}
	clear(r.facts.FullAt)
	if isFirst {
		changed = r.ObserveLandings(ctx, changed) // a later landing is only just made
	}
	for _, w := range changed {
		writeLog(r.log, describe.Change(&w.Facts, r.facts.Wave))
		if w.HasEventsWithoutHost() {
			r.background.Go(func() { r.Announce(context.WithoutCancel(ctx), w) })
		}
	}
	if r.options.Progress != nil {
		r.options.Progress(workers, changed)
	}
}

// basePoll is how often a run looks whether a base that fails its check has moved.
const basePoll = 2 * time.Second

// redBases is what a run knows of the bases that hold its work back.
type redBases struct {
	lookedAt, fetchedAt time.Time
	told                map[string]bool // by the base's tree
}

// watchRedBases says once that a base fails by itself. When it moves, the work that it held is to be verified again.
func (r *run) watchRedBases(ctx context.Context) {
	if time.Since(r.red.lookedAt) < basePoll {
		return
	}
	held := slices.DeleteFunc(slices.Clone(r.workers), func(w *ledger.Worker) bool { return !r.facts.Verified[w.Number] || !w.WaitsForBase() })
	if len(held) == 0 {
		return
	}
	r.red.lookedAt = time.Now()
	if r.options.opensPulls() && time.Since(r.red.fetchedAt) > r.options.Poll && ctx.Done() != nil {
		r.red.fetchedAt = time.Now()
		r.background.Go(func() { _ = land.FollowUpstream(ctx, r.Repo, r.options.project, held...) }) // the next poll tries again
	}
	for _, w := range held {
		if v := w.Verdict(); r.BaseMoved(ctx, w) {
			delete(r.facts.Verified, w.Number)
		} else if !r.red.told[v.Onto] {
			r.red.told[v.Onto] = true
			r.Notify.Warnf("the base fails a check by itself, which costs no attempt; until it is mended, workers start one at a time")
		}
	}
}
