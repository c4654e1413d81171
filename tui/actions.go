package tui

import (
	"context"
	"errors"
	"fmt"
	"os"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/pane"
)

func (m *model) attach(r row) tea.Cmd {
	return m.lend(func(in, out *os.File) error {
		return host.Address(r.WorkerDir).Attach(m.source.ctx, pane.Terminal{In: in, Out: out, Name: r.Name, DetachKey: m.detachKey})
	}, func(m *model, err error) tea.Cmd {
		if errors.Is(err, pane.ErrEnded) {
			m.deafUntil = m.now.Add(reaction) // Keys meant for the agent may still be coming.
			return m.say(r.Name + " has ended")
		} else if err != nil {
			return m.fail(err)
		}
		return nil
	})
}

func (m *model) stop(r row) tea.Cmd {
	return m.ask(fmt.Sprintf("Stop %s (%s)? Its worktree is kept.", r.Name, r.state), func(m *model) tea.Cmd {
		return m.attempt("stopping "+r.Name, func() (string, error) {
			_, err := m.source.deck.Stop(context.TODO(), []*ledger.Worker{r.Load()}, true)
			return "stopped " + r.Name, err
		})
	})
}

func (m *model) accept(r row) tea.Cmd {
	return m.attempt("accepting "+r.Name, func() (string, error) {
		_, err := m.source.deck.Accept(context.TODO(), r.Load(), false)
		return "accepted " + r.Name, err
	})
}

func (m *model) land(r row) tea.Cmd {
	base := text.Escape(r.Spec.Base)
	if r.Spec.BaseBranch != "" {
		base = text.Escape(r.Spec.BaseBranch)
	}
	return m.ask(fmt.Sprintf("Verify %s and land it on %s?", r.Name, base), func(m *model) tea.Cmd {
		return m.attempt("landing "+r.Name, func() (string, error) {
			deck, warnings := m.source.call()
			_, err := deck.Land(m.source.ctx, []*ledger.Worker{r.Load()}, land.Options{})
			return joined("  ", "landed "+r.Name+" on "+base, warnings()), err
		})
	})
}

// load fetches a page off the event loop, and opens it unless the person has
// moved on to something else.
func (m *model) load(label string, fetch func() (page, error)) tea.Cmd {
	return m.start(label, func() outcome {
		p, err := fetch()
		return func(m *model) tea.Cmd {
			if err != nil {
				return m.fail(err)
			}
			if m.page == nil && m.typing == nil && m.filter == nil {
				m.page = p
			}
			return nil
		}
	})
}

func (m *model) openDiff(r row) tea.Cmd {
	return m.load("comparing "+r.Name, func() (page, error) {
		work, err := changes.Diff(context.TODO(), r.Load())
		if err != nil {
			return nil, err
		} else if len(work.Files) == 0 {
			return nil, errors.New(r.Name + " has no change to show")
		}
		return newDiff(r.Name, work.Files), nil
	})
}

func (m *model) openScrollback(r row) tea.Cmd {
	if len(m.jobs) > 0 && m.jobs[len(m.jobs)-1].label == "reading "+r.Name {
		return nil // One turn of the wheel is many events.
	}
	return m.load("reading "+r.Name, func() (page, error) { return m.source.scrollback(r.Worker) })
}

func (m *model) openTranscript(r row) tea.Cmd {
	return m.load("reading "+r.Name, func() (page, error) { return m.source.conversation(r.Worker, 0) })
}
