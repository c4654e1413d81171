package worker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A Group is the workers that best-of started on one brief. They are each other's rivals. The zero value is no group.
type Group struct {
	Name  string `json:"name"`
	First int    `json:"first"` // the number of its first worker, since a name can be used again
}

// InGroup reports whether the worker was started by best-of.
func (r *Record) InGroup() bool { return r.Spec.Group.Name != "" }

// winnersAmong returns the winner of each group that has one among the workers. That is the last to have landed, or else one
// that was pushed, or else the first to have been accepted and not stopped. A worker may be nil.
func winnersAmong(workers []*Facts) map[Group]*Facts {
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
	winners := winnersAmong(all)
	var numbers []int
	for i, w := range all {
		if w == nil || winners[w.Spec.Group] == nil || winners[w.Spec.Group] == w {
			numbers = append(numbers, r.Spec.After[i])
		}
	}
	return numbers
}

// Peers are the workers that are judged together with one worker's work: its review, and its rivals. Work is published
// only if neither stands in its way.
type Peers struct {
	Pair
	Rivals []*Facts
}

// ErrRivalTaken means that the work lost to a rival's.
var ErrRivalTaken = errors.New("as another worker on the same brief was taken")

// CheckRivals keeps a best-of brief from being published twice, whatever the destinations.
func (p Peers) CheckRivals() error {
	for _, rival := range p.Rivals {
		what, undo := "", ""
		isChosen := rival.lead() == leadAccepted && rival.UndoneLanding == nil && !rival.Pruned() && !rival.PullWasClosed()
		switch {
		case rival.lead() == leadLanded || rival.Landing != nil:
			what, undo = "has landed", "undo that landing"
		case rival.HasPull(PullOpen):
			what, undo = "has a pull request", "close that pull request"
		case rival.lead() == leadProposed:
			what, undo = "was pushed", fmt.Sprintf(`give that work up with "wavedeck prune %s --discard --apply"`, rival.Name)
		case isChosen && !p.Work.Accepted():
			what, undo = "is accepted", fmt.Sprintf(`run "wavedeck stop %s"`, rival.Name)
		default:
			continue
		}
		return apperr.Errorf("worker %q cannot land, %w: %q %s", p.Work.Name, ErrRivalTaken, rival.Name, what).
			WithHint("to take this one instead, first %s", undo)
	}
	return nil
}

// CheckReview returns an error if the work needs a review, and none has approved the given tree.
func (p Peers) CheckReview(tree string) error {
	if !p.Work.Spec.Review || p.Approves(tree) {
		return nil
	}
	why, hint := p.whyUnapproved(tree)
	return apperr.Errorf("worker %q needs its review's approval, and %s", p.Work.Name, why).WithHint("%s", hint)
}

func (p Peers) whyUnapproved(tree string) (why, hint string) {
	w, review := p.Work, p.Review
	const startIt = `"wavedeck dispatch --ready" starts a review that is due`
	if review == nil {
		return "it has none", fmt.Sprintf(`"wavedeck dispatch --pane %s --review BRIEF" creates one`, w.Name)
	}
	notSeen := fmt.Sprintf("%q has not seen this work", review.Name)
	switch {
	case w.Closed():
		return notSeen, fmt.Sprintf(`"wavedeck resume %s" opens a round, which is reviewed when it is done`, w.Name)
	case review.Reviewing == nil:
		return fmt.Sprintf("%q has not started", review.Name), startIt
	case review.Reviewing.Tree != tree || p.IsForOldRound():
		return notSeen, startIt
	}
	return fmt.Sprintf("%q is %s", review.Name, review.State()), fmt.Sprintf(`see "wavedeck show %s"`, review.Name)
}
