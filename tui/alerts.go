package tui

import (
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// setRows takes the wave as it is now, and rings for whoever has just come to
// need a person.
func (m *model) setRows(rows []row) tea.Cmd {
	fresh := newlyNeedy(m.roster.all, rows)
	first := !m.roster.loaded
	if first && len(fresh) > 0 {
		m.roster.selected = fresh[0].Number
	}
	m.roster.set(rows)
	if t := m.typing; t != nil {
		if m.roster.selected = t.number; !m.roster.choose(t.number) {
			m.roster.narrow("") // An answer can change the state that was filtered for.
		}
		r, ok := m.roster.current()
		t.ended = !ok || !m.typingTo(r) || !r.Live
	}
	if first || len(fresh) == 0 {
		return nil
	}
	if !m.notice.failed {
		m.notice = notice{} // It would hide the news.
	}
	body := ansi.Strip(m.sentence(fresh[0]))
	if len(fresh) > 1 {
		body += ", and " + count(len(fresh)-1, "other")
	}
	return tea.Batch(tea.Raw("\a"), tea.Notify(m.windowTitle(), body))
}

func newlyNeedy(before, now []row) []row {
	was := map[int]ledger.Transition{}
	for _, r := range before {
		if r.needsPerson() {
			was[r.Number] = ledger.Transition{State: r.state, At: r.since}
		}
	}
	var fresh []row
	for _, r := range now {
		// A second dialog or question may follow the first with no state seen
		// in between. Other states' times move with every reading.
		old := was[r.Number]
		if r.needsPerson() && (old.State != r.state || r.rank() == asking && !old.At.Equal(r.since)) {
			fresh = append(fresh, r)
		}
	}
	return fresh
}
