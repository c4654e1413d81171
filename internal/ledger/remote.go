package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func (d WorkerDir) remotePath() string { return d.Path("remote.json") }

// readRemote returns nil for a worker that has no such facts.
func (d WorkerDir) readRemote() (*worker.Remote, error) {
	data, err := os.ReadFile(d.remotePath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var r worker.Remote
	return &r, json.Unmarshal(data, &r)
}

// SaveRemote stores e.Remote, or removes it if that is nil.
func (e Edit) SaveRemote() error {
	if e.Remote == nil {
		return os.RemoveAll(e.remotePath())
	}
	return publishJSON(e.remotePath(), e.Remote)
}

// UpdateRemote changes the worker's Remote, or an empty one, under the worker's lock. It writes the record too, which
// wakes those who watch the worker.
func (d WorkerDir) UpdateRemote(ctx context.Context, edit func(*worker.Remote)) (*Worker, error) {
	save := func(e Edit) error {
		if e.Remote == nil {
			e.Remote = &worker.Remote{}
		}
		edit(e.Remote)
		return e.SaveRemote()
	}
	if far, _ := d.readFar(); far == nil {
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

// LockPush takes the lock for pushing the worker's work, and for storing what is seen of its pull request.
func (d WorkerDir) LockPush(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, d.Path("push.lock"), "the push of "+d.Name)
}

// TryPush is LockPush without waiting. It may return ErrLocked.
func (d WorkerDir) TryPush() (*Lock, error) { return tryLock(d.Path("push.lock")) }

// LockFetch takes the lock for moving a remote-tracking branch.
func (l *Ledger) LockFetch(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, l.path("fetch.lock"), "fetching")
}

// TryFollow takes the lock of the one process that polls GitHub for the repository. It may return ErrLocked.
func (l *Ledger) TryFollow() (*Lock, error) { return tryLock(l.path("follow.lock")) }
