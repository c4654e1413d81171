package ledger

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

const placementFile = "far.json"

// readPlacement returns nil for a worker on this machine.
func (d WorkerDir) readPlacement() (*worker.Placement, error) {
	return readIfExists[worker.Placement](d.Path(placementFile))
}

// Place gives a waiting worker to another machine, and returns the link that is to start it.
func (d WorkerDir) Place(machine string, isPod bool) (Link, error) {
	placement := worker.Placement{Machine: machine, Pod: isPod, PlacedAt: time.Now()}
	k := d.linkFor(&placement)
	if err := os.MkdirAll(k.Path(), 0o700); err != nil { // first, so that UsesMachines holds after a kill
		return k, err
	}
	return k, publishJSON(d.Path(placementFile), placement)
}

// UpdatePlacement is for the link process, which must not call it twice at once for one worker.
func (d WorkerDir) UpdatePlacement(edit func(*worker.Placement)) error {
	placement, err := d.readPlacement()
	if placement == nil || err != nil {
		return err
	}
	edit(placement)
	if err := publishJSON(d.Path(placementFile), placement); err != nil {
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
	return d.UpdatePlacement(func(placement *worker.Placement) { placement.Sent = true })
}

// observeLink fills in what the worker's link last said.
func (w *Worker) observeLink() {
	if !w.NeedsLink() {
		return
	}
	w.LinkStatus = w.Link().Status()
	isIdle := w.LinkStatus.NoPod && !w.AwaitsLaunch()
	w.LinkStatus.Problem = cmp.Or(w.LinkStatus.Problem, w.Placement.AddressProblem)
	silence := time.Since(slices.MaxFunc([]time.Time{w.LinkStatus.HeardAt, w.LinkStatus.StartedAt, w.Placement.PlacedAt}, time.Time.Compare))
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

// Link returns the link to the other machine that the worker is on.
func (w *Worker) Link() Link { return w.linkFor(w.Placement) }

func (d WorkerDir) linkFor(placement *worker.Placement) Link {
	k := Link{Ledger: d.Ledger, Machine: placement.Machine}
	if placement.Pod {
		k.PodOf = d.FolderName()
	}
	return k
}

// WorktreeOnMachine is the path of the worktree as the worker sees it. It is "" until its machine has said.
func (w *Worker) WorktreeOnMachine() string {
	if w.Placement != nil {
		return w.Placement.Worktree
	}
	return w.Worktree()
}

// PathOnMachine is Path as the worker and its checks see it.
func (w *Worker) PathOnMachine(parts ...string) string {
	if w.Placement != nil {
		return path.Join(append([]string{w.Placement.Folder}, parts...)...)
	}
	return w.Path(parts...)
}

// LockTreeState takes the lock for reading a worktree on another machine, so that an older reading never replaces a newer one.
func (d WorkerDir) LockTreeState(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, d.Path("look.lock"), "the worktree of "+d.Name)
}

// SaveTreeState stores what was last read of a worktree on another machine.
func (d WorkerDir) SaveTreeState(look []byte) error { return replaceFile(d.Path("look.json"), look) }

// LastTreeState returns what SaveTreeState stored.
func (d WorkerDir) LastTreeState() ([]byte, error) { return os.ReadFile(d.Path("look.json")) }
