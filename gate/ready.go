package gate

import (
	"slices"
	"strconv"

	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A Lookup reads a worker of the same ledger by number. It returns nil if there is none.
type Lookup func(number int) *ledger.Worker

// NewLookup returns a Lookup that tries the given workers before it reads the ledger. If the ledger cannot be listed,
// the Lookup returns a worker whose LoadErr says why. It is for one goroutine.
func NewLookup(l *ledger.Ledger, workers []*ledger.Worker) Lookup {
	known := make(map[int]*ledger.Worker, len(workers))
	for _, w := range workers {
		known[w.Number] = w
	}
	return func(number int) *ledger.Worker {
		if known[number] == nil && number != 0 {
			known[number] = load(l, number)
		}
		return known[number]
	}
}

func load(l *ledger.Ledger, number int) *ledger.Worker {
	dirs, err := l.WorkerDirs()
	if err != nil {
		dir := ledger.WorkerDir{Ledger: l, Number: number, Name: strconv.Itoa(number)}
		return &ledger.Worker{WorkerDir: dir, LoadErr: err}
	}
	for _, dir := range dirs {
		if dir.Number == number {
			return dir.Load()
		}
	}
	return nil
}

// WaitsFor returns the numbers of the workers that keep a waiting worker from starting. A review waits until the
// reviewed worker is verified. Any other worker waits until those in its "after" key are accepted.
func WaitsFor(w *ledger.Worker, get Lookup) []int {
	if reviewed := w.Spec.Subject; reviewed != 0 {
		if reviews.CanStart(get(reviewed)) {
			return nil
		}
		return []int{reviewed}
	}
	return slices.DeleteFunc(w.Predecessors(get), func(number int) bool {
		predecessor := get(number)
		return predecessor != nil && predecessor.Accepted()
	})
}

// Ready reports whether the worker is waiting and can start.
func Ready(w *ledger.Worker, get Lookup) bool {
	return w.State() == ledger.Waiting && len(WaitsFor(w, get)) == 0
}

// Startable lists the caller's waiting workers that can start.
func Startable(l *ledger.Ledger, caller *ledger.WorkerDir) ([]*ledger.Worker, error) {
	open, err := l.ListOpen()
	get := NewLookup(l, open)
	return slices.DeleteFunc(open, func(w *ledger.Worker) bool { return !w.ChildOf(caller) || !Ready(w, get) }), err
}
