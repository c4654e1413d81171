package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// The index finds a pruned worker by its goal or its source, so that nothing has to read them all. Each entry is an empty
// file named KEY.NUMBER. It is written before the record says that the worker is pruned.

// SourceKey is the key of the workers whose briefs came from a file or an issue.
func SourceKey(source string) string { return worker.DigestOf("source " + source) }

func (d WorkerDir) addToIndex(spec worker.Spec) error {
	folder := d.Ledger.path("index")
	err := os.MkdirAll(folder, 0o700)
	for _, key := range []string{spec.Digest, SourceKey(spec.Source)} {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, fmt.Sprint(key, ".", d.Number)), nil, 0o600))
	}
	return errors.Join(err, syncPath(folder))
}

// ListPruned reads the pruned workers that have one of the keys: a GoalKey or a SourceKey.
func (l *Ledger) ListPruned(keys ...string) (workers []*Worker, err error) {
	entries, err := readNames(l.path("index"))
	var numbers []int
	for _, key := range keys {
		i, _ := slices.BinarySearch(entries, key+".")
		for ; i < len(entries) && strings.HasPrefix(entries[i], key+"."); i++ {
			number, _ := strconv.Atoi(entries[i][len(key)+1:])
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		if w := l.GetOrNil(number); w != nil && w.Pruned() {
			workers = append(workers, w)
		}
	}
	return workers, err
}

// ListSince reads the workers that are not pruned, and those that were pruned at the given time or later.
func (l *Ledger) ListSince(since time.Time) ([]*Worker, error) {
	marked, err := readNames(l.path("pruned"))
	if err != nil {
		return nil, err
	}
	return NewWatch().ListExcept(l, slices.DeleteFunc(marked, func(name string) bool {
		info, err := os.Stat(l.path("pruned", name))
		return err != nil || !info.ModTime().Before(since)
	}))
}

// writePrunedMarker ignores errors, because the marker only saves readers time. A worker is pruned for good, so the
// marker is never removed.
func (d WorkerDir) writePrunedMarker() {
	_ = os.MkdirAll(d.Ledger.path("pruned"), 0o700)
	_ = os.WriteFile(d.Ledger.path("pruned", d.FolderName()), nil, 0o600)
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
