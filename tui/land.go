package tui

import (
	"cmp"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

func baseName(r row) string { return text.Escape(cmp.Or(r.Spec.BaseBranch, r.Spec.Base)) }

func (m *model) land(r row) tea.Cmd {
	return m.confirm(fmt.Sprintf("Verify %s and land it on %s?", r.Name, baseName(r)), func(m *model) tea.Cmd {
		return m.startJobOn(r, "landing", func() updateFunc { return m.backend.land(r) })
	})
}

func (b *backend) land(r row) updateFunc {
	deck, warnings := b.newCall()
	_, err := deck.Land(b.ctx, []*ledger.Worker{r.Load()}, land.Options{})
	return func(m *model) tea.Cmd {
		if err != nil {
			return m.showError(err)
		}
		m.moveOnFrom(r)
		return m.showResult(joinNonEmpty("  ", "landed "+r.Name+" on "+baseName(r), warnings()))
	}
}

// moveOnFrom selects the next worker that needs a person, unless they have turned to something else meanwhile.
func (m *model) moveOnFrom(landed row) {
	if m.workers.selected == landed.Number && m.canOpenPage() {
		m.workers.selectNextNeedingAttention()
	}
}
