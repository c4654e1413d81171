// Package tui is the dashboard: the workers, their live panes, and a key for
// each thing that a person does to them. It owns nothing. Quitting or killing
// it leaves every worker running, and it acts only through the functions that
// the commands call.
package tui

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// Options adjust the dashboard.
type Options struct {
	// Banner is a line shown under the header.
	Banner string
}

// Run shows the dashboard on this process's terminal until the person quits,
// ctx ends or the process is told to end. None of those is an error.
func Run(ctx context.Context, deck *panes.Deck, o Options) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return apperr.Errorf("the dashboard needs a terminal").
			WithHint(`"wavedeck ls" lists the workers, and "wavedeck --help" the commands`)
	}
	settings, err := deck.Settings()
	if err != nil {
		return err
	}
	detachKey := cmp.Or(settings.DetachKey, pane.DefaultDetachKey)
	if _, err := screen.ParseDetachKey(detachKey); err != nil {
		return err
	}
	// Bubble Tea's own handler is deaf while a pane or an editor has the terminal.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	var program *tea.Program
	s := &source{background: background{ctx, func(o outcome) { program.Send(o) }}, deck: *deck}
	s.deck.Warn, s.deck.Ask = nil, nil // They would write over the screen; see call.
	m := newModel(s)
	m.banner, m.detachKey, m.agents = o.Banner, detachKey, agents.Names(settings.Agents)
	m.root = cmp.Or(deck.Repo.Here, deck.Ledger.Checkout)
	m.place = filepath.Base(deck.Ledger.Checkout)
	program = tea.NewProgram(m, tea.WithOutput(m.painter), tea.WithoutSignalHandler())

	for _, feed := range []func(){s.watch, s.survey, s.takePulses, s.nameBranch, func() { m.tiles.pace(m.takeShots) }} {
		s.spawn(feed)
	}
	s.spawn(func() { m.heedKeySignals(ctx, stop) })
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err = program.Run(); ctx.Err() == nil {
		return err
	}
	return nil // After a hang-up there is no terminal to restore.
}

// heedKeySignals ends the dashboard on SIGINT, unless that is a ctrl+c meant for
// an editor. SIGQUIT is a second ctrl+\ in the cooked moment after a detach.
func (m *model) heedKeySignals(ctx context.Context, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(signals)
	for {
		select {
		case <-ctx.Done():
			return
		case s := <-signals:
			m.mu.Lock()
			if s == syscall.SIGINT && !m.lent && time.Since(m.returned) > reaction {
				stop()
			}
			m.mu.Unlock()
		}
	}
}

// nameBranch is a feed because it asks git, which the first frame should not wait for.
func (s *source) nameBranch() {
	if base, err := s.deck.Repo.Resolve(context.TODO(), ""); err == nil && base.Branch != "" {
		s.tell(func(m *model) tea.Cmd { m.place += "@" + base.Branch; return nil })
	}
}
