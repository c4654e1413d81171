package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// ErrUnchanged, returned to Update, ends it with no write and no error.
var ErrUnchanged = errors.New("unchanged")

// An Edit is a worker under its lock. Changes to its Record are published together when the edit ends.
type Edit struct{ *Worker }

// Update reads the worker under its lock, lets edit change it, and publishes the record. It returns the worker as
// edited. Once it returns, the change survives a power cut. If the worker is on another machine, edit may be called more
// than once.
func (d WorkerDir) Update(ctx context.Context, edit func(Edit) error) (*Worker, error) {
	return d.update(ctx, edit, publish)
}

// UpdateObserved is Update for facts about running processes, which a power cut ends anyway. It waits less for the
// disk: a power cut may undo the change, but leaves the record whole.
func (d WorkerDir) UpdateObserved(ctx context.Context, edit func(Edit) error) (*Worker, error) {
	return d.update(ctx, edit, replaceFile)
}

func (d WorkerDir) lockRecord(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, d.Path("lock"), "the record of "+d.Name)
}

func (d WorkerDir) update(ctx context.Context, edit func(Edit) error, write func(string, []byte) error) (*Worker, error) {
	lock, err := d.lockRecord(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	w := d.Load()
	switch {
	case w.LoadErr != nil:
		return w, w.LoadErr
	case w.IsElsewhere():
		return UpdateElsewhere(ctx, w, edit)
	}
	return w, w.rewrite(write, func() error {
		err := edit(Edit{w})
		if err == nil {
			w.UpdatedAt = time.Now()
		}
		return err
	})
}

// rewrite lets change alter the worker, and writes the result.
func (w *Worker) rewrite(write func(string, []byte) error, change func() error) error {
	wasInactive, wasPruned := w.Inactive(), w.Pruned()
	if err := change(); errors.Is(err, ErrUnchanged) {
		return nil
	} else if err != nil {
		return err
	}
	edited, err := json.Marshal(&w.Record)
	if err != nil {
		return err
	}
	// Readers skip a worker that has the closed marker. It is removed before the worker reopens, and written after the
	// worker closes, so that a crash never hides an open worker.
	if wasInactive && !w.Inactive() {
		if err := w.removeClosedMarker(); err != nil {
			return err
		}
	}
	if w.Pruned() && !wasPruned {
		if err := w.addToIndex(w.Spec); err != nil {
			return err
		}
	}
	if (!wasInactive && w.Inactive()) || w.Pruned() {
		write = publish // a marker must not reach the disk before the record
	}
	if err := write(w.recordPath(), append(edited, '\n')); err != nil {
		return err
	}
	if w.Inactive() {
		w.writeClosedMarker(w.UpdatedAt)
	}
	if w.Pruned() {
		w.writePrunedMarker()
	}
	return nil
}

func (d WorkerDir) closedMarker() string { return d.Ledger.path("closed", d.FolderName()) }

func (d WorkerDir) removeClosedMarker() error {
	if err := os.Remove(d.closedMarker()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return syncPath(filepath.Dir(d.closedMarker()))
}

// writeClosedMarker ignores errors, because the marker only saves readers time. A Watch follows the markers instead of
// the folders of inactive workers, so the times of the marker and of its folder tell it that the record has changed.
func (d WorkerDir) writeClosedMarker(updated time.Time) {
	marker := d.closedMarker()
	_ = os.WriteFile(marker, nil, 0o600)
	_ = os.Chtimes(marker, updated, updated)
	_ = os.Chtimes(filepath.Dir(marker), updated, updated)
}

// Enqueue stores a message for the host to type, which reopens a closed worker.
func (e Edit) Enqueue(kind worker.MessageKind, text string, effects worker.Effects) (worker.Message, error) {
	m := worker.Message{ID: e.Messages + 1, Kind: kind, QueuedAt: time.Now(), Blank: text == worker.BlankText, Effects: effects}
	if err := publish(e.messagePath(m.ID), []byte(text)); err != nil {
		return m, err
	}
	e.Messages = m.ID
	e.Queue = append(e.Queue, m)
	e.UndoStop()
	return m, nil
}

// ReplaceText changes the text of a queued message, for a worker that has not begun.
func (e Edit) ReplaceText(m worker.Message, text string) error {
	return publish(e.messagePath(m.ID), []byte(text))
}

// InterruptFor asks the host to end the agent's turn for a queued message. The message moves ahead of the ordinary
// messages that are queued just before it. It never passes a brief, a handover, a rework or another interruption.
func (e Edit) InterruptFor(m worker.Message) {
	i := slices.IndexFunc(e.Queue, func(queued worker.Message) bool { return queued.ID == m.ID })
	if i < 0 {
		return
	}
	e.Queue[i].Interrupt = true
	for ; i > 0 && e.Queue[i-1].Kind == worker.MessageSend && !e.Queue[i-1].Interrupt; i-- {
		e.Queue[i-1], e.Queue[i] = e.Queue[i], e.Queue[i-1]
	}
}

// BeginTyping makes a round of the oldest queued message, which is then never typed again.
func (e Edit) BeginTyping() error {
	m := e.Queue[0]
	briefFiles := []string{e.BriefFile()}
	if e.Sandboxed() {
		briefFiles = append(briefFiles, e.SandboxBriefFile())
	}
	for _, file := range briefFiles {
		link := filepath.Join(filepath.Dir(file), ".brief.md")
		_ = os.Remove(link)
		if err := os.Link(e.messagePath(m.ID), link); err != nil {
			return err
		}
		if err := os.Rename(link, file); err != nil {
			return err
		}
	}
	e.Queue = e.Queue[1:]
	e.Rounds = append(e.Rounds, worker.Round{Message: m, TypedAt: time.Now()})
	return nil
}

// OpenBlankRound makes an open round of the oldest queued message, if that is blank.
func (e Edit) OpenBlankRound() error {
	if len(e.Queue) == 0 || !e.Queue[0].Blank {
		return nil
	}
	if err := e.BeginTyping(); err != nil {
		return err
	}
	hadBegun := e.Conversation.Begun
	err := e.OpenRound()
	e.Conversation.Begun = hadBegun
	e.Current().StartedAt = time.Now()
	return err
}

// Abandon gives up on the oldest queued message. It becomes a round that never opens.
func (e Edit) Abandon() {
	e.Rounds = append(e.Rounds, worker.Round{Message: e.Queue[0], TypedAt: time.Now(), Unconfirmed: true})
	e.Queue = e.Queue[1:]
}

// OpenByPerson opens a round for a prompt that a person submitted in the pane. before is the worker when Enter was
// pressed. Reports written since then belong to the new round.
func (e Edit) OpenByPerson(before *Worker) error {
	e.Messages++
	e.Rounds = append(e.Rounds, worker.Round{
		Message: worker.Message{ID: e.Messages, Kind: worker.MessagePerson, QueuedAt: before.SeenAt},
		TypedAt: before.SeenAt, StartedAt: time.Now(),
	})
	writtenSince := slices.DeleteFunc(slices.Clone(e.Reports), func(report worker.Report) bool {
		return slices.ContainsFunc(before.Reports, func(old worker.Report) bool { return old.ID == report.ID })
	})
	return e.openRound(writtenSince)
}

// InEmptyPersonRound reports whether a person opened the current round, and nothing has been recorded in it since.
func (w *Worker) InEmptyPersonRound() bool {
	round := w.Current()
	if round == nil || round.Kind != worker.MessagePerson {
		return false
	}
	judged := round.Verdict != nil || round.Accepted != nil || round.Landed != nil || w.Landing != nil
	return len(w.Reports) == 0 && !judged
}

// DropPersonRound removes the current round, for which InEmptyPersonRound must hold. The round before it is current
// again, with its reports and its verdict.
func (e Edit) DropPersonRound() {
	e.Rounds = e.Rounds[:len(e.Rounds)-1]
	// Its reports stay in the round's archive, which is read together with the reports folder.
	e.readReports()
}

// OpenRound gives the reports made so far to the round before, and the reports folder to the current one.
func (e Edit) OpenRound() error { return e.openRound(nil) }

func (e Edit) openRound(keep []worker.Report) error {
	previous := e.LastOpened()
	archived, err := e.archiveReports(previous, e.Spec.Output, keep)
	if err != nil {
		return err
	}
	if previous > 0 {
		e.MarkPlans(previous, archived)
		e.Rounds[previous-1].Finals = slices.DeleteFunc(archived, func(report worker.Report) bool { return !report.Final() })
		e.locateFinals()
	}
	e.Reports, e.Malformed = keep, nil
	e.Current().OpenedAt = time.Now()
	e.Conversation.Begun = true
	return nil
}

// CreateWorker adds a waiting worker with its brief queued. The number must never have been used, and the caller
// holds LockRepo. label is the one by which a run took the worker's issue, if any. It is stored with the worker, because
// after a kill it is how the next run knows the worker as its own.
func (l *Ledger) CreateWorker(number int, name, label string, spec worker.Spec, brief string) (WorkerDir, error) {
	dir, now := WorkerDir{l, number, name}, time.Now()
	first := worker.Message{ID: 1, Kind: worker.MessageBrief, QueuedAt: now, Blank: brief == worker.BlankText}
	record := &worker.Record{Spec: spec, CreatedAt: now, UpdatedAt: now, Messages: first.ID, Queue: []worker.Message{first}}
	if record.WorksOnIssue() {
		record.Issue.Label = label
	}
	return dir, dir.create(record, map[int]string{first.ID: brief}, nil)
}

// create makes the worker's folder, with its record, the texts of its messages and any reports. The caller holds LockRepo.
func (d WorkerDir) create(record *worker.Record, texts map[int]string, reports []CopiedFile) error {
	// The folder is built under another name, so that it appears whole. A killed dispatch may have left one there.
	staging := d.Ledger.path("workers", ".new")
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	folders := []string{d.ReportsDir()}
	if record.Spec.Sandbox {
		folders = append(folders, filepath.Dir(d.SandboxBriefFile()), d.AgentFiles())
	}
	for _, folder := range folders {
		if err := os.MkdirAll(staging+strings.TrimPrefix(folder, d.Path()), 0o700); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	files := map[string][]byte{filepath.Base(d.recordPath()): append(encoded, '\n')}
	for id, text := range texts {
		files[filepath.Base(d.messagePath(id))] = []byte(text)
	}
	if err := fill(staging, files); err != nil {
		return err
	}
	if err := storeReports(filepath.Join(staging, filepath.Base(d.ReportsDir())), reports, false); err != nil {
		return err
	}
	if err := os.Rename(staging, d.Path()); err != nil {
		return err
	}
	err = syncPath(d.Ledger.path("workers"))
	crashpoint.Hit("file")
	return err
}

// SetConversation changes the worker's conversation, and remembers the transcript of the one that it replaces. Call it
// before changing the worker's agent.
func (e Edit) SetConversation(next worker.Conversation) {
	if next.Transcript != e.Conversation.Transcript {
		e.Replaced = e.Transcripts()
	}
	e.Conversation = next
}

// SetTranscript is SetConversation for a running agent whose conversation has been found.
func (e Edit) SetTranscript(id, path string) {
	next := e.Conversation
	next.ID, next.Transcript = id, path
	e.SetConversation(next)
}

// ReplaceLaunch records a new launch. The current round keeps when the old one ended, and the stall that it ended in.
func (e Edit) ReplaceLaunch(next *worker.Launch) {
	if round := e.Current(); round != nil && round.EndedAt.IsZero() {
		round.EndedAt = e.LaunchEnd()
		round.Waits = append(round.Waits, e.WaitUntil(round.EndedAt)...)
		if e.Launch.Stalled() {
			round.Stalls = append(round.Stalls, e.Launch.StallUntil(round.EndedAt))
		}
	}
	if len(e.Queue) > 0 {
		e.Restarts = worker.Restarts{AfterRound: len(e.Rounds), Count: e.RestartsInARow() + 1}
	}
	e.Launch = next
}

// StopAtLimit closes the worker if it has reached a limit, and reports whether it did. The limits then count from
// here, so a worker that is resumed gets as much again.
func (e Edit) StopAtLimit(used worker.Used) bool {
	reason := e.LimitReached(used)
	if reason == "" || !e.LimitsApply() {
		return false
	}
	e.StoppedAt, e.LimitsFrom = time.Now(), used
	e.Current().LimitStop = &worker.LimitStop{Reason: reason, At: e.StoppedAt}
	return true
}
