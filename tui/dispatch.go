package tui

import (
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// brief returns what the form holds, as dispatch takes it.
func (f *form) brief() briefs.Input {
	in := briefs.Input{Flags: map[string][]string{}}
	for _, line := range f.lines {
		if value := strings.TrimSpace(line.Value()); value != "" {
			in.Flags[line.key] = []string{value}
		}
	}
	switch goal := f.goal.text(); {
	case f.file != "":
		in.Paths = []string{f.file}
	case strings.HasPrefix(goal, "---\n"): // front matter, for the keys that have no line
		in.Paths, in.Stdin = []string{"-"}, strings.NewReader(goal)
	default:
		in.Prompt = goal
	}
	return in
}

// send dispatches the brief. The form stays open until the worker has been created, so a refusal loses no text.
func (f *form) send(m *model) tea.Cmd {
	in, pane := f.brief(), f.pane
	if in.Prompt == "" && in.Paths == nil {
		f.focus, f.problem = goalInput, []string{"the goal is empty"}
		return nil
	}
	f.sending, f.problem = true, nil
	onCreated := func(workers []*ledger.Worker) {
		m.backend.send(func(m *model) tea.Cmd {
			m.closePage(f)
			m.form = f.next(m.agents)
			m.workers.selectWhenListed = workers[0].Number
			m.workers.setFilter("")
			return nil
		})
	}
	return m.startJob("dispatching", func() updateFunc {
		call, warnings := m.backend.newCall()
		workers, err := call.Start(m.backend.ctx, in, pane, onCreated)
		err = dropNotReady(err)
		return func(m *model) tea.Cmd {
			f.sending = false
			if err == nil {
				return m.showResult(joinNonEmpty("\n", "dispatched "+describe.Names(workers), warnings()))
			}
			f.problem = escapeLines(apperr.Text(err))
			if m.page == f {
				return nil // The form shows it.
			}
			return m.showError(err)
		}
	})
}

func (m *model) startReady(row) tea.Cmd {
	return m.startAction("starting the ready workers", func() (string, error) {
		call, warnings := m.backend.newCall()
		started, err := call.DispatchReady(m.backend.ctx, false, 0)
		if len(started) == 0 {
			return "none of your waiting workers is ready to start", err
		}
		return joinNonEmpty("\n", "started "+describe.Names(started), warnings()), dropNotReady(err)
	})
}

// dropNotReady removes the errors that say only that an agent is not yet at its prompt. Its tile shows why.
func dropNotReady(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var kept []error
		for _, one := range joined.Unwrap() {
			kept = append(kept, dropNotReady(one))
		}
		return errors.Join(kept...)
	}
	if errors.Is(err, panes.ErrNotReady) {
		return nil
	}
	return err
}
