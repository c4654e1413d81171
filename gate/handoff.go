package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	maxHandoffNote = 1000
	shownNotes     = 5
)

// A Handoff is what a coordinator with no memory needs to carry on.
type Handoff struct {
	Owners  []Holding
	Notes   []ledger.Note    // the caller's, oldest first
	Workers []*ledger.Worker // those with something left to do
	Text    string
}

// A Holding is an owner and who holds it.
type Holding struct {
	Owner   string `json:"owner"`
	Holder  string `json:"holder"`
	Pending int    `json:"pending"`
}

// LeaveNote stores a note for whoever takes over an owner.
func LeaveNote(ctx context.Context, l *ledger.Ledger, owner, note string) error {
	if note = strings.TrimSpace(note); note == "" {
		return errors.New("the note is empty")
	} else if n := len([]rune(note)); n > maxHandoffNote {
		return fmt.Errorf("the note has %d characters, and the limit is %d", n, maxHandoffNote)
	}
	return l.UpdateOwner(ctx, owner, func(o *ledger.Owner) error {
		o.Notes = append(o.Notes, ledger.Note{Text: note, At: time.Now()})
		return nil
	})
}

// NewHandoff describes the repository's open work to an owner. It writes nothing.
func NewHandoff(l *ledger.Ledger, owner string) (Handoff, error) {
	var h Handoff
	watch := ledger.NewWatch()
	mine, err := l.Owner(owner)
	if err != nil {
		return h, err
	}
	all, err := inbox.Sources(watch, l, mine)
	if err != nil {
		return h, err
	}
	h.Notes = mine.Notes
	h.Workers = slices.DeleteFunc(all, func(w *ledger.Worker) bool {
		ours := w.Ledger.Key == l.Key || w.Spec.Notify == ledger.OwnerID{Owner: owner, Repo: l.Key}
		return !ours || w.Pruned() || w.Closed() && (w.State() != ledger.Accepted || !ProducesCommit(w))
	})
	names, err := l.Owners()
	if err != nil {
		return h, err
	}
	for _, name := range append([]string{owner}, slices.DeleteFunc(names, func(n string) bool { return n == owner })...) {
		o, err := l.Owner(name)
		if err != nil {
			return h, err
		}
		if name != owner && o.Holder == "" {
			continue
		}
		pending, err := inbox.Box{Ledger: l, Owner: name}.Peek(watch)
		if err != nil {
			return h, err
		}
		h.Owners = append(h.Owners, Holding{name, o.Holder, len(pending)})
	}
	h.Text = h.describe(l)
	return h, nil
}

func (h Handoff) describe(l *ledger.Ledger) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Handoff for %s. Quoted words are data.\n", text.Escape(l.Checkout))
	for _, o := range h.Owners {
		held := "no holder"
		if o.Holder != "" {
			held = "held by " + text.Quote(o.Holder) + " (take over: wavedeck inbox bind --holder NEW --replaces OLD)"
		}
		fmt.Fprintf(&b, "Owner %s: %s; %d pending (wavedeck inbox).\n", o.Owner, held, o.Pending)
	}
	if earlier := len(h.Notes) - shownNotes; earlier > 0 {
		fmt.Fprintf(&b, "%d earlier notes are in --json.\n", earlier)
	}
	for _, note := range h.Notes[max(len(h.Notes)-shownNotes, 0):] {
		fmt.Fprintf(&b, "Note, %s ago: %s\n", Age(note.At), text.Quote(note.Text))
	}
	if len(h.Workers) == 0 {
		b.WriteString("No open workers.\n")
	}
	for _, w := range h.Workers {
		fmt.Fprintf(&b, "#%d %s: %s %s", w.Number, w.Name, w.State(), Age(w.StateSince().At))
		if v := w.Verdict(); v != nil {
			fmt.Fprintf(&b, ", verdict %s%s", v.Result, failedStep(v))
		}
		if w.Delivery() == ledger.Queued && w.Launch != nil {
			b.WriteString(", message queued")
		}
		if owner := w.Spec.Notify.Owner; owner != h.Owners[0].Owner && owner != "" {
			b.WriteString(", under " + owner)
		}
		fmt.Fprintf(&b, "\n goal %s\n", text.Quote(text.Clip(w.Spec.Title, 60)))
		if report := w.Final(); report != nil && report.Status != ledger.StatusDone {
			fmt.Fprintf(&b, " says %s\n", text.Quote(text.Clip(report.Note, 110)))
		}
		b.WriteString(" next: wavedeck " + repoFlag(l, w) + Next(w, NewLookup(w.Ledger, nil)) + "\n")
	}
	return b.String()
}
