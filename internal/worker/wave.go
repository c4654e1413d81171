package worker

import "slices"

// A Wave is workers of one repository, as they were at one moment. It answers what depends on more than one of them.
type Wave struct {
	byNumber map[int]*Facts
	reviewOf map[int]*Facts
	winners  map[Group]*Facts
}

// NewWave returns a wave of just these workers.
func NewWave(workers ...*Facts) *Wave {
	v := &Wave{byNumber: make(map[int]*Facts, len(workers)), reviewOf: map[int]*Facts{}, winners: winnersAmong(workers)}
	for _, w := range workers {
		v.byNumber[w.Number] = w
		if w.Spec.Subject != 0 && !w.Pruned() {
			v.reviewOf[w.Spec.Subject] = w
		}
	}
	return v
}

// Get returns the worker with this number, or nil.
func (v *Wave) Get(number int) *Facts { return v.byNumber[number] }

// PairOf returns the pair in which the worker is the work or the review.
func (v *Wave) PairOf(w *Facts) Pair {
	switch {
	case w.Spec.Subject != 0:
		return Pair{v.Get(w.Spec.Subject), w}
	case w.Spec.Review:
		return Pair{w, v.reviewOf[w.Number]}
	}
	return Pair{Work: w}
}

// WinningRival returns the rival whose work was taken in place of this worker's, or nil.
func (v *Wave) WinningRival(w *Facts) *Facts {
	if winner := v.winners[w.Spec.Group]; winner != nil && winner.Number != w.Number {
		return winner
	}
	return nil
}

// WaitsFor returns the numbers of the workers that keep a waiting worker from starting. A review waits until its work is
// verified. Any other worker waits until those in its "after" key are accepted.
func (v *Wave) WaitsFor(w *Facts) []int {
	if work := w.Spec.Subject; work != 0 {
		if v.PairOf(w).CanStart() {
			return nil
		}
		return []int{work}
	}
	return slices.DeleteFunc(w.Predecessors(v.Get), func(number int) bool {
		predecessor := v.Get(number)
		return predecessor != nil && predecessor.Accepted()
	})
}

// Ready reports whether the worker is waiting and can start.
func (v *Wave) Ready(w *Facts) bool { return w.State() == Waiting && len(v.WaitsFor(w)) == 0 }
