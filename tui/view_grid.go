package tui

import (
	"fmt"
	"path"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// drawOverview draws the list and the tiles. A host sends a tile's lines at the right width, so they are joined
// without being measured.
func (m *model) drawOverview() block {
	l := m.layout
	if len(m.workers.shown) == 0 {
		return m.drawEmpty().sized(l.body.w, l.body.h)
	}
	parts := make([][]string, l.body.h) // of each line, from left to right
	for y, line := range m.surround.list.lines {
		parts[y] = append(parts[y], line)
	}
	var b block
	endsInTitle := make([]bool, l.body.h)
	for c, column := range l.columns {
		for _, tile := range column {
			drawn := m.drawTile(tile)
			top := tile.y - l.body.y
			if drawn.cursor != nil {
				b.cursor = movedCursor(drawn.cursor, tile.x, top)
			}
			for i, line := range drawn.lines {
				y, isTitle := top+i, i == 0
				if tile.x > 0 {
					parts[y] = append(parts[y], m.theme.rule.render(border(c, y, endsInTitle[y], isTitle)))
				}
				parts[y] = append(parts[y], line)
				endsInTitle[y] = isTitle
			}
		}
	}
	for _, line := range parts {
		b.add(strings.Join(line, ""))
	}
	return b
}

// border returns the character to the left of a column of tiles on line y. It joins the title rules beside it.
func border(column, y int, titleOnLeft, titleOnRight bool) string {
	switch {
	case y == 0 && column == 0:
		return "╭"
	case y == 0:
		return "┬"
	case titleOnLeft && titleOnRight:
		return "┼"
	case titleOnLeft:
		return "┤"
	case titleOnRight:
		return "├"
	}
	return "│"
}

func (m *model) drawTile(tile tile) block {
	b := block{lines: []string{m.drawTileTitle(tile)}}
	size := tile.paneSize()
	frame, ok := m.frames[tile.ID()]
	usable := ok && frame.err == nil && frame.size == size && len(frame.Lines) == size.h
	if !usable {
		b.addBlock("", m.drawPlaceholder(tile, frame.err).sized(size.w, size.h))
		return b
	}
	b.add(frame.Lines...)
	if m.typingTo(tile.row) && frame.Cursor.Visible {
		b.cursor = tea.NewCursor(frame.Cursor.X, frame.Cursor.Y+1)
	}
	return b
}

func (m *model) drawTileTitle(tile tile) string {
	t, symbol := m.theme, m.theme.stateSymbol(tile.state)
	ruleStyle, stroke, nameStyle := t.rule, "─", plain
	switch {
	case tile.ID() == m.workers.selected:
		ruleStyle, stroke, nameStyle = t.accent, "━", bold.with(t.accent)
	case tile.needsAttention():
		ruleStyle = symbol.style
	}
	left := symbol.draw() + " " + nameStyle.render(tile.fullName()) + t.quiet.render(titleDetails(tile.Worker))
	right := t.status(tile.row)
	if m.typingTo(tile.row) {
		right = reverse.with(t.accent).render(" typing ")
	}
	room := tile.w - ansi.StringWidth(right) - 6
	if room < 8 {
		return fit(left, tile.w)
	}
	left = clip(left, room-1)
	end := ruleStyle.render(stroke)
	middle := ruleStyle.render(strings.Repeat(stroke, room-ansi.StringWidth(left)))
	return end + " " + left + " " + middle + " " + right + " " + end
}

// titleDetails follows the name in a tile's title: the role, the agent or program, the machine, the sandbox and the round.
func titleDetails(w *ledger.Worker) string {
	var role, machine, round string
	if w.Spec.Role != "worker" {
		role = string(w.Spec.Role)
	}
	program := w.Spec.Agent
	if program == "" && len(w.Spec.Command) > 0 {
		program = path.Base(w.Spec.Command[0])
	}
	if name := w.OtherMachine(); name != "" {
		machine = "on " + name
	}
	if w.RoundNumber() > 1 {
		round = fmt.Sprint("round ", w.RoundNumber())
	}
	details := joinNonEmpty(" · ", role, program, machine, w.SandboxNote(), round)
	if details == "" {
		return ""
	}
	return " · " + text.Escape(details)
}

// drawPlaceholder fills a tile that has no pane to show. err is why the pane could not be read, or nil.
func (m *model) drawPlaceholder(tile tile, err error) block {
	var lines []string
	var look style
	switch {
	case tile.LoadErr != nil:
		lines, look = escapeLines(tile.LoadErr.Error()), m.theme.bad
	case tile.state == worker.Waiting:
		lines = []string{text.Escape(tile.Spec.Title), "", m.drawSentence(tile.row)}
	case err != nil:
		lines, look = escapeLines(apperr.Text(err)), m.theme.quiet
	}
	b := block{lines: []string{""}}
	for _, line := range lines {
		b.addBlock("  ", block{lines: wrap(look.render(line), tile.w-4)})
	}
	return b
}

// drawEmpty fills the body when there is no worker to list.
func (m *model) drawEmpty() block {
	if !m.workers.loaded {
		return block{}
	}
	t, body := m.theme, m.layout.body
	suggest := func(input, result string) string { return t.accent.render(fit(input, 29)) + result }
	lines := []string{
		bold.render("No workers yet."),
		t.quiet.render("A worker is an agent with a brief, a worktree and a pane of its own."),
		"",
		suggest("n", "write a brief here and start it"),
		suggest("c", "start an agent and talk to it"),
		suggest("w", "show every repository, or only one"),
		suggest("wavedeck dispatch 'GOAL'", "start one from another shell"),
		suggest("wavedeck demo", "watch a scripted wave; needs no account"),
	}
	if len(m.workers.all) > 0 {
		lines = []string{
			bold.render("No worker matches " + text.Quote(m.workers.filter) + "."),
			t.quiet.render("esc shows them all"),
		}
	}
	widest := lipgloss.Width(strings.Join(lines, "\n"))
	topMargin := max(body.h-len(lines), 0) * 2 / 5
	b := block{lines: make([]string, topMargin)}
	b.addBlock(spaces((body.w-widest)/2), block{lines: lines})
	return b
}
