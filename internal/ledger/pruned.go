package ledger

import (
	"os"
	"slices"
)

// writePrunedMarker ignores errors, because the marker only saves readers time. A worker is pruned for good, so the
// marker is never removed.
func (d WorkerDir) writePrunedMarker() {
	_ = os.MkdirAll(d.Ledger.path("pruned"), 0o700)
	_ = os.WriteFile(d.Ledger.path("pruned", d.base()), nil, 0o600)
}

// SavedDir is where prune puts the ignored files that were written in the worktree.
func (d WorkerDir) SavedDir() string { return d.Path("ignored") }

// ListUnpruned reads the workers that are not pruned, at a cost that hardly grows with those that are.
func (l *Ledger) ListUnpruned() ([]*Worker, error) { return NewWatch().ListUnpruned(l) }

// ListUnpruned is the Ledger's method of that name, for workers that are watched.
func (w *Watch) ListUnpruned(l *Ledger) ([]*Worker, error) {
	marked, err := readNames(l.path("pruned"))
	if err != nil {
		return nil, err
	}
	workers, err := w.ListExcept(l, marked)
	return slices.DeleteFunc(workers, (*Worker).Pruned), err
}
