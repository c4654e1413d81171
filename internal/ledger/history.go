package ledger

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"
)

// A folderCache keeps what was read from folders that grow with history, until one of them is modified.
type folderCache[T any] struct {
	mu       sync.Mutex
	modified []time.Time // nil if items is not to be trusted
	items    []T
}

// get returns a slice that the caller must not change.
func (c *folderCache[T]) get(read func() ([]T, error), folders ...string) ([]T, error) {
	const timeStep = 2 * time.Second // within it, a second change may leave a folder's time as it is
	c.mu.Lock()
	defer c.mu.Unlock()
	modified, isSettled := make([]time.Time, len(folders)), true
	for i, folder := range folders {
		if info, err := os.Stat(folder); err == nil {
			modified[i] = info.ModTime()
		}
		isSettled = isSettled && time.Since(modified[i]) > timeStep
	}
	if slices.EqualFunc(modified, c.modified, time.Time.Equal) {
		return c.items, nil
	}
	items, err := read()
	c.items, c.modified = items, nil
	if err == nil && isSettled {
		c.modified = modified
	}
	return items, err
}

// ListPrunedBefore reads the workers that were pruned before a time, and have not changed since. It leaves out the worker
// with the highest number, from which the next one is counted.
func (l *Ledger) ListPrunedBefore(t time.Time) (workers []*Worker, err error) {
	dirs, err := l.WorkerDirs()
	for _, dir := range dirs[:max(len(dirs)-1, 0)] {
		if info, err := os.Stat(l.path("pruned", dir.FolderName())); err == nil && info.ModTime().Before(t) {
			workers = append(workers, dir.Load())
		}
	}
	return workers, err
}

// Forget deletes all that the ledger has of a worker from ListPrunedBefore. remove deletes a folder.
func (w *Worker) Forget(ctx context.Context, remove func(string) error) error {
	return w.Ledger.WithRepoLock(ctx, func() error {
		trash := w.Ledger.path("forgotten") // so that a kill leaves no half of a worker
		if err := remove(trash); err != nil {
			return err
		}
		if err := os.Rename(w.Path(), trash); err != nil && exists(w.Path()) {
			return err
		}
		for _, file := range append(w.indexEntries(w.Spec), w.closedMarker(), w.Ledger.path("pruned", w.FolderName())) {
			_ = os.Remove(file) // it means nothing without the folder
		}
		return remove(trash)
	})
}
