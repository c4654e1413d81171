package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
)

// The values of the key machine that name no machine of the settings.
const (
	LocalMachine = "local"
	AnyMachine   = "any"
)

// Far says where a worker on another machine is, and what was last heard of it. Once it is stored, only the link
// process changes it.
type Far struct {
	Machine  string    `json:"machine"`
	Pod      bool      `json:"pod,omitempty"` // the machine is a cluster, in which the worker has a pod and a link of its own
	PlacedAt time.Time `json:"placed_at"`

	// Sent is set before the machine gets the record. From then on, every change to the record is made over there.
	Sent bool `json:"sent,omitempty"`
	// Removed means that the worker is pruned, and that nothing of it is left on the machine.
	Removed bool `json:"removed,omitempty"`

	// Address is where the settings said the machine was, when the worker was last found there.
	Address string `json:"address,omitempty"`
	// AddressProblem says so if the settings now give another address, at which the worker is not.
	AddressProblem string `json:"address_problem,omitempty"`

	Known
	Sighting
	Lost string `json:"lost,omitempty"` // why it has no host, if the machine could not record that
}

// A Sighting is what a machine says of a worker, besides its record and its reports.
type Sighting struct {
	Version  string `json:"version,omitempty"` // an edit is taken only if it was made on this version
	Hosted   bool   `json:"hosted,omitempty"`
	Folder   string `json:"folder,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	// The tokens of its conversation and of all its conversations, as package agents writes them.
	Usage      json.RawMessage `json:"usage,omitempty"`
	TotalUsage json.RawMessage `json:"total_usage,omitempty"`
}

const farFile = "far.json"

// readFar returns nil for a worker on this machine.
func (d WorkerDir) readFar() (*Far, error) {
	data, err := os.ReadFile(d.Path(farFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	far := &Far{}
	if err == nil {
		err = json.Unmarshal(data, far)
	}
	return far, err
}

// Place gives a waiting worker to another machine. The link process of that machine starts it.
func (d WorkerDir) Place(machine string, isPod bool) error {
	far := Far{Machine: machine, Pod: isPod, PlacedAt: time.Now()}
	if err := publishJSON(d.Path(farFile), far); err != nil {
		return err
	}
	return d.linkFor(&far).Start()
}

// UpdateFar is for the link process, which must not call it twice at once for one worker.
func (d WorkerDir) UpdateFar(edit func(*Far)) error {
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
	return d.UpdateFar(func(far *Far) { far.Sent = true })
}

// IsFar reports whether the worker's record and worktree are on another machine now.
func (w *Worker) IsFar() bool { return w.Far != nil && w.Far.Sent && !w.Far.Removed }

// AwaitsLaunch reports whether the worker has been given to another machine, which has yet to start it.
func (w *Worker) AwaitsLaunch() bool { return w.Far != nil && w.Launch == nil && !w.Closed() }

// NeedsLink reports whether the worker can change on another machine.
func (w *Worker) NeedsLink() bool {
	return w.Far != nil && !w.Far.Removed && (w.Far.Hosted || !w.Closed())
}

// observeLink fills in what the worker's link last said. It starts a link that is needed and is not running.
func (w *Worker) observeLink() {
	if !w.NeedsLink() {
		return
	}
	w.LinkStatus = w.Link().observe(w.AwaitsLaunch())
	isIdle := w.LinkStatus.NoPod && !w.AwaitsLaunch()
	w.LinkStatus.Problem = cmp.Or(w.LinkStatus.Problem, w.Far.AddressProblem)
	silence := time.Since(latest(w.LinkStatus.HeardAt, w.LinkStatus.StartedAt, w.Far.PlacedAt))
	w.Unreachable = !isIdle && (w.LinkStatus.Problem != "" || silence > unreachableAfter)
}

// LinkErr returns link.ErrUnreachable, with its cause, if the worker is unreachable.
func (w *Worker) LinkErr() error {
	if !w.Unreachable {
		return nil
	}
	return link.Unreachable(w.Far.Machine, cmp.Or(w.LinkStatus.Problem, "it has not been heard from"))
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

func (d WorkerDir) linkFor(far *Far) Link {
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

// MachineName is the machine that the worker is on, or else the one that its brief asks for.
func (w *Worker) MachineName() string {
	switch {
	case w.Far != nil:
		return w.Far.Machine
	case w.Spec.IsLocal() || w.Launch != nil:
		return LocalMachine
	}
	return w.Spec.Machine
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
