package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// An ownerInbox is the events that one owner has not claimed.
type ownerInbox struct {
	owner, holder string
	events        []inbox.Event
}

// openInbox claims no event.
func (m *model) openInbox(row) tea.Cmd {
	return m.loadPage("reading the inbox", func() (page, error) {
		inboxes, err := m.backend.inboxes()
		return newInboxPage(inboxes), err
	})
}

func newInboxPage(inboxes []ownerInbox) *pager {
	render := func(m *model, _ int) []string { return m.theme.drawInboxes(inboxes, m.now) }
	return &pager{title: "Inbox", detail: "viewing claims no event", render: render}
}

// inboxes returns the coordinator's inbox, and each other one that is not empty.
func (b *backend) inboxes() ([]ownerInbox, error) {
	owners, err := b.deck.Ledger.Owners()
	if err != nil {
		return nil, err
	}
	for _, r := range b.currentRows() {
		if to := r.Spec.Notify; to.Repo == b.deck.Ledger.Key {
			owners = append(owners, to.Owner)
		}
	}
	slices.Sort(owners)
	others := slices.DeleteFunc(slices.Compact(owners), func(name string) bool { return name == ledger.Coordinator })

	watch := ledger.NewWatch()
	defer watch.Close()
	var inboxes []ownerInbox
	for _, name := range append([]string{ledger.Coordinator}, others...) {
		owner, err := b.deck.Ledger.Owner(name)
		if err != nil {
			return nil, err
		}
		events, err := inbox.Box{Ledger: b.deck.Ledger, Owner: name}.Peek(watch)
		if err != nil {
			return nil, err
		}
		if name == ledger.Coordinator || len(events) > 0 {
			inboxes = append(inboxes, ownerInbox{name, owner.Holder, events})
		}
	}
	return inboxes, nil
}

func (t theme) drawInboxes(inboxes []ownerInbox, now time.Time) []string {
	var lines []string
	for _, box := range inboxes {
		detail := count(len(box.events), "event") + " pending"
		if box.holder != "" {
			detail += " · held by " + text.Escape(box.holder)
		}
		lines = append(lines, "", bold.render(text.Escape(box.owner))+"  "+t.quiet.render(detail))
		for _, event := range slices.Backward(box.events) {
			lines = append(lines, t.drawEvent(event, now))
		}
	}
	return lines
}

func (t theme) drawEvent(event inbox.Event, now time.Time) string {
	mark := t.stateSymbol(ledger.State(event.Kind))
	if event.Kind == inbox.Letter {
		mark = symbol{glyph: "»", style: t.accent}
	}
	line := " " + mark.draw() + " " + t.quiet.render(fit(age(now.Sub(event.At)), 4)) + text.Escape(event.Subject())
	if event.Report != nil && event.Report.Note != "" {
		line += "  " + t.quiet.render(text.Quote(event.Report.Note))
	}
	return line
}
