package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/describe"
)

func (m *model) openSummary(row) tea.Cmd {
	return m.loadPage("adding up the workers", func() (page, error) {
		summary, err := m.backend.app.Recent(m.backend.ctx)
		return newSummaryPage(summary), err
	})
}

// newSummaryPage shows the sections in reverse, because a page is read from its top and a terminal from its end.
func newSummaryPage(summary describe.WaveSummary) *pager {
	sections := summary.Sections(func(args string) string { return "wavedeck " + args })
	render := func(*model, int) []string {
		lines := []string{"", summary.Headline()}
		for _, section := range slices.Backward(sections) {
			lines = append(lines, "", bold.render(section.Heading))
			lines = append(lines, section.Lines...)
		}
		return lines
	}
	return &pager{title: "Summary", render: render}
}
