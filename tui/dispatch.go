package tui

import (
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/wave"
)

// brief is the form as dispatch's command line.
func (f *form) brief() briefs.Input {
	in := briefs.Input{Flags: map[string][]string{}}
	for i, key := range lineKeys {
		if value := strings.TrimSpace(f.lines[i].Value()); value != "" {
			in.Flags[key] = []string{value}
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

// send closes the form as soon as the ledger has the brief, and not before.
func (f *form) send(m *model) tea.Cmd {
	in := f.brief()
	if in.Prompt == "" && in.Paths == nil {
		f.focus, f.problem = goalBox, []string{"the goal is empty"}
		return nil
	}
	f.sending, f.problem = true, nil
	filed := func(workers []*ledger.Worker) {
		m.source.tell(func(m *model) tea.Cmd {
			m.close(f)
			m.form, m.roster.awaited = f.next(m.agents), workers[0].Number
			m.roster.narrow("")
			return nil
		})
	}
	return m.start("dispatching", func() outcome {
		deck, warnings := m.source.call()
		workers, err := deck.Dispatch(m.source.ctx, panes.DispatchOptions{Input: in, OnCreated: filed})
		err = unlessAtDialog(err)
		return func(m *model) tea.Cmd {
			if f.sending = false; err == nil {
				return m.say(joined("  ", "dispatched "+names(workers), warnings()))
			} else if m.form == f {
				f.problem = inert(apperr.Text(err))
			}
			if m.page == f {
				return nil
			}
			return m.fail(err)
		}
	})
}

func (m *model) startReady(row) tea.Cmd {
	return m.attempt("starting the ready workers", func() (string, error) {
		deck, warnings := m.source.call()
		moved, err := wave.Ready(m.source.ctx, deck, false, 0)
		if len(moved) == 0 {
			return "none of your waiting workers is ready to start", err
		}
		return joined("  ", "started "+names(moved), warnings()), unlessAtDialog(err)
	})
}

// unlessAtDialog drops the errors that say only that an agent is not yet at its
// prompt: its tile shows why.
func unlessAtDialog(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var kept []error
		for _, one := range joined.Unwrap() {
			kept = append(kept, unlessAtDialog(one))
		}
		return errors.Join(kept...)
	} else if errors.Is(err, panes.ErrNotReady) {
		return nil
	}
	return err
}

func names(workers []*ledger.Worker) string {
	var all []string
	for _, w := range workers {
		all = append(all, w.Name)
	}
	return strings.Join(all, ", ")
}
