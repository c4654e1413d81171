package decide

import "github.com/wavedeck/wavedeck/internal/worker"

// isToPrune reports whether the run is still to prune the worker. Its review goes with it.
func (d *decision) isToPrune(w *worker.Facts) bool {
	return d.Prune && w.State() == worker.Landed && !w.Pruned() && w.Spec.Subject == 0 && d.PruneTried[w.Number] != w.RoundNumber()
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
