package ledger

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// probeEvery bounds how late a killed host is noticed: a lock's release makes no event.
	probeEvery = 500 * time.Millisecond
	// pollEvery is how often a folder is read again if the system gives no events for it.
	pollEvery = 100 * time.Millisecond
	// rescanEvery is for file systems, such as NFS, that accept a watch but deliver no events.
	rescanEvery = 5 * time.Second
)

// A Watch reads workers, of any ledgers, and waits until one that it has read may have changed. Use it in a loop:
// read, decide, Wait. A worker that has not changed is the same pointer again. It is for one goroutine.
type Watch struct {
	workers map[string]*Worker // by folder
	lists   map[listKey][]WorkerDir
	dirs    map[string]bool      // the folders to watch, and whether each is watched
	polled  map[string]time.Time // the folders whose modification time is polled, with the last time seen
	events  *fsnotify.Watcher    // nil before the first Wait, or if the system gave none
	waited  bool
	scanned time.Time
	probed  time.Time

	// opensEntries is true with kqueue, which holds a descriptor for every entry of a watched folder. The folders that
	// have an entry for every worker in history are then not watched: their modification times are polled instead.
	opensEntries bool
}

type listKey struct {
	ledger string
	except string // see dirsExcept
}

// NewWatch returns a Watch, which takes nothing from the system until its first Wait.
func NewWatch() *Watch {
	return &Watch{
		workers: map[string]*Worker{},
		lists:   map[listKey][]WorkerDir{},
		dirs:    map[string]bool{},
		polled:  map[string]time.Time{},

		opensEntries: runtime.GOOS != "linux",
	}
}

// Close returns at once: the kernel takes milliseconds to release a watcher, and the caller has an answer to print.
func (w *Watch) Close() {
	if w.events != nil {
		go w.events.Close()
	}
}

// Refresh forgets all that was read, for a caller that knows of a change whose event may not have come yet.
func (w *Watch) Refresh() {
	clear(w.workers)
	clear(w.lists)
}

// Forget is Refresh for one worker.
func (w *Watch) Forget(r WorkerDir) { delete(w.workers, r.Path()) }

// Load reads a worker, unless it is known not to have changed.
func (w *Watch) Load(r WorkerDir) *Worker {
	if known := w.workers[r.Path()]; known != nil && !known.Restarting {
		return known
	}
	return w.keep(r.Load())
}

func (w *Watch) keep(worker *Worker) *Worker {
	r, dir := worker.WorkerDir, worker.Path()
	w.workers[dir] = worker
	// A worker that is being reopened loses its marker first, and only its own folder shows the new record.
	if worker.needsNoWatch() && (!w.waited || exists(r.closedMarker())) {
		w.followHistory(r.Ledger.path("closed"))
		w.unfollow(dir, r.ReportsDir())
	} else {
		w.follow(dir, r.ReportsDir())
	}
	return worker
}

// needsNoWatch reports whether only an Update can change the worker.
func (w *Worker) needsNoWatch() bool { return w.Inactive() && !w.HasHost && !w.Checking }

// List reads every worker, pruned ones too, by number.
func (w *Watch) List(l *Ledger) ([]*Worker, error) { return w.ListExcept(l, nil) }

// ListExcept is List without the workers whose folders have these names, which are sorted.
func (w *Watch) ListExcept(l *Ledger, folders []string) ([]*Worker, error) {
	dirs, err := w.dirsOf(l, "")
	if len(folders) > 0 {
		dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir WorkerDir) bool {
			_, isLeftOut := slices.BinarySearch(folders, dir.FolderName())
			return isLeftOut
		})
	}
	return w.loadAll(dirs), err
}

// ListOpen reads the workers that are not closed, by number.
func (w *Watch) ListOpen(l *Ledger) ([]*Worker, error) {
	workers, err := w.listActive(l)
	return slices.DeleteFunc(workers, (*Worker).Closed), err
}

// listActive leaves out the workers that have the closed marker. An inactive worker may lack it, but an active one never has it.
func (w *Watch) listActive(l *Ledger) ([]*Worker, error) {
	dirs, err := w.dirsOf(l, "closed")
	return w.loadAll(dirs), err
}

func (w *Watch) dirsOf(l *Ledger, except string) ([]WorkerDir, error) {
	key := listKey{l.Dir(), except}
	dirs, known := w.lists[key]
	if !known {
		var err error
		if dirs, err = l.dirsExcept(except); err != nil {
			return nil, err
		}
		w.lists[key] = dirs
		w.followHistory(l.path("workers"), l.path("closed"))
	}
	return dirs, nil
}

func (w *Watch) loadAll(dirs []WorkerDir) []*Worker {
	workers := make([]*Worker, len(dirs))
	var unread []int
	for i, dir := range dirs {
		if workers[i] = w.workers[dir.Path()]; workers[i] == nil {
			unread = append(unread, i)
		}
	}
	// A long history is read on every core.
	var reads sync.WaitGroup
	for batch := range slices.Chunk(unread, max(len(unread)/runtime.GOMAXPROCS(0)+1, 32)) {
		reads.Go(func() {
			for _, i := range batch {
				workers[i] = dirs[i].Load()
			}
		})
	}
	reads.Wait()
	for _, i := range unread {
		w.keep(workers[i])
	}
	return slices.DeleteFunc(workers, func(w *Worker) bool { return w.LoadErr != nil && w.isRemnant() })
}

