package tui

import (
	"fmt"
	"strconv"

	"github.com/charmbracelet/x/ansi"
	"github.com/wavedeck/wavedeck/gate/describe"
)

// maxRowLines is the most lines of text in a row of the list. A taller row ends with a blank line.
const maxRowLines = 3

func (m *model) drawList() block {
	l, t := m.layout, m.theme
	end := min(len(m.workers.shown), l.firstRow+l.rowsThatFit())
	rows := m.workers.shown[l.firstRow:end]
	digits := 1
	for _, r := range rows {
		digits = max(digits, len(strconv.Itoa(r.Number)))
	}
	var b block
	for _, r := range rows {
		for _, line := range m.drawRow(r, digits, l.list.w-2, min(l.rowHeight, maxRowLines)) {
			line = fit(line, l.list.w-1)
			if r.ID() == m.workers.selected {
				b.add(t.selectedLine(line))
			} else {
				b.add(" " + line)
			}
		}
		if l.rowHeight > maxRowLines {
			b.add("")
		}
	}
	if more := len(m.workers.shown) - end; more > 0 {
		b.add(t.quiet.render(fmt.Sprintf("   %d more", more)))
	}
	return b.sized(l.list.w, l.list.h)
}

// drawRow returns h lines: the worker's name and state, then its summary, then wavedeck's findings.
// digits is the width of the column of worker numbers.
func (m *model) drawRow(r row, digits, w, h int) []string {
	t := m.theme
	var branch string
	if r.depth > 0 {
		branch = spaces(2*min(r.depth-1, 2)) + t.quiet.render("└ ")
	}
	number := t.quiet.render(fmt.Sprintf(" %*d ", digits, r.Number))
	if r.repo != "" { // Numbers repeat from one repository to the next.
		number = " " + t.quiet.render(clip(r.repo, max(w/4, 6))+"/")
	}
	name := branch + t.stateSymbol(r.state).draw() + number + m.nameStyle(r).render(r.Name)

	var overlap string
	if len(m.diffStats[r.ID()].overlaps) > 0 {
		overlap = t.urgent.render(overlapMark)
	}
	timeInState := t.quiet.render(fmt.Sprintf("%3s", age(m.now.Sub(r.since))))
	if m.layout.listOnTop {
		const nameWidth = 18
		name += spaces(nameWidth - ansi.StringWidth(name))
		status := joinNonEmpty(" ", overlap, t.status(r), timeInState)
		return []string{justify(joinNonEmpty(" ", name, m.drawFindings(r), m.drawSummary(r)), status, w)}
	}
	lines := []string{justify(name, joinNonEmpty(" ", overlap, t.groupName(r), timeInState), w)}

	margin := spaces(2 + ansi.StringWidth(branch))
	for _, line := range m.drawRowDetails(r, w-len(margin), h-1) {
		lines = append(lines, margin+line)
	}
	return lines
}

func (m *model) nameStyle(r row) style {
	switch {
	case r.ID() == m.workers.selected || r.needsAttention():
		return bold
	case r.urgency() == closed:
		return m.theme.quiet
	}
	return plain
}

// drawRowDetails returns the h lines under a worker's name.
func (m *model) drawRowDetails(r row, w, h int) []string {
	summary := m.drawSummary(r)
	if reason := describe.Reason(&r.Facts, r.group); reason != "" {
		summary = m.theme.stateSymbol(r.state).style.render(reason+":") + " " + summary
	}
	sparkline := m.theme.busy.render(m.sparklines[r.ID()].String())
	switch {
	case h == 0:
		return nil
	case h == 1 && r.hasProblem():
		return []string{summary}
	case h == 1:
		return []string{justify(joinNonEmpty(" ", m.drawFindings(r), summary), sparkline, w)}
	}
	findings := joinNonEmpty("  ", m.drawFindings(r), m.drawOverlap(r))
	summaryMayWrap := findings == "" || r.urgency() == asking
	if wrapped := wrap(summary, w); summaryMayWrap && len(wrapped) > 1 {
		return []string{wrapped[0], joinNonEmpty(" ", wrapped[1:]...)}
	}
	return []string{summary, justify(findings, sparkline, w)}
}
