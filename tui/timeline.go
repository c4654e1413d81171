package tui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// timeline is a bar for each worker in view, on one axis that ends now.
type timeline struct{ top, height int }

func (*timeline) hints() []hint { return []hint{{"↑↓", "select"}, {"esc", "back"}} }

func (l *timeline) input(m *model, msg tea.Msg) tea.Cmd {
	switch keyName(msg) {
	case "esc", "q", "T", "enter", "ctrl+c":
		m.page = nil
	default:
		m.roster.move(stride(msg, l.height, len(m.roster.shown)))
	}
	return nil
}

func (l *timeline) draw(m *model, w, h int) block {
	t, rows := m.theme, m.roster.shown
	l.height = max(h-4, 1)
	l.top = min(max(l.top, m.roster.index-l.height+1), m.roster.index, max(len(rows)-l.height, 0))
	rows = rows[l.top:min(l.top+l.height, len(rows))]

	start, names := m.now.Add(-time.Second), 4
	for _, r := range rows {
		if names = min(max(names, len(r.Name)), 20); r.LoadErr == nil && r.CreatedAt.Before(start) {
			start = r.CreatedAt
		}
	}
	span, cells := m.now.Sub(start), max(w-names-15, 1)
	ago := func(d time.Duration) string {
		if d < 2*time.Minute {
			return fmt.Sprintf("%ds ago", d/time.Second)
		}
		return age(d) + " ago"
	}
	axis := fit("╷"+ago(span), cells/2) + spread("╷"+ago(span/2), "now╷", cells-cells/2)
	b := block{lines: []string{t.heading("Timeline", "", w), spaces(names+4) + t.quiet.of(axis)}}
	for _, r := range rows {
		gutter, look := " ", t.look(r.state)
		if r.Number == m.roster.selected {
			gutter = t.accent.of("▌")
		}
		bar := t.bar(r.History(), start, span, cells)
		b.add(gutter + look.style.of(look.glyph) + " " + fit(r.Name, names) + " " + bar + " " + look.style.of(string(r.state)))
		if 2*len(rows) <= l.height {
			b.add("")
		}
	}
	var legend []string
	for _, state := range []ledger.State{ledger.Waiting, ledger.Working, ledger.Blocked, ledger.Silent, ledger.Done, ledger.Verified, ledger.Failed} {
		look := t.look(state)
		legend = append(legend, look.style.of(look.bar)+" "+t.quiet.of(string(state)))
	}
	b = b.sized(w, h-1)
	b.add(" " + strings.Join(legend, "  "))
	return b
}

// bar gives each state at least a cell, unless a later one begins in the same.
func (t theme) bar(history []ledger.Transition, start time.Time, span time.Duration, cells int) string {
	cellOf := func(at time.Time) int {
		return min(max(int(float64(at.Sub(start))/float64(span)*float64(cells)), 0), cells-1)
	}
	var b strings.Builder
	b.WriteString(spaces(cellOf(history[0].At)))
	for i, change := range history {
		end := cells
		if i+1 < len(history) {
			end = cellOf(history[i+1].At)
		}
		look, n := t.look(change.State), end-cellOf(change.At)
		if look.bar == " " && n > 0 { // an end, not a stretch
			b.WriteString(look.style.of(look.glyph) + spaces(n-1))
		} else {
			b.WriteString(look.style.of(strings.Repeat(look.bar, max(n, 0))))
		}
	}
	return b.String()
}
