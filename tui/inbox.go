package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// tray is one owner's pending messages.
type tray struct {
	owner, holder string
	messages      []inbox.Event
}

// openInbox only looks: the messages stay pending for whoever holds the owner.
func (m *model) openInbox(row) tea.Cmd {
	return m.load("reading the inbox", func() (page, error) {
		trays, err := m.source.trays()
		return newInbox(trays), err
	})
}

func newInbox(trays []tray) *reader {
	return &reader{title: "Inbox", aside: "looking claims nothing", compose: func(m *model, _ int) []string {
		return m.theme.inbox(trays, m.now)
	}}
}

// trays has the coordinator's, and any other owner's that is not empty.
func (s *source) trays() ([]tray, error) {
	stored, err := s.deck.Ledger.Owners()
	if err != nil {
		return nil, err
	}
	for _, r := range s.current() {
		if to := r.Spec.Notify; to.Repo == s.deck.Ledger.Key {
			stored = append(stored, to.Owner)
		}
	}
	slices.Sort(stored)
	others := slices.DeleteFunc(slices.Compact(stored), func(name string) bool { return name == ledger.Coordinator })

	watch := ledger.NewWatch()
	defer watch.Close()
	var trays []tray
	for i, name := range append([]string{ledger.Coordinator}, others...) {
		owner, err := s.deck.Ledger.Owner(name)
		if err != nil {
			return nil, err
		}
		messages, err := inbox.Box{Ledger: s.deck.Ledger, Owner: name}.Peek(watch)
		if err != nil {
			return nil, err
		}
		if i == 0 || len(messages) > 0 {
			trays = append(trays, tray{name, owner.Holder, messages})
		}
	}
	return trays, nil
}

func (t theme) inbox(trays []tray, now time.Time) []string {
	var lines []string
	for _, tray := range trays {
		about := count(len(tray.messages), "message") + " pending"
		if tray.holder != "" {
			about += " · held by " + text.Escape(tray.holder)
		}
		lines = append(lines, "", bold.of(text.Escape(tray.owner))+"  "+t.quiet.of(about))
		for _, message := range slices.Backward(tray.messages) {
			look := t.look(ledger.State(message.Kind))
			if message.Kind == inbox.Letter {
				look.glyph, look.style = "»", t.accent
			}
			line := " " + look.style.of(look.glyph) + " " + t.quiet.of(fit(age(now.Sub(message.At)), 4)) + text.Escape(message.Subject())
			if message.Report != nil && message.Report.Note != "" {
				line += "  " + t.quiet.of(text.Quote(message.Report.Note))
			}
			lines = append(lines, line)
		}
	}
	return lines
}
