package ledger

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// UpdateElsewhere is Update for a worker whose record is on another machine. This package calls no machine, so the
// program sets it as it starts. It is called under the local lock of the record.
var UpdateElsewhere func(context.Context, *Worker, func(Edit) error) (*Worker, error)

// An Offer is a changed record on its way to the worker's machine.
type Offer struct {
	Version string         `json:"version"` // that it was made on; "" if the machine has no record of the worker
	Record  worker.Record  `json:"record"`
	Texts   map[int]string `json:"texts,omitempty"` // of the queued messages, by their IDs
	// Reports are the current round's, for a machine that has no record. Its next copy would remove them otherwise.
	Reports []CopiedFile `json:"reports,omitempty"`
}

// KeepOffer stores the edited record under the id, for when a copy shows that its machine has taken it.
func (w *Worker) KeepOffer(id string) (Offer, error) {
	w.LastEdit, w.UpdatedAt = id, time.Now()
	offer, err := w.AsOffer()
	if err == nil {
		err = os.MkdirAll(w.Path(editsFolder), 0o700)
	}
	if err != nil {
		return offer, err
	}
	return offer, publishJSON(w.editPath(id), &w.Record)
}

// AsOffer returns the worker's record as an edit.
func (w *Worker) AsOffer() (Offer, error) {
	edit := Offer{Version: w.Placement.Version, Record: w.Record, Texts: map[int]string{}}
	if edit.Version == "" {
		edit.Reports = w.copyReports(w.LastOpened())
	}
	for _, message := range w.Queue {
		text, err := w.Text(message)
		if err != nil {
			return edit, err
		}
		edit.Texts[message.ID] = text
	}
	return edit, nil
}

// editsFolder keeps each offered edit until a copy shows that it, or a later one, was taken.
const editsFolder = "edits"

func (d WorkerDir) editPath(id string) string { return d.Path(editsFolder, filepath.Base(id)+".json") }

// TakeEdit is the other machine's side of an edit. It does nothing unless the worker is at the edit's version. It calls
// wake before it writes, as any sender does.
func (d WorkerDir) TakeEdit(ctx context.Context, edit Offer, wake func()) error {
	if edit.Version == "" {
		return d.adopt(edit)
	}
	_, err := d.Update(ctx, func(e Edit) error {
		if e.version() != edit.Version {
			return ErrUnchanged
		}
		wake()
		e.Record = edit.Record
		for id, text := range edit.Texts {
			if err := publish(d.messagePath(id), []byte(text)); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// adopt creates a worker that was dispatched on another machine, unless it is here already.
func (d WorkerDir) adopt(edit Offer) error {
	return d.Ledger.WithRepoLock(context.Background(), func() error {
		if exists(d.Path()) {
			return nil
		}
		return d.create(&edit.Record, edit.Texts, edit.Reports)
	})
}

// Forget removes the folder of a worker that was dispatched on another machine, and has been pruned there.
func (d WorkerDir) Forget() error {
	hidden := d.Ledger.path("workers", "."+d.FolderName())
	_ = os.Rename(d.Path(), hidden) // an earlier call may have done that
	_ = os.Remove(d.closedMarker())
	return os.RemoveAll(hidden)
}

// RetryID returns an id for a call that must not be carried out twice. The same purpose gives the same id until
// settle is called. Call that once the call's outcome is known.
func (d WorkerDir) RetryID(purpose string) (id string, settle func(), err error) {
	file := d.Path("retry-" + worker.DigestOf(purpose))
	stored, _ := os.ReadFile(file)
	if id = string(stored); id == "" {
		id = strings.ToLower(rand.Text())
		err = publish(file, []byte(id))
	}
	return id, func() { _ = os.Remove(file) }, err
}
