package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/screen"
)

func (m *model) openScrollback(r row) tea.Cmd {
	label := "reading " + r.Name
	if slices.ContainsFunc(m.jobs, func(j *job) bool { return j.label == label }) {
		return nil // One turn of the wheel is many events.
	}
	return m.loadPage(label, func() (page, error) { return m.backend.scrollbackPage(r) })
}

func (b *backend) scrollbackPage(r row) (*pager, error) {
	s, err := panes.Scrollback(r.Worker)
	if err != nil {
		return nil, err
	}
	lines := styledLines(s)
	render := func(m *model, _ int) []string {
		if m.theme.light {
			fixContrast(lines)
		}
		return lines
	}
	return &pager{title: r.Name, detail: text.Count(len(lines), "line"), follow: true, render: render}, nil
}

// styledLines returns a screen's history and rows, without the blank lines at the end.
func styledLines(s *screen.Screen) []string {
	_, rows := s.Size()
	lines := s.StyledLines(0, s.HistoryLen()+rows)
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}
