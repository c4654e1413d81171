package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
)

// ErrUnchanged, returned to Update, ends it with no write and no error.
var ErrUnchanged = errors.New("unchanged")

// An Edit is a worker under its lock. Changes to its Record are published together when the edit ends.
type Edit struct{ *Worker }

// Update reads the worker under its lock, lets edit change it, publishes the record and returns the worker as edited.
func (r WorkerDir) Update(ctx context.Context, edit func(Edit) error) (*Worker, error) {
	lock, err := takeLock(ctx, r.Path("lock"), "the record of "+r.Name)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	w := r.Load()
	if w.LoadErr != nil {
		return w, w.LoadErr
	}
	wasSettled := w.inactive()
	if err := edit(Edit{w}); errors.Is(err, ErrUnchanged) {
		return w, nil
	} else if err != nil {
		return w, err
	}
	// The mark lets readers skip settled workers, so it goes before the worker reopens and comes after it settles.
	mark := r.Ledger.path("closed", r.base())
	if wasSettled && !w.inactive() {
		if err := os.Remove(mark); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return w, err
		}
		if err := syncPath(filepath.Dir(mark)); err != nil {
			return w, err
		}
	}
	w.UpdatedAt = time.Now()
	if err := publishJSON(r.recordPath(), &w.Record); err != nil {
		return w, err
	}
	if w.inactive() {
		// Only a hint, whose new time also wakes those who watch no settled worker's folder.
		_ = os.WriteFile(mark, nil, 0o600)
		_ = os.Chtimes(mark, w.UpdatedAt, w.UpdatedAt)
	}
	return w, nil
}

// Enqueue stores a message for the host to type, which reopens a closed worker.
func (e Edit) Enqueue(kind MessageKind, text string) (Message, error) {
	m := Message{ID: e.Messages + 1, Kind: kind, QueuedAt: time.Now()}
	if err := publish(e.messagePath(m.ID), []byte(text)); err != nil {
		return m, err
	}
	e.Messages, e.Queue, e.StoppedAt = m.ID, append(e.Queue, m), time.Time{}
	return m, nil
}

// BeginTyping makes a round of the oldest queued message, which is then never typed again.
func (e Edit) BeginTyping() error {
	m := e.Queue[0]
	link := e.Path(".brief.md")
	_ = os.Remove(link)
	if err := os.Link(e.messagePath(m.ID), link); err != nil {
		return err
	}
	if err := os.Rename(link, e.BriefFile()); err != nil {
		return err
	}
	e.Queue, e.Rounds = e.Queue[1:], append(e.Rounds, Round{Message: m, TypedAt: time.Now()})
	return nil
}

// Abandon makes a round, which never opens, of the oldest queued message.
func (e Edit) Abandon() {
	e.Rounds, e.Queue = append(e.Rounds, Round{Message: e.Queue[0], TypedAt: time.Now(), Unconfirmed: true}), e.Queue[1:]
}

// OpenByPerson opens a round for a prompt that a person submitted in the pane when the worker stood as in then. That
// it was a prompt shows only once the turn begins, so reports made since are already the new round's.
func (e Edit) OpenByPerson(then *Worker) error {
	e.Messages++
	e.Rounds = append(e.Rounds, Round{Message: Message{e.Messages, MessagePerson, then.SeenAt}, TypedAt: then.SeenAt, StartedAt: time.Now()})
	return e.open(slices.DeleteFunc(slices.Clone(e.Reports), func(now Report) bool {
		return slices.ContainsFunc(then.Reports, func(r Report) bool { return r.ID == now.ID })
	}))
}

// OpenRound gives the reports made so far to the round before, and the reports folder to the current one.
func (e Edit) OpenRound() error { return e.open(nil) }

func (e Edit) open(keep []Report) error {
	before := e.lastOpened()
	finals, err := e.archiveReports(before, e.Spec.Output, keep)
	if err != nil {
		return err
	}
	if before > 0 {
		e.Rounds[before-1].Finals = finals
	}
	e.Reports, e.Malformed = keep, nil
	e.Current().OpenedAt = time.Now()
	e.Conversation.Begun = true
	return nil
}

// CreateWorker adds a waiting worker with its brief queued, under a number never used before. The caller holds LockRepo.
func (l *Ledger) CreateWorker(number int, name string, spec Spec, brief string) (WorkerDir, error) {
	ref := WorkerDir{l, number, name}
	// The folder appears whole, by rename. What a killed dispatch left here was never a worker.
	stage := l.path("workers", ".new")
	if err := os.RemoveAll(stage); err != nil {
		return ref, err
	}
	if err := os.MkdirAll(filepath.Join(stage, filepath.Base(ref.ReportsDir())), 0o700); err != nil {
		return ref, err
	}
	now := time.Now()
	record := Record{Spec: spec, CreatedAt: now, UpdatedAt: now, Messages: 1, Queue: []Message{{1, MessageBrief, now}}}
	encoded, err := json.Marshal(&record)
	if err != nil {
		return ref, err
	}
	if err := fill(stage, map[string][]byte{filepath.Base(ref.messagePath(1)): []byte(brief), filepath.Base(ref.recordPath()): append(encoded, '\n')}); err != nil {
		return ref, err
	}
	if err := os.Rename(stage, ref.Path()); err != nil {
		return ref, err
	}
	err = syncPath(l.path("workers"))
	crashpoint.Hit("file")
	return ref, err
}
