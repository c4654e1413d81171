package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// openInbox claims no event.
func (m *model) openInbox(r row) tea.Cmd {
	return m.loadRepoPage(r, "reading the inbox", func(a Repository) (*pager, error) {
		inboxes, err := a.Inboxes()
		return newInboxPage(inboxes), err
	})
}

func newInboxPage(inboxes []inbox.Pending) *pager {
	render := func(m *model, _ int) []string { return m.theme.drawInboxes(inboxes, m.now) }
	return &pager{title: "Inbox", detail: "viewing claims no event", render: render}
}

func (t theme) drawInboxes(inboxes []inbox.Pending, now time.Time) []string {
	var lines []string
	for _, box := range inboxes {
		detail := text.Count(len(box.Events), "event") + " pending"
		if box.Holder != "" {
			detail += " · held by " + text.Escape(box.Holder)
		}
		lines = append(lines, "", bold.render(text.Escape(box.Owner))+"  "+t.quiet.render(detail))
		for _, event := range slices.Backward(box.Events) {
			lines = append(lines, t.drawEvent(event, now))
		}
	}
	return lines
}

func (t theme) drawEvent(event inbox.Event, now time.Time) string {
	mark := t.stateSymbol(worker.State(event.Kind))
	if event.Kind == inbox.Letter {
		mark = symbol{glyph: "»", style: t.accent}
	}
	line := " " + mark.draw() + " " + t.quiet.render(fit(age(now.Sub(event.At)), 4)) + text.Escape(event.Subject())
	if title := event.Title(); title != "" {
		line += " " + text.Quote(title)
	}
	if event.Report != nil && event.Report.Note != "" {
		line += "  " + t.quiet.render(text.Quote(event.Report.Note))
	}
	if event.Reason != "" {
		line += "  " + t.quiet.render(text.Quote(event.Reason))
	}
	return line
}
