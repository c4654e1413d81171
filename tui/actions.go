package tui

import (
	"errors"
	"fmt"
	"os"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/pane"
)

func (m *model) attach(r row) tea.Cmd {
	attach := func(in, out *os.File) error {
		a, err := m.backend.open(r.Ledger)
		if err != nil {
			return err
		}
		return a.Attach(m.backend.ctx, r.Worker, in, out)
	}
	return m.suspendFor(attach, func(m *model, err error) tea.Cmd {
		switch {
		case errors.Is(err, pane.ErrEnded):
			// Keys meant for the agent may still be coming.
			return tea.Batch(m.ignoreKeysBriefly(), m.showResult(r.Name+" has ended"))
		case err != nil:
			return m.showError(err)
		}
		return nil
	})
}

func (m *model) stop(r row) tea.Cmd {
	return m.confirm(fmt.Sprintf("Stop %s (%s)? Its worktree is kept.", r.fullName(), r.state), func(m *model) tea.Cmd {
		return m.startAction(r.Ledger, "stopping "+r.Name, func(call Repository) (string, error) {
			_, err := call.Stop(m.backend.ctx, []*ledger.Worker{r.Load()}, true)
			return "stopped " + r.Name, err
		})
	})
}

func (m *model) handBackConflict(r row) tea.Cmd {
	question := fmt.Sprintf("Merge %s into %s, and have it resolve any conflict?", baseName(r), r.Name)
	return m.confirm(question, func(m *model) tea.Cmd {
		return m.startAction(r.Ledger, "merging into "+r.Name, func(call Repository) (string, error) {
			_, err := call.Reply(m.backend.ctx, r.Load(), "", true)
			return "merged " + baseName(r) + " into " + r.Name, err
		})
	})
}

func hasConflict(_ *model, r row) bool { return r.state == worker.Rejected && r.Verdict().Conflicts() }

// quit asks first if it would interrupt a job or lose text.
func (m *model) quit(row) tea.Cmd {
	quit := func(*model) tea.Cmd { return tea.Quit }
	switch {
	case len(m.jobs) > 0:
		return m.confirm("Still "+m.jobs[0].label+". Quit anyway?", quit)
	case m.hasUnsentText():
		return m.confirm("You have text that was not sent. Quit anyway?", quit)
	}
	return tea.Quit
}

func (m *model) hasUnsentText() bool {
	for _, reply := range m.replies {
		if reply.message.text() != "" {
			return true
		}
	}
	return m.form != nil && m.form.goal.text() != ""
}
