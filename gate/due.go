package gate

import (
	"slices"

	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A Lookup reads a worker of the same ledger by number. It returns nil if there is none.
type Lookup func(number int) *ledger.Worker

// NewLookup returns a Lookup that tries the given workers before it reads the ledger.
func NewLookup(l *ledger.Ledger, workers []*ledger.Worker) Lookup {
	known := make(map[int]*ledger.Worker, len(workers))
	for _, w := range workers {
		known[w.Number] = w
	}
	return func(number int) *ledger.Worker {
		if known[number] == nil && number != 0 {
			known[number], _ = l.Get(number)
		}
		return known[number]
	}
}

// WaitsFor returns the numbers of the workers that hold a waiting one back: predecessors that are not accepted, or a
// review's subject that is not verified. A done that is only claimed holds it back like any other state.
func WaitsFor(w *ledger.Worker, get Lookup) []int {
	if n := w.Spec.Subject; n != 0 {
		if !reviews.CanStart(get(n)) {
			return []int{n}
		}
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.Spec.After), func(n int) bool {
		before := get(n)
		return before != nil && before.Accepted()
	})
}

// Ready reports whether a waiting worker can start.
func Ready(w *ledger.Worker, get Lookup) bool {
	return w.State() == ledger.Waiting && len(WaitsFor(w, get)) == 0
}

// ProducesCommit reports whether the worker's kind of work ends on a branch.
func ProducesCommit(w *ledger.Worker) bool { return !w.Spec.Kind.ReadOnly() }

// Startable lists the caller's waiting workers that can start now.
func Startable(l *ledger.Ledger, caller *ledger.WorkerDir) ([]*ledger.Worker, error) {
	open, err := l.ListOpen()
	get := NewLookup(l, open)
	return slices.DeleteFunc(open, func(w *ledger.Worker) bool { return !w.ChildOf(caller) || !Ready(w, get) }), err
}
