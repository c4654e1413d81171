package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/describe"
)

func (m *model) openSummary(r row) tea.Cmd {
	return m.loadRepoPage(r, "adding up the workers", func(a Repository) (*pager, error) {
		summary, err := a.Recent(m.backend.ctx)
		return newSummaryPage(summary), err
	})
}

// newSummaryPage shows the sections in reverse, because a page is read from its top and a terminal from its end.
func newSummaryPage(summary describe.WaveSummary) *pager {
	sections := summary.Sections(func(args string) string { return "wavedeck " + args })
	if lead := summary.Lead(); len(lead.Lines) > 0 {
		sections = append(sections, lead)
	}
	render := func(_ *model, w int) []string {
		lines := []string{"", summary.Headline()}
		for _, section := range slices.Backward(sections) {
			lines = append(lines, "", bold.render(section.Heading))
			for _, line := range section.Lines {
				if section.IsTable {
					line = clip(line, w)
				}
				lines = append(lines, line)
			}
		}
		return lines
	}
	return &pager{title: "Summary", render: render}
}
