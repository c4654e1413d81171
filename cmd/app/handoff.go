package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// maxNote is the most characters in a note for a successor.
const maxNote = 1000

// LeaveNote stores a note for whoever takes over from the caller.
func (a *App) LeaveNote(ctx context.Context, note string) error {
	own := a.Box("", "")
	ctx, err := a.beginOnInbox(ctx, "handoff --note", own)
	if err != nil {
		return err
	}
	note = strings.TrimSpace(note)
	if note == "" {
		return errors.New("the note is empty")
	}
	if length := utf8.RuneCountInString(note); length > maxNote {
		return fmt.Errorf("the note has %d characters, and the limit is %d", length, maxNote)
	}
	return own.Ledger.UpdateOwner(ctx, own.Owner, func(o *ledger.Owner) error {
		o.Notes = append(o.Notes, ledger.Note{Text: note, At: time.Now()})
		return nil
	})
}

// Handoff gathers what a new coordinator needs to continue the caller's work. It writes nothing.
func (a *App) Handoff(ctx context.Context) (describe.Handoff, error) {
	own := a.Box("", "")
	h := describe.Handoff{Ledger: own.Ledger}
	owner, err := own.Ledger.Owner(own.Owner)
	if err != nil {
		return h, err
	}
	h.Notes = owner.Notes
	workers, err := inbox.Sources(ledger.NewWatch(), own.Ledger, owner)
	if err != nil {
		return h, err
	}
	ownerID := worker.OwnerID{Owner: own.Owner, Repo: own.Ledger.Key}
	workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
		isOurs := w.Ledger.Key == own.Ledger.Key || w.Spec.Notify == ownerID
		return !isOurs || w.Pruned()
	})
	h.Workers = slices.DeleteFunc(a.ObserveLandings(ctx, workers), func(w *ledger.Worker) bool {
		return w.Closed() && !isUnlanded(w)
	})
	inboxes, err := a.Inboxes()
	for _, box := range inboxes {
		if box.Owner == own.Owner || box.Holder != "" {
			pending := slices.DeleteFunc(box.Events, inbox.Event.IsDealtWith)
			h.Owners = append(h.Owners, describe.OwnerStatus{Owner: box.Owner, Holder: box.Holder, Pending: len(pending)})
		}
	}
	return h, err
}

// isUnlanded reports whether the worker is accepted, and has a commit still to land.
func isUnlanded(w *ledger.Worker) bool {
	return w.State() == worker.Accepted && w.ProducesCommit() && !w.Pruned()
}
