package tui

import (
	"errors"
	"slices"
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
	for i, line := range f.lines {
		switch value := strings.TrimSpace(line.Value()); {
		case value == "" || i == repoInput:
		case i == howInput:
			in.Flags[value] = []string{"true"}
		default:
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

// send dispatches the brief. The form stays open until the worker has been created, so a refusal loses no text. For an
// interactive agent it stays until that has the terminal, so that no early word for the agent is taken for a key.
func (f *form) send(m *model) tea.Cmd {
	in, pane, folder, attaches := f.brief(), f.pane, f.repoFolder(), f.isInteractive()
	problem := func(input int, words string) tea.Cmd {
		f.focus, f.problem = input, []string{words}
		return nil
	}
	switch how := f.lines[howInput]; {
	case in.Prompt == "" && in.Paths == nil && !attaches:
		return problem(goalInput, "the goal is empty")
	case folder == "":
		return problem(repoInput, "choose a repository, or type its folder")
	case pane != "" && folder != f.defaultRepo: // A worker there may have the same name.
		return problem(repoInput, "a further brief goes to the repository of "+pane+", so leave repo empty")
	case !how.showsChoice():
		return problem(howInput, "how is empty, or "+strings.Join(how.choices, " or "))
	}
	f.sending, f.problem = true, nil

	onCreated := func(workers []*ledger.Worker) {
		m.backend.update(func(m *model) {
			if !attaches {
				m.closePage(f)
			}
			m.form = f.next()
			m.workers.selectWhenListed = workers[0].ID()
			m.workers.setFilter("")
			if m.scope != nil && m.scope.Key != workers[0].Ledger.Key {
				m.setScope(nil)
			}
		})
	}
	return m.startJob("dispatching", func() updateFunc {
		var workers []*ledger.Worker
		var warned string
		a, err := m.backend.openFolder(folder)
		if err == nil {
			call, warnings := m.backend.newCall(a)
			workers, err = call.Start(m.backend.ctx, in, pane, onCreated)
			err, warned = dropNotReady(err), warnings()
		}
		return func(m *model) tea.Cmd {
			f.sending = false
			isInView, wasCreated := m.page == f, m.form != f
			if wasCreated {
				m.closePage(f)
			}
			if err != nil {
				f.problem = escapeLines(apperr.Text(err))
				if m.page == f {
					return nil
				}
				return m.showError(err)
			}
			result := m.showResult(joinNonEmpty("\n", "dispatched "+describe.Names(workers), warned))
			if attaches && isInView && len(workers) == 1 && workers[0].Live {
				return tea.Batch(result, m.attach(row{Worker: workers[0]}))
			}
			return result
		}
	})
}

// startReady starts the ready workers of the selected worker's repository or, if that has none, of the first that has.
func (m *model) startReady(selected row) tea.Cmd {
	ready := slices.DeleteFunc(slices.Clone(m.workers.all), func(r row) bool { return !r.ready })
	if len(ready) > 0 && !slices.ContainsFunc(ready, func(r row) bool { return r.repo == selected.repo }) {
		selected = ready[0]
	}
	var only []*ledger.Worker
	if selected.ready && selected.Spec.AwaitsApproval { // an outsider's issue is approved by itself
		only = append(only, selected.Worker)
	}
	return m.inCurrentRepo(selected, func(l *ledger.Ledger) tea.Cmd {
		return m.startAction(l, "starting the ready workers", func(call Repository) (string, error) {
			started, err := call.DispatchReady(m.backend.ctx, false, 0, only...)
			if len(started) == 0 {
				return "none of your waiting workers is ready to start", err
			}
			return "started " + describe.Names(started), dropNotReady(err)
		})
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
