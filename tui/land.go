package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

func baseName(r row) string { return text.Escape(cmp.Or(r.Spec.BaseBranch, r.Spec.Base)) }

func (m *model) land(r row) tea.Cmd {
	return m.confirm(landQuestion(r), func(m *model) tea.Cmd { return m.landNow(r) })
}

func landQuestion(r row) string {
	return fmt.Sprintf("Verify %s and land it on %s?", r.Name, baseName(r))
}

func (m *model) landNow(r row) tea.Cmd {
	b := m.backend
	return m.startJobOn(r, "landing", func() updateFunc {
		if !b.app.SignsCommits(b.ctx) {
			return b.land(b.ctx, r)
		}
		// Run the slow checks while the dashboard is still in view. Landing then reuses the verdict.
		if w := r.Load(); len(w.Spec.Check) > 0 && w.Final() != nil {
			_, _ = b.app.Verify(b.ctx, w, verify.Options{}) // Landing meets any error again, and reports it.
		}
		return func(m *model) tea.Cmd { return m.landAndSign(r) }
	})
}

// landAndSign lands with the dashboard out of the way, because the signing program may ask for a passphrase.
func (m *model) landAndSign(r row) tea.Cmd {
	var showOutcome updateFunc
	run := func(_, out *os.File) error {
		fmt.Fprintf(out, "Landing %s, with a signed commit.\n", r.Name)
		ctx, stop := signal.NotifyContext(m.backend.ctx, os.Interrupt)
		defer stop()
		showOutcome = m.backend.land(ctx, r)
		return nil
	}
	suspend := func(m *model) tea.Cmd {
		return m.suspendFor(run, func(m *model, err error) tea.Cmd {
			if showOutcome == nil {
				return m.showError(err) // The terminal could not be released.
			}
			return showOutcome(m)
		})
	}
	if m.canOpenPage() {
		return suspend(m)
	}
	// The person may be typing, and their keys must not be taken for a passphrase.
	return m.showPrompt(newYesNoQuestion("Sign and land "+r.Name+" now?", suspend))
}

func (b *backend) land(ctx context.Context, r row) updateFunc {
	call, warnings := b.newCall()
	_, err := call.Land(ctx, []*ledger.Worker{r.Load()}, land.Options{})
	return func(m *model) tea.Cmd {
		if err != nil {
			return m.showError(err)
		}
		m.moveOnFrom(r)
		return m.showResult(joinNonEmpty("\n", "landed "+r.Name+" on "+baseName(r), warnings()))
	}
}

// moveOnFrom selects the next worker that needs a person, unless they have turned to something else meanwhile.
func (m *model) moveOnFrom(landed row) {
	if diff := m.diffs[landed.Number]; diff != nil && diff.editing == nil {
		m.closePage(diff)
	}
	if m.workers.selected == landed.Number && m.canOpenPage() {
		m.workers.selectNextNeedingAttention()
	}
}
