package worker

import "slices"

// A Group is the workers that best-of started on one brief. They are each other's rivals. The zero value is no group.
type Group struct {
	Name  string `json:"name"`
	First int    `json:"first"` // the number of its first worker, since a name can be used again
}

// InGroup reports whether the worker was started by best-of.
func (r *Record) InGroup() bool { return r.Spec.Group.Name != "" }

// Winners returns the winner of each group that has one among the workers. That is the last to have landed, or else one
// that was pushed, or else the first to have been accepted and not stopped. A worker may be nil.
func Winners(workers []*Facts) map[Group]*Facts {
	winners := map[Group]*Facts{}
	for _, w := range workers {
		if w == nil || !w.InGroup() || w.lead() == noLead {
			continue
		}
		if best := winners[w.Spec.Group]; best == nil || w.beats(best) {
			winners[w.Spec.Group] = w
		}
	}
	return winners
}

// A lead says how far a rival's work has been taken.
type lead int

const (
	noLead lead = iota
	leadAccepted
	leadProposed
	leadLanded
)

func (w *Facts) lead() lead {
	switch {
	case w.State() == Landed || w.MergedByHand:
		return leadLanded
	case w.hasBranchOut():
		return leadProposed
	case w.Accepted() && w.StoppedAt.IsZero():
		return leadAccepted
	}
	return noLead
}

func (w *Facts) beats(other *Facts) bool {
	if w.lead() != other.lead() {
		return w.lead() > other.lead()
	}
	isLater := w.StateSince().At.After(other.StateSince().At)
	return isLater == (w.lead() == leadLanded)
}

// Predecessors returns the numbers of the workers that this one is after. Of a group that has a winner, that is only the
// winner. get returns nil for a worker that is missing.
func (r *Record) Predecessors(get func(number int) *Facts) []int {
	if len(r.Spec.After) < 2 {
		return slices.Clone(r.Spec.After)
	}
	all := make([]*Facts, len(r.Spec.After))
	for i, number := range r.Spec.After {
		all[i] = get(number)
	}
	winners := Winners(all)
	var numbers []int
	for i, w := range all {
		if w == nil || winners[w.Spec.Group] == nil || winners[w.Spec.Group] == w {
			numbers = append(numbers, r.Spec.After[i])
		}
	}
	return numbers
}
