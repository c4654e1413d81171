package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// drawDeck is the list and the tiles. A live tile's lines come from its host at
// the right width, and are joined without being measured.
func (m *model) drawDeck() block {
	l := m.layout
	if len(m.roster.shown) == 0 {
		return m.drawEmpty().sized(l.body.w, l.body.h)
	}
	parts := make([][]string, l.body.h)
	if l.list.w > 0 {
		for y, line := range m.drawList().lines {
			parts[y] = append(parts[y], line)
		}
	}
	var b block
	joints := [2][2]string{{"│", "├"}, {"┤", "┼"}}
	titleOnLeft := make([]int, l.body.h)
	for c, column := range l.columns {
		for _, s := range column {
			drawn := m.drawTile(s)
			if drawn.cursor != nil {
				b.cursor = moved(drawn.cursor, s.x, s.y-l.body.y)
			}
			for i, line := range drawn.lines {
				y, title := s.y-l.body.y+i, 1-min(i, 1)
				joint := joints[titleOnLeft[y]][title]
				if y == 0 {
					joint = [...]string{"╭", "┬"}[min(c, 1)]
				}
				if s.x > 0 {
					parts[y] = append(parts[y], m.theme.rule.of(joint))
				}
				parts[y], titleOnLeft[y] = append(parts[y], line), title
			}
		}
	}
	for _, line := range parts {
		b.add(strings.Join(line, ""))
	}
	return b
}

func (m *model) drawTile(s slot) block {
	b := block{lines: []string{m.tileTitle(s)}}
	area := s.pane()
	shot, ok := m.shots[s.Number]
	if !ok || shot.view != viewOf(s) || shot.err != nil || len(shot.Lines) != area.h {
		b.place("", m.drawCard(s, shot.err).sized(area.w, area.h))
		return b
	}
	b.add(shot.Lines...)
	if c := shot.Cursor; m.typingTo(s.row) && c.Visible {
		b.cursor = tea.NewCursor(c.X, c.Y+1)
	}
	return b
}

func (m *model) tileTitle(s slot) string {
	t, look := m.theme, m.theme.look(s.state)
	line, stroke, name := t.rule, "─", s.Name
	if s.needsPerson() {
		line = look.style
	}
	if s.Number == m.roster.selected {
		line, stroke, name = t.accent, "━", bold.and(t.accent).of(name)
	}
	var role, round string
	if s.Spec.Role != "worker" {
		role = text.Escape(string(s.Spec.Role))
	}
	if n := s.RoundNumber(); n > 1 {
		round = fmt.Sprint("round ", n)
	}
	right := look.style.of(string(s.state))
	if m.typingTo(s.row) {
		right = reverse.and(t.accent).of(" typing ")
	}
	left := look.style.of(look.glyph) + " " + name + t.quiet.of(joined(" · ", " ", role, s.runner(), round)[1:])
	room := s.w - ansi.StringWidth(right) - 6
	if room < 8 {
		return fit(left, s.w)
	}
	left = clip(left, room-1)
	fill := strings.Repeat(stroke, room-ansi.StringWidth(left))
	return line.of(stroke) + " " + left + " " + line.of(fill) + " " + right + " " + line.of(stroke)
}

// drawCard stands in for a pane that has nothing to show.
func (m *model) drawCard(s slot, err error) block {
	var lines []string
	switch {
	case s.LoadErr != nil:
		lines = m.theme.bad.each(inert(s.LoadErr.Error()))
	case s.state == ledger.Waiting:
		lines = []string{text.Escape(s.Spec.Title), "", m.sentence(s.row)}
	case err != nil:
		lines = m.theme.quiet.each(inert(apperr.Text(err)))
	}
	b := block{lines: []string{""}}
	for _, line := range lines {
		b.place("  ", block{lines: wrap(line, s.w-4)})
	}
	return b
}

func (m *model) drawEmpty() block {
	t, body := m.theme, m.layout.body
	step := func(what, does string) string { return t.accent.of(fit(what, 29)) + does }
	lines := []string{
		bold.of("No workers yet."),
		t.quiet.of("A worker is an agent with a brief, a worktree and a pane of its own."),
		"",
		step("n", "write a brief here and start it"),
		step("wavedeck dispatch brief.md", "start one from another shell"),
		step("wavedeck demo", "watch a scripted wave; needs no account"),
	}
	if !m.roster.loaded {
		return block{}
	} else if len(m.roster.all) > 0 {
		lines = []string{bold.of("No worker matches " + text.Quote(m.roster.filter) + "."), t.quiet.of("esc shows them all")}
	}
	widest := 0
	for _, line := range lines {
		widest = max(widest, ansi.StringWidth(line))
	}
	b := block{lines: make([]string, max(body.h-len(lines), 0)*2/5)}
	b.place(spaces((body.w-widest)/2), block{lines: lines})
	return b
}
