package tui

import (
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

func (m *model) openSummary(r row) tea.Cmd {
	return m.inCurrentRepo(r, func(l *ledger.Ledger) tea.Cmd {
		return m.loadPage("adding up the workers", func() (page, error) {
			a, err := m.backend.open(l)
			if err != nil {
				return nil, err
			}
			summary, err := a.Recent(m.backend.ctx)
			return newSummaryPage(summary).of(l), err
		})
	})
}

// of names the one repository that a page is about, as the header may say "all repositories".
func (p *pager) of(l *ledger.Ledger) *pager {
	p.title += " of " + text.Escape(filepath.Base(l.Checkout))
	return p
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
