// Package inbox tells owners what has happened to their workers. Events are derived from the workers' records and never
// stored, so none is lost when a process dies. Only the claims are stored, after the events have been delivered.
package inbox

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Letter is the kind of event that tells a repository's coordinator of a worker dispatched from another repository.
const Letter = "letter"

// An Event is one thing that has happened to a worker.
type Event struct {
	ID     string // the same each time that the event is derived
	Kind   string // Letter, the state that the worker reached, or what became of its pull request
	Worker *ledger.Worker
	Round  int
	Report *worker.Report // set for a final report
	Reason string         // why it is in that state, unless a note says so; it may hold the words of an agent or a check
	At     time.Time
}

// Subject describes the event in one line, with none of the worker's words.
func (e Event) Subject() string {
	kind := e.Kind
	if kind == Letter {
		kind = "created"
	}
	return fmt.Sprintf("[event: %s] #%d %s", kind, e.Worker.Number, e.Worker.Name)
}

// Title returns the task's title if the event crosses repositories, where the worker's name says little. Otherwise
// it returns "". Quote it, as it may be a worker's words.
func (e Event) Title() string {
	if e.Kind != Letter && e.Worker.Spec.Notify.Repo == e.Worker.Ledger.Key {
		return ""
	}
	return e.Worker.Spec.Title
}

// StoppedBy is the reason of the event for a call of stop.
func StoppedBy(name string) string { return "stopped by " + name }

// IsDealtWith reports whether the worker has since been answered or closed, so that the event calls for nothing.
func (e Event) IsDealtWith() bool {
	w := e.Worker
	switch {
	case e.Kind == Letter:
		return w.Launch != nil || w.Closed()
	case e.Kind == string(worker.Stopped) && e.Reason != StoppedBy(w.Spec.Notify.Owner):
		return w.StoppedAt.IsZero() || w.Pruned()
	}
	return w.Closed() || e.Round < w.RoundNumber()
}

// newEvent makes an event. The instance tells it from other events of the same kind in the same round.
func newEvent(w *ledger.Worker, kind string, round int, instance string, at time.Time) Event {
	sum := sha256.Sum256(fmt.Appendln(nil, w.Ledger.Key, w.Number, kind, round, instance))
	return Event{ID: fmt.Sprintf("%x", sum[:8]), Kind: kind, Worker: w, Round: round, At: at}
}

// eventsOf returns a worker's events, oldest round first. A stall or a person's turn that is over is left out, since
// it needs no action.
func eventsOf(w *ledger.Worker) []Event {
	var events []Event
	add := func(state worker.State, round int, instance string, at time.Time, reason string) {
		if !at.IsZero() {
			event := newEvent(w, string(state), round, instance, at)
			event.Reason = reason
			events = append(events, event)
		}
	}
	for i, round := range w.Rounds {
		number := i + 1
		for _, report := range w.FinalsOf(number) {
			event := newEvent(w, string(report.State()), number, report.ID, report.At)
			event.Report, event.Reason = &report, report.Reason()
			events = append(events, event)
		}
		add(worker.Silent, number, "", round.SilentAt, "")
		add(worker.Gone, number, "", round.GoneAt, round.GoneReason)
		if v := round.Verdict; v != nil && v.Result == worker.Fail {
			add(worker.Rejected, number, v.Key, v.At, v.Reason())
		}
		if stop := round.LimitStop; stop != nil {
			add(worker.Stopped, number, "", stop.At, stop.Reason)
		}
		if round.Landed != nil {
			add(worker.Landed, number, round.Landed.Commit, round.Landed.At, "")
		}
	}
	for _, stop := range w.Stops {
		add(worker.Stopped, stop.Round, fmt.Sprint(stop.At.UnixNano()), stop.At, StoppedBy(stop.By))
	}
	now, round := w.StateSince(), w.Current()
	goneIsRecorded := round != nil && !round.GoneAt.IsZero()
	switch {
	case now.State == worker.Stalled:
		add(worker.Stalled, len(w.Rounds), fmt.Sprint(now.At.UnixNano()), now.At, w.Stall().Reason())
	case w.TurnIsNews():
		add(worker.Blocked, len(w.Rounds), fmt.Sprint(now.At.UnixNano()), now.At, w.BlockedReason())
	case now.State == worker.Gone && !goneIsRecorded && !w.Restarting:
		add(worker.Gone, len(w.Rounds), "", now.At, w.EndReason())
	}
	return events
}

