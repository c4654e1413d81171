package run

import (
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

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
