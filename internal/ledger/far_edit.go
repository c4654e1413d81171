package ledger

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A far worker's record is changed only on its machine, under the lock that its host takes too. So the round protocol
// never crosses a network. A local edit is made on a fresh copy, and the machine takes it only if the worker is still as
// that copy showed it. Otherwise the edit is made again. No lock on the machine ever waits for the network.

// The calls that the link process answers itself. Both leave the local copy up to date.
const (
	// SyncCall reads the worker from its machine.
	SyncCall link.Method[link.Nothing, link.Nothing] = "sync"
	// EditCall offers an edit to the machine. The record's LastEdit then says whether it was taken.
	EditCall link.Method[FarEdit, link.Nothing] = "edit"
)

// A FarEdit is a changed record on its way to the worker's machine.
type FarEdit struct {
	Version string         `json:"version"` // that it was made on; "" if the machine has no record of the worker
	Record  worker.Record  `json:"record"`
	Texts   map[int]string `json:"texts,omitempty"` // of the queued messages, by their IDs
	// Reports are the current round's, for a machine that has no record. Its next copy would remove them otherwise.
	Reports []CopiedFile `json:"reports,omitempty"`
}

// Sync brings a far worker up to date, and returns it.
func (w *Worker) Sync(ctx context.Context) (*Worker, error) {
	if _, err := SyncCall.Call(ctx, w.Target(), link.Nothing{}); err != nil {
		return w, err
	}
	w.Ledger.observedLinks.Clear()
	now := w.Load()
	return now, now.LoadErr
}

// maxFarEdits bounds how often an edit is made again. A host changes the record only a few times in a turn.
const maxFarEdits = 50

// updateFar is Update for a far worker. The caller holds the local lock of the record.
func (w *Worker) updateFar(ctx context.Context, edit func(Edit) error) (*Worker, error) {
	id := rand.Text()
	w, err := w.Sync(ctx)
	for range maxFarEdits {
		if err != nil || w.LastEdit == id {
			return w, err
		}
		if err := edit(Edit{w}); errors.Is(err, ErrUnchanged) {
			return w, nil
		} else if err != nil {
			return w, err
		}
		w.LastEdit, w.UpdatedAt = id, time.Now()
		w, err = w.offerEdit(ctx)
	}
	return w, fmt.Errorf("worker %q keeps changing on machine %q", w.Name, w.Far.Machine)
}

// offerEdit sends the worker's record to its machine, and returns the worker as it then is.
func (w *Worker) offerEdit(ctx context.Context) (*Worker, error) {
	request, err := w.AsFarEdit()
	if err == nil {
		err = os.MkdirAll(w.Path(editsFolder), 0o700)
	}
	if err == nil {
		err = publishJSON(w.editPath(w.LastEdit), &w.Record)
	}
	if err != nil {
		return w, err
	}
	_, err = EditCall.Call(ctx, w.Target(), request)
	if errors.Is(err, link.ErrUnreachable) {
		return w.Load().Sync(ctx) // only the reply may have been lost
	}
	now := w.Load()
	return now, errors.Join(err, now.LoadErr)
}

// AsFarEdit returns the worker's record as an edit.
func (w *Worker) AsFarEdit() (FarEdit, error) {
	edit := FarEdit{Version: w.Far.Version, Record: w.Record, Texts: map[int]string{}}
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

// offeredEdit returns the record that was offered under the id, or nil.
func (d WorkerDir) offeredEdit(id string) *worker.Record {
	var offered worker.Record
	data, err := os.ReadFile(d.editPath(id))
	if err != nil || json.Unmarshal(data, &offered) != nil {
		return nil
	}
	return &offered
}

// TakeEdit is the far machine's side of an edit. It does nothing unless the worker is at the edit's version. It calls
// wake before it writes, as any sender does.
func (d WorkerDir) TakeEdit(ctx context.Context, edit FarEdit, wake func()) error {
	if edit.Version == "" {
		return d.adopt(edit)
	}
	_, err := d.Update(ctx, func(e Edit) error {
		if e.version() != edit.Version {
			return ErrUnchanged
		}
		wake()
		e.Record = edit.Record
		return d.writeTexts(edit)
	})
	return err
}

func (d WorkerDir) writeTexts(edit FarEdit) error {
	for id, text := range edit.Texts {
		if err := publish(d.messagePath(id), []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// adopt creates a worker that was dispatched on another machine, unless it is here already.
func (d WorkerDir) adopt(edit FarEdit) error {
	return d.Ledger.WithRepoLock(context.Background(), func() error {
		if exists(d.Path()) {
			return nil
		}
		return d.create(&edit.Record, edit.Texts, edit.Reports)
	})
}

// Forget removes the folder of a worker that was dispatched on another machine, and has been pruned there.
func (d WorkerDir) Forget() error {
	hidden := d.Ledger.path("workers", "."+d.base())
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
