// Package inbox returns workers' outcomes to their owners. Messages are derived from the ledger and never stored, so
// none is lost with a process; only the claims are stored, after the messages have been handed out.
package inbox

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// Letter is the kind of the message that tells a coordinator of work given to its repository from another.
const Letter = "letter"

// Event is one outcome of a worker, or a letter.
type Event struct {
	ID     string
	Kind   string // Letter, or the state that the worker reached
	Worker *ledger.Worker
	Round  int
	Report *ledger.Report // of a final report
	At     time.Time
}

// Subject is the message in one line, with none of the worker's words.
func (m Event) Subject() string {
	event := m.Kind
	if event == Letter {
		event = "created"
	}
	return fmt.Sprintf("[event: %s] #%d %s", event, m.Worker.Number, m.Worker.Name)
}

func newEvent(w *ledger.Worker, kind string, round int, which string, at time.Time) Event {
	sum := sha256.Sum256(fmt.Appendln(nil, w.Ledger.Key, w.Number, kind, round, which))
	return Event{ID: fmt.Sprintf("%x", sum[:8]), Kind: kind, Worker: w, Round: round, At: at}
}

// outcomes returns everything that the worker's owner should hear, oldest round first. A stall that is over is left
// out: there is nothing left to do about it.
func outcomes(w *ledger.Worker) []Event {
	var all []Event
	add := func(state ledger.State, round int, which string, at time.Time) {
		if !at.IsZero() {
			all = append(all, newEvent(w, string(state), round, which, at))
		}
	}
	for i, round := range w.Rounds {
		for _, report := range w.FinalsOf(i + 1) {
			m := newEvent(w, string(report.Status), i+1, report.ID, report.At)
			m.Report = &report
			all = append(all, m)
		}
		add(ledger.Silent, i+1, "", round.SilentAt)
		add(ledger.Gone, i+1, "", round.GoneAt)
		if v := round.Verdict; v != nil && v.Result == ledger.Fail {
			add(ledger.Rejected, i+1, v.Key, v.At)
		}
		if round.Landed != nil {
			add(ledger.Landed, i+1, round.Landed.Commit, round.Landed.At)
		}
	}
	switch now, round := w.StateSince(), w.Current(); {
	case now.State == ledger.Stalled:
		add(ledger.Stalled, len(w.Rounds), fmt.Sprint(now.At.UnixNano()), now.At)
	case now.State == ledger.Gone && (round == nil || round.GoneAt.IsZero()):
		add(ledger.Gone, len(w.Rounds), "", now.At)
	}
	return all
}

// Sources returns the workers of the owner's repository, and of the others that it has given work to.
func Sources(watch *ledger.Watch, l *ledger.Ledger, owner ledger.Owner) ([]*ledger.Worker, error) {
	var all []*ledger.Worker
	for _, key := range append([]string{l.Key}, owner.Peers...) {
		peer, err := l.Peer(key)
		if err != nil {
			continue // its state folder was removed, which is no reason to withhold the rest
		}
		workers, err := watch.List(peer)
		if err != nil {
			return nil, err
		}
		all = append(all, workers...)
	}
	return all, nil
}

func pending(watch *ledger.Watch, l *ledger.Ledger, name string, owner ledger.Owner) ([]Event, error) {
	workers, err := Sources(watch, l, owner)
	if err != nil {
		return nil, err
	}
	var all []Event
	for _, w := range workers {
		if w.Spec.Notify == (ledger.OwnerID{Owner: name, Repo: l.Key}) {
			all = append(all, outcomes(w)...)
		}
		if name == ledger.Coordinator && w.Ledger.Key == l.Key && w.Spec.From != "" {
			all = append(all, newEvent(w, Letter, 0, "", w.CreatedAt))
		}
	}
	claimed := make(map[string]bool, len(owner.Claimed))
	for _, id := range owner.Claimed {
		claimed[id] = true
	}
	all = slices.DeleteFunc(all, func(m Event) bool { return claimed[m.ID] })
	slices.SortStableFunc(all, func(a, b Event) int { return a.At.Compare(b.At) })
	return all, nil
}
