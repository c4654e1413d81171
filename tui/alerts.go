package tui

import (
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// alert rings the bell and sends a desktop notification about workers that have just come to need a person.
func (m *model) alert(rows []row) tea.Cmd {
	if !m.flash.isError {
		m.flash = flash{} // It would cover the worker's summary.
	}
	body := ansi.Strip(m.drawSentence(rows[0]))
	if len(rows) > 1 {
		body += ", and " + text.Count(len(rows)-1, "other")
	}
	return tea.Batch(tea.Raw("\a"), tea.Notify(m.windowTitle(), body))
}

// newlyNeedingAttention returns the rows of now that need a person for a reason that they did not have before.
func newlyNeedingAttention(before, now []row) []row {
	previous := map[worker.WorkerID]worker.Transition{}
	for _, r := range before {
		if r.needsAttention() {
			previous[r.ID()] = worker.Transition{State: r.state, At: r.since}
		}
	}
	var fresh []row
	for _, r := range now {
		old := previous[r.ID()]
		// A second dialog or question may follow the first with no other state seen in between, so compare their
		// times. That does not work for the other states, whose times may change each time that they are read.
		asksAgain := r.urgency() == asking && !old.At.Equal(r.since)
		isNew := old.State != r.state || asksAgain
		isKnown := r.IsPersonsTurn() && !r.TurnIsNews() // They have just left its pane.
		if r.needsAttention() && isNew && !isKnown {
			fresh = append(fresh, r)
		}
	}
	return fresh
}

func (m *model) selectNextNeedingAttention(row) tea.Cmd {
	if m.workers.needAttention == 0 {
		return m.showResult("no worker needs you")
	}
	m.workers.selectNext(m.workers.mostUrgent())
	return nil
}