// Sources returns the workers of the owner's repository, and of the other repositories that it has workers in.
// It may leave out pruned ones that have no pending event.
func Sources(watch *ledger.Watch, l *ledger.Ledger, owner ledger.Owner) ([]*ledger.Worker, error) {
	var all []*ledger.Worker
	for _, key := range append([]string{l.Key}, owner.Peers...) {
		peer, err := l.Peer(key)
		if err != nil {
			continue // a state folder that was removed must not hide the events of the others
		}
		workers, err := watch.ListExcept(peer, owner.Settled[key])
		if err != nil {
			return nil, err
		}
		all = append(all, workers...)
	}
	return all, nil
}

// pending returns the owner's unclaimed events, oldest first.
func pending(workers []*ledger.Worker, l *ledger.Ledger, name string, owner ledger.Owner) []Event {
	ownerID := worker.OwnerID{Owner: name, Repo: l.Key}
	var events []Event
	for _, w := range workers {
		if w.Spec.Notify == ownerID {
			events = append(events, eventsOf(w)...)
		}
		cameFromElsewhere := w.Ledger.Key == l.Key && w.Spec.From != ""
		if cameFromElsewhere && name == ledger.Coordinator {
			events = append(events, newEvent(w, Letter, 0, "", w.CreatedAt))
		}
	}
	claimed := make(map[string]bool, len(owner.Claimed))
	for _, id := range owner.Claimed {
		claimed[id] = true
	}
	events = slices.DeleteFunc(events, func(event Event) bool { return claimed[event.ID] })
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events
}

// settle notes which of the workers that are over have no event left for the owner, so that their records are not read again.
// It reports whether there was one.
func settle(owner *ledger.Owner, over []*ledger.Worker, unclaimed []Event) (changed bool) {
	hasEvent := map[worker.WorkerID]bool{}
	for _, event := range unclaimed {
		hasEvent[event.Worker.ID()] = true
	}
	for _, w := range over {
		if hasEvent[w.ID()] {
			continue
		}
		if owner.Settled == nil {
			owner.Settled = map[string][]string{}
		}
		owner.Settled[w.Ledger.Key], changed = append(owner.Settled[w.Ledger.Key], w.FolderName()), true
	}
	for _, folders := range owner.Settled {
		slices.Sort(folders)
	}
	return changed
}

// Pending is an owner with its pending events, oldest first.
type Pending struct {
	Owner, Holder string
	Events        []Event
}

// A PublicReport is a report as commands print it. What is not known is null, and the file is a path.
type PublicReport struct {
	Status worker.Status `json:"status"`
	Note   string        `json:"note"`
	PR     *int          `json:"pr"`
	File   *string       `json:"file"`
	At     time.Time     `json:"at"`
}

// Public returns r as commands print it, or nil for nil.
func Public(r *worker.Report) *PublicReport {
	if r == nil {
		return nil
	}
	public := &PublicReport{Status: r.Status, Note: r.Note, PR: r.PR, At: r.At}
	if r.Path != "" {
		public.File = &r.Path
	}
	return public
}

type eventJSON struct {
	ID      string        `json:"id"`
	Kind    string        `json:"kind"`
	Worker  string        `json:"worker"`
	Number  int           `json:"number"`
	Round   int           `json:"round"`
	Repo    string        `json:"repo"`
	Subject string        `json:"subject"`
	Title   string        `json:"title"`
	Report  *PublicReport `json:"report"`
	URL     string        `json:"url,omitempty"` // of the worker's pull request
	Reason  *string       `json:"reason"`
	At      time.Time     `json:"at"`
}

// MarshalJSON gives the form that "inbox --json" prints and that on-event reads.
func (e Event) MarshalJSON() ([]byte, error) {
	var reason *string
	if e.Reason != "" {
		reason = &e.Reason
	}
	return json.Marshal(eventJSON{
		ID: e.ID, Kind: e.Kind, Worker: e.Worker.Name, Number: e.Worker.Number, Round: e.Round,
		Repo: e.Worker.Ledger.Checkout, Subject: e.Subject(), Report: Public(e.Report), Reason: reason, At: e.At,
		URL:   e.Worker.PullURL(),
		Title: e.Worker.Spec.Title,
	})
}
