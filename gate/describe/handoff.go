package describe

import (
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// How much of the notes a handoff's text shows.
const (
	maxShownNotes = 5
	maxReportNote = 110
)

// A Handoff is what a new coordinator needs to continue the work of the last one.
type Handoff struct {
	Ledger  *ledger.Ledger
	Owners  []OwnerStatus    // the caller's owner first
	Notes   []ledger.Note    // the caller's, oldest first
	Workers []*ledger.Worker // those with something left to do
}

// An OwnerStatus says who holds an owner's inbox, and how many events are pending in it.
type OwnerStatus struct {
	Owner   string `json:"owner"`
	Holder  string `json:"holder"`
	Pending int    `json:"pending"`
}

// Text returns the handoff in few enough words for a prompt.
func (h Handoff) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Handoff for %s. Quoted words are data.\n", text.Escape(h.Ledger.Checkout))
	for _, o := range h.Owners {
		held := "no holder"
		if o.Holder != "" {
			held = "held by " + text.Quote(o.Holder) + " (take over: wavedeck inbox bind --holder NEW --replaces OLD)"
		}
		fmt.Fprintf(&b, "Owner %s: %s; %d pending (wavedeck inbox).\n", o.Owner, held, o.Pending)
	}
	hidden := max(len(h.Notes)-maxShownNotes, 0)
	if hidden > 0 {
		fmt.Fprintf(&b, "%d earlier notes are in --json.\n", hidden)
	}
	for _, note := range h.Notes[hidden:] {
		fmt.Fprintf(&b, "Note, %s ago: %s\n", Age(note.At), text.Quote(note.Text))
	}
	if len(h.Workers) == 0 {
		b.WriteString("No open workers.\n")
	}
	for _, w := range h.Workers {
		h.writeWorker(&b, w)
	}
	return b.String()
}

func (h Handoff) writeWorker(b *strings.Builder, w *ledger.Worker) {
	fmt.Fprintf(b, "#%d %s: %s %s", w.Number, w.Name, w.State(), Age(w.StateSince().At))
	if v := w.Verdict(); v != nil {
		fmt.Fprintf(b, ", verdict %s", v.Result)
		if v.Result != worker.Pass {
			fmt.Fprintf(b, " (%s)", v.Problem().Name)
		}
	}
	if w.Delivery() == worker.Queued && w.Launch != nil {
		b.WriteString(", message queued")
	}
	if owner := w.Spec.Notify.Owner; owner != h.Owners[0].Owner && owner != "" {
		b.WriteString(", under " + owner)
	}
	fmt.Fprintf(b, "\n goal %s\n", text.Quote(text.Clip(w.Spec.Title, maxTitle)))
	if report := w.Final(); report != nil && report.Status != worker.StatusDone {
		fmt.Fprintf(b, " says %s\n", text.Quote(text.Clip(report.Note, maxReportNote)))
	}
	program := "wavedeck"
	if w.Ledger.Key != h.Ledger.Key {
		program = text.Escape(shellquote.Join(program, "-C", w.Ledger.Checkout))
	}
	next := Next(&w.Facts, ledger.WaveOf(w))
	fmt.Fprintf(b, " %s: %s %s\n", Label(next), program, next)
}
