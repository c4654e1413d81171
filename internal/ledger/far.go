package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const farFile = "far.json"

// readFar returns nil for a worker on this machine.
func (d WorkerDir) readFar() (*worker.Far, error) {
	data, err := os.ReadFile(d.Path(farFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	far := &worker.Far{}
	if err == nil {
		err = json.Unmarshal(data, far)
	}
	return far, err
}

// Place gives a waiting worker to another machine. The link process of that machine starts it.
func (d WorkerDir) Place(machine string, isPod bool) error {
	far := worker.Far{Machine: machine, Pod: isPod, PlacedAt: time.Now()}
	if err := publishJSON(d.Path(farFile), far); err != nil {
		return err
	}
	return d.linkFor(&far).Start()
}

// UpdateFar is for the link process, which must not call it twice at once for one worker.
func (d WorkerDir) UpdateFar(edit func(*worker.Far)) error {
	far, err := d.readFar()
	if far == nil || err != nil {
		return err
	}
	edit(far)
	if err := publishJSON(d.Path(farFile), far); err != nil {
		return err
	}
	if exists(d.closedMarker()) {
		d.writeClosedMarker(time.Now())
	}
	return nil
}

// MarkSent hands the record over to the worker's machine.
func (d WorkerDir) MarkSent(ctx context.Context) error {
	lock, err := d.lockRecord(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return d.UpdateFar(func(far *worker.Far) { far.Sent = true })
}

// observeLink fills in what the worker's link last said. It starts a link that is needed and is not running.
func (w *Worker) observeLink() {
	if !w.NeedsLink() {
		return
	}
	w.LinkStatus = w.Link().observe(w.AwaitsLaunch())
	isIdle := w.LinkStatus.NoPod && !w.AwaitsLaunch()
	w.LinkStatus.Problem = cmp.Or(w.LinkStatus.Problem, w.Far.AddressProblem)
	silence := time.Since(slices.MaxFunc([]time.Time{w.LinkStatus.HeardAt, w.LinkStatus.StartedAt, w.Far.PlacedAt}, time.Time.Compare))
	w.Unreachable = !isIdle && (w.LinkStatus.Problem != "" || silence > unreachableAfter)
}

// linkChanged reports whether reading the worker again would give other news of its link.
func (w *Worker) linkChanged() bool {
	if !w.NeedsLink() {
		return false
	}
	now := *w
	now.observeLink()
	return now.Unreachable != w.Unreachable || now.LinkStatus.Pending != w.LinkStatus.Pending
}

// Link returns the link to a far worker's machine.
func (w *Worker) Link() Link { return w.linkFor(w.Far) }

func (d WorkerDir) linkFor(far *worker.Far) Link {
	k := Link{Ledger: d.Ledger, Machine: far.Machine}
	if far.Pod {
		k.PodOf = d.base()
	}
	return k
}

// Target addresses calls about a far worker.
func (w *Worker) Target() link.Target {
	target := w.Link().Target()
	target.Worker = w.base()
	return target
}

// WorktreeOnMachine is the path of the worktree as the worker sees it. It is "" until a far machine has said.
func (w *Worker) WorktreeOnMachine() string {
	if w.Far != nil {
		return w.Far.Worktree
	}
	return w.Worktree()
}

// PathOnMachine is Path as the worker and its checks see it.
func (w *Worker) PathOnMachine(parts ...string) string {
	if w.Far != nil {
		return path.Join(append([]string{w.Far.Folder}, parts...)...)
	}
	return w.Path(parts...)
}

// LockLook takes the lock for reading a far worktree, so that an older reading never replaces a newer one.
func (d WorkerDir) LockLook(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, d.Path("look.lock"), "the worktree of "+d.Name)
}

// SaveLook stores what was last read of a far worktree.
func (d WorkerDir) SaveLook(look []byte) error { return replaceFile(d.Path("look.json"), look) }

// LastLook returns what SaveLook stored.
func (d WorkerDir) LastLook() ([]byte, error) { return os.ReadFile(d.Path("look.json")) }
