package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

func (p *pager) searchInput(m *model, msg tea.Msg) tea.Cmd {
	switch keyName(msg) {
	case "esc", "ctrl+c":
		p.searchField = nil
	case "enter":
		p.query = strings.ToLower(p.searchField.Value())
		p.searchField = nil
		return p.findNearest(m)
	default:
		p.searchField.input(msg)
	}
	return nil
}

// findNearest searches backwards if the view is at the end, and otherwise forwards from the top of the view.
func (p *pager) findNearest(m *model) tea.Cmd {
	switch {
	case len(p.rows) == 0:
		return nil
	case p.follow:
		return p.find(m, len(p.lines)-1, -1)
	}
	return p.find(m, p.rows[p.top].line, 1)
}

// find moves to the first line that matches, starting at from and going by step. It wraps round at the ends.
func (p *pager) find(m *model, from, step int) tea.Cmd {
	if p.query == "" {
		return nil
	}
	n := len(p.lines)
	for i := range n {
		line := (from + i*step + 2*n) % n
		if strings.Contains(strings.ToLower(ansi.Strip(p.lines[line])), p.query) {
			p.current = line
			p.showCurrent()
			return nil
		}
	}
	return m.showResult("no line has " + text.Quote(p.query))
}

// highlight marks each match of a lower-case query in a styled line.
func highlight(line, query string) string {
	if query == "" {
		return line
	}
	rest := strings.ToLower(ansi.Strip(line))
	var b strings.Builder
	for cell := 0; ; {
		before, after, found := strings.Cut(rest, query)
		if !found {
			return b.String() + ansi.TruncateLeft(line, cell, "")
		}
		from := cell + ansi.StringWidth(before)
		to := from + ansi.StringWidth(query)
		b.WriteString(ansi.Cut(line, cell, from) + resetStyle + reverse.render(ansi.Strip(ansi.Cut(line, from, to))))
		cell, rest = to, after
	}
}
