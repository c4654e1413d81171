package tui

import (
	"fmt"
	"strconv"

	"github.com/charmbracelet/x/ansi"
)

func (m *model) drawList() block {
	l, rows := m.layout, m.roster.shown
	last := min(len(rows), l.firstRow+max(l.list.h/l.rowHeight, 1))
	digits := 1
	for _, r := range rows[l.firstRow:last] {
		digits = max(digits, len(strconv.Itoa(r.Number)))
	}
	var b block
	for _, r := range rows[l.firstRow:last] {
		for _, line := range m.drawRow(r, digits, l.list.w-2, min(l.rowHeight, 3)) {
			if line = fit(line, l.list.w-1); r.Number == m.roster.selected {
				b.add(m.theme.selected.under(m.theme.accent.of("▌") + line))
			} else {
				b.add(" " + line)
			}
		}
		if l.rowHeight > 3 {
			b.add("")
		}
	}
	if more := len(rows) - last; more > 0 {
		b.add(m.theme.quiet.of(fmt.Sprintf("   %d more", more)))
	}
	return b.sized(l.list.w, l.list.h)
}

// drawRow returns h lines: who and in what state, the news, the facts.
func (m *model) drawRow(r row, digits, w, h int) []string {
	t := m.theme
	look := t.look(r.state)
	var branch, name string
	if r.depth > 0 {
		branch = spaces(2*min(r.depth-1, 2)) + t.quiet.of("└ ")
	}
	switch {
	case r.Number == m.roster.selected || r.needsPerson():
		name = bold.of(r.Name)
	case r.rank() == closed:
		name = t.quiet.of(r.Name)
	default:
		name = r.Name
	}
	var mark string
	if m.overlap(r, false) != "" {
		mark = t.urgent.of(overlapMark)
	}
	who := branch + look.style.of(look.glyph) + t.quiet.of(fmt.Sprintf(" %*d ", digits, r.Number)) + name
	state := joined(" ", mark, look.style.of(string(r.state)), t.quiet.of(fmt.Sprintf("%3s", age(m.now.Sub(r.since)))))
	lines := []string{spread(who, state, w)}

	indent := spaces(2 + ansi.StringWidth(branch))
	w -= len(indent)
	said, facts, pulse := m.tone(r).of(r.news().text), m.facts(r), t.busy.of(m.pulses[r.Number].String())
	switch {
	case h == 2 && r.needsPerson():
		lines = append(lines, indent+said)
	case h == 2:
		lines = append(lines, indent+spread(joined(" ", facts, said), pulse, w))
	case h > 2:
		facts = joined("  ", facts, m.overlap(r, false))
		// With nothing else to put there, the news runs on to the last line.
		if wrapped := wrap(said, w); len(wrapped) > 1 && (facts == "" || r.rank() == asking) {
			return append(lines, indent+wrapped[0], indent+joined(" ", wrapped[1:]...))
		}
		lines = append(lines, indent+said, indent+spread(facts, pulse, w))
	}
	return lines
}