func (w *Watch) follow(dirs ...string) {
	for _, dir := range dirs {
		if _, known := w.dirs[dir]; !known {
			w.dirs[dir] = false
		}
	}
}

// followHistory is follow for folders that grow with every worker ever created.
func (w *Watch) followHistory(dirs ...string) {
	if !w.opensEntries {
		w.follow(dirs...)
		return
	}
	for _, dir := range dirs {
		if _, known := w.polled[dir]; !known {
			w.polled[dir] = time.Time{}
		}
	}
}

func (w *Watch) unfollow(dirs ...string) {
	for _, dir := range dirs {
		if w.dirs[dir] {
			_ = w.events.Remove(dir)
		}
		delete(w.dirs, dir)
	}
}

// Wait returns when something that was read may have changed, at the latest after a few seconds, or with the
// context's error.
func (w *Watch) Wait(ctx context.Context) error {
	if !w.waited {
		w.start(ctx)
	}
	added, unwatched := w.addWatches()
	modified := w.pollTimes()
	if added || modified {
		return ctx.Err() // what changed before the watch was added made no event
	}
	period := probeEvery
	if len(unwatched)+len(w.polled) > 0 {
		period = pollEvery
	}
	tick := time.NewTicker(period)
	defer tick.Stop()
	var events <-chan fsnotify.Event
	var failures <-chan error
	if w.events != nil {
		events, failures = w.events.Events, w.events.Errors
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-failures: // the queue overflowed
			w.Refresh()
			return nil
		case event := <-events:
			if w.handleEvent(event.Name) {
				w.probe()
				return nil
			}
		case <-tick.C:
			for _, dir := range unwatched {
				w.invalidate(dir)
			}
			modified := w.pollTimes()
			locksChanged := w.probe()
			if modified || locksChanged || len(unwatched) > 0 {
				return nil
			}
		}
	}
}

// start asks the system for a watcher. If there is none to be had, the Watch polls, and says so under OnLongWait.
func (w *Watch) start(ctx context.Context) {
	w.waited = true
	w.scanned = time.Now()
	var err error
	if w.events, err = fsnotify.NewWatcher(); err == nil {
		return
	}
	if tell, ok := ctx.Value(longWaitKey{}).(func(string)); ok {
		tell(fmt.Sprintf("cannot watch the state folder (%v), so it is read every %v instead", err, pollEvery))
	}
}

// pollTimes forgets what was read from each polled folder that has been modified, and reports whether there was one.
func (w *Watch) pollTimes() (modified bool) {
	for dir, seen := range w.polled {
		if info, err := os.Stat(dir); err == nil && !info.ModTime().Equal(seen) {
			w.polled[dir] = info.ModTime()
			w.invalidate(dir)
			modified = true
		}
	}
	return modified
}

// addWatches returns whether it began a watch, and the folders for which it could not.
func (w *Watch) addWatches() (added bool, unwatched []string) {
	for dir, watched := range w.dirs {
		switch {
		case watched: // nothing to do
		case w.events != nil && w.events.Add(dir) == nil:
			w.dirs[dir] = true
			added = true
			w.invalidate(dir)
		default:
			unwatched = append(unwatched, dir)
		}
	}
	return added, unwatched
}

// handleEvent forgets what a change to path makes out of date, and reports whether the change matters.
func (w *Watch) handleEvent(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	switch kind := filepath.Base(dir); {
	case name[0] == '.':
		return false
	case kind == "closed":
		w.invalidateLists(dir)
		delete(w.workers, filepath.Join(filepath.Dir(dir), "workers", name))
	case kind == "drop" || kind == "workers" || name == "worker.json" || name == placementFile || name == "remote.json" || name == failureFile:
		w.invalidate(dir)
	default:
		return false
	}
	return true
}

// invalidate drops all that was read from one watched folder.
func (w *Watch) invalidate(dir string) {
	switch filepath.Base(dir) {
	case "drop":
		delete(w.workers, filepath.Dir(dir))
	case "workers":
		w.invalidateLists(dir)
	case "closed":
		w.invalidateLists(dir)
		for path, worker := range w.workers {
			if worker.needsNoWatch() && changedSince(filepath.Join(dir, worker.FolderName()), worker.UpdatedAt) {
				delete(w.workers, path)
			}
		}
	default:
		delete(w.workers, dir)
	}
}

func (w *Watch) invalidateLists(dir string) {
	delete(w.lists, listKey{filepath.Dir(dir), "closed"})
	delete(w.lists, listKey{filepath.Dir(dir), ""})
}

// probe forgets each worker whose host or verification has begun or ended. If a rescan is due, it forgets every worker
// that can change. It reports whether it forgot anything.
func (w *Watch) probe() (changed bool) {
	now := time.Now()
	if now.Sub(w.probed) < probeEvery/2 {
		return false
	}
	w.probed = now
	rescan := now.Sub(w.scanned) >= rescanEvery
	if rescan {
		w.scanned = now
		clear(w.lists)
	}
	for dir, worker := range w.workers {
		if worker.needsNoWatch() {
			continue
		}
		if rescan || worker.Restarting || worker.HasHost != worker.isHostedNow() || worker.Checking != worker.checking() || worker.linkChanged() {
			delete(w.workers, dir)
			changed = true
		}
	}
	return changed || rescan
}

func changedSince(marker string, updated time.Time) bool {
	info, err := os.Stat(marker)
	return err != nil || !info.ModTime().Equal(updated)
}
