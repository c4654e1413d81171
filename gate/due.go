package gate

import (
	"slices"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/ledger"
)

// A Lookup reads a worker of the same ledger by number. It returns nil if there is none.
type Lookup func(number int) *ledger.Worker

// Among returns a Lookup that tries the given workers before it reads the ledger.
func Among(l *ledger.Ledger, workers []*ledger.Worker) Lookup {
	known := make(map[int]*ledger.Worker, len(workers))
	for _, w := range workers {
		known[w.Number] = w
	}
	return func(number int) *ledger.Worker {
		if known[number] == nil {
			known[number], _ = l.Get(number)
		}
		return known[number]
	}
}

// WaitsFor returns the numbers of the workers that hold a waiting one back: predecessors that are not accepted, or a
// review's subject that is not verified. A done that is only claimed holds it back like any other state.
func WaitsFor(w *ledger.Worker, get Lookup) []int {
	if n := w.Spec.Subject; n != 0 {
		if subject := get(n); subject == nil || !reviewable(subject) {
			return []int{n}
		}
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.Spec.After), func(n int) bool {
		before := get(n)
		return before != nil && before.Accepted()
	})
}

func reviewable(subject *ledger.Worker) bool { return subject.State() == ledger.Verified }

// Ready reports whether a waiting worker can start.
func Ready(w *ledger.Worker, get Lookup) bool {
	return w.State() == ledger.Waiting && len(WaitsFor(w, get)) == 0
}

// Superseded reports whether a paired review has answered on a round that its subject has since left. Its report
// then says nothing about the work as it stands.
func Superseded(review *ledger.Worker, get Lookup) bool {
	if review.Spec.Subject == 0 || review.Final() == nil || review.Closed() {
		return false
	}
	subject := get(review.Spec.Subject)
	return subject != nil && subject.RoundNumber() > review.SubjectRound
}

// Outdated reports whether a paired review must look again, at its subject's newly verified snapshot.
func Outdated(review *ledger.Worker, get Lookup) bool {
	if review.Reviewing == nil || review.Final() == nil || review.Pruned() {
		return false
	}
	subject := get(review.Spec.Subject)
	if subject == nil || !reviewable(subject) {
		return false
	}
	// A subject that was sent back and changed nothing is looked at again too: it may have had its reasons.
	return subject.Verdict().Tree != review.Reviewing.Tree || Superseded(review, get) && review.Final().Status != ledger.StatusDone
}

// Objects reports whether a paired review has said no to its subject as that stands, and the subject can be sent back.
func Objects(review *ledger.Worker, get Lookup) bool {
	if review.Reviewing == nil || review.State() != ledger.Failed || Superseded(review, get) || Outdated(review, get) {
		return false
	}
	subject := get(review.Spec.Subject)
	return subject != nil && MayRework(subject)
}

// ReviewOf reads a worker's paired review, or returns nil.
func ReviewOf(w *ledger.Worker) *ledger.Worker {
	if !w.Spec.Review {
		return nil
	}
	review, err := w.Ledger.Find(briefs.ReviewName(w.Name))
	if err != nil || review.Spec.Subject != w.Number {
		return nil
	}
	return review
}

// Lands reports whether the worker's kind of work ends on a branch.
func Lands(w *ledger.Worker) bool { return !briefs.Kind(w.Spec.Kind).ReadOnly() }

// Startable lists the caller's waiting workers that can start now.
func Startable(l *ledger.Ledger, caller *ledger.Ref) ([]*ledger.Worker, error) {
	open, err := l.ListOpen()
	get := Among(l, open)
	return slices.DeleteFunc(open, func(w *ledger.Worker) bool { return !w.ChildOf(caller) || !Ready(w, get) }), err
}
