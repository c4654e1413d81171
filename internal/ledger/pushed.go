package ledger

import (
	"context"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func (d WorkerDir) remotePath() string { return d.Path("remote.json") }

// SavePushed stores e.Pushed, or removes it if that is nil.
func (e Edit) SavePushed() error {
	if e.Pushed == nil {
		return os.RemoveAll(e.remotePath())
	}
	return publishJSON(e.remotePath(), e.Pushed)
}

// UpdatePushed changes the worker's Pushed, or an empty one, under the worker's lock. It writes the record too, which
// wakes those who watch the worker.
func (d WorkerDir) UpdatePushed(ctx context.Context, edit func(*worker.Pushed)) (*Worker, error) {
	save := func(e Edit) error {
		if e.Pushed == nil {
			e.Pushed = &worker.Pushed{}
		}
		edit(e.Pushed)
		return e.SavePushed()
	}
	if placement, _ := d.readPlacement(); placement == nil {
		return d.Update(ctx, save)
	}
	// The record does not change, so the worker's machine is not asked.
	lock, err := d.lockRecord(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	w := d.Load()
	if w.LoadErr != nil {
		return w, w.LoadErr
	}
	if w.Inactive() {
		defer d.writeClosedMarker(time.Now())
	}
	return w, save(Edit{w})
}

// LockLanding takes the lock for landing or pushing the worker's work, and for storing what is seen of its pull request.
func (d WorkerDir) LockLanding(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, d.Path("push.lock"), "the landing of "+d.Name)
}

// TryLanding is LockLanding without waiting. It may return ErrLocked.
func (d WorkerDir) TryLanding() (*Lock, error) { return tryLock(d.Path("push.lock")) }

// IsBeingLanded reports whether a process holds LockLanding.
func (d WorkerDir) IsBeingLanded() bool { return isLocked(d.Path("push.lock")) }

// LockPublishing takes the lock that marks the last step of a landing, which nothing can call back.
func (d WorkerDir) LockPublishing(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, d.Path("publish.lock"), "the landing of "+d.Name)
}

// IsBeingPublished reports whether a process holds LockPublishing, or the git of a killed one may be moving the base.
func (w *Worker) IsBeingPublished() bool {
	return isLocked(w.Path("publish.lock")) || w.Landing != nil && isLocked(w.Ledger.path("land.lock"))
}

// LockRivals takes the lock under which one worker of a group records its intent to publish.
func (l *Ledger) LockRivals(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, l.path("rivals.lock"), "the choice among rivals")
}

// LockFetch takes the lock for moving a remote-tracking branch.
func (l *Ledger) LockFetch(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, l.path("fetch.lock"), "fetching")
}

// TryFollow takes the lock of the one process that polls the forge for the repository. It may return ErrLocked.
func (l *Ledger) TryFollow() (*Lock, error) { return tryLock(l.path("follow.lock")) }
