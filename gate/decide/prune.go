package decide

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// Work that is given up may yet be wanted again, so a watching run leaves it for a while.
const (
	pollsWhenClosed = 20                 // its pull request or its issue
	waitWhenPaused  = 7 * 24 * time.Hour // its issue is open, but has lost its label or is blocked
)

// isToPrune reports whether the run is still to prune the worker. Its review goes with it, unless that prune was cut short.
func (d *decision) isToPrune(w *worker.Facts) bool {
	round, wasTried := d.PruneTried[w.Number]
	if !d.Prune || (wasTried && round == w.RoundNumber()) {
		return false
	}
	if w.Pruned() || w.Spec.Subject != 0 {
		_, isUnderWay := d.Running[w.Spec.Subject]
		return !isUnderWay && d.Wave.IsLeftByPrune(w)
	}
	if w.State() == worker.Landed {
		return !w.FollowsCarriedPull()
	}
	at, isGivenUp := d.whenToPruneUnlanded(w)
	d.wakeAt(at)
	return isGivenUp && !d.now.Before(at)
}

func (d *decision) whenToPruneUnlanded(w *worker.Facts) (at time.Time, isGivenUp bool) {
	switch unwanted := w.Unwanted(); {
	case !d.Watch || !w.Closed():
	case unwanted != nil && unwanted.IsPaused:
		return unwanted.Since.Add(waitWhenPaused), true
	case unwanted != nil:
		return unwanted.Since.Add(pollsWhenClosed * d.Poll), true
	case d.Wave.HasLostForGood(w):
		return w.StoppedAt, true
	}
	return time.Time{}, false
}

// mayPrune reports whether the worker is to be pruned, and nothing uses it or its review any more.
func (d *decision) mayPrune(w *worker.Facts) bool {
	if !d.isToPrune(w) || d.isInUse(w) {
		return false
	}
	review := d.Wave.PairOf(w).Review
	return review == nil || !d.isInUse(review)
}

// isInUse is false for an idle agent that only pruning may end, since it could not be started again.
func (d *decision) isInUse(w *worker.Facts) bool {
	_, hasJob := d.Running[w.Number]
	isIdle := w.Launch != nil && w.Launch.Activity == worker.Idle && !w.Launch.Attended && !w.Launch.Draft && !w.HeldByPerson()
	return hasJob || w.Checking || w.Unreachable || w.MayEndAgent() || (w.Live && !isIdle)
}
