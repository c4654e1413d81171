// Package tui is the dashboard: the workers, their live panes, and a key for each thing that a person does to them.
// Quitting or killing it leaves every worker running. It acts only through a Repository, of which it has one for each repository.
//
// It is a Bubble Tea program with one model (model.go). The files are named for what they do:
//
//   - view_*.go draw the overview, which is the list of workers beside a grid of tiles. A tile shows one pane.
//   - page_*.go are the pages that replace the overview until they are closed.
//   - feed_*.go are the goroutines that keep the model up to date.
//   - keys.go is the table of keys, and actions.go and land.go are what they do to a worker.
//   - painter.go writes frames to the terminal, in place of Bubble Tea's renderer.
package tui

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// Options say what the dashboard shows at first.
type Options struct {
	Here     Repository // the one in which it is started, or nil
	AllRepos bool       // it is implied if Here is nil
	Open     Opener     // for the others
	Banner   string     // a line shown under the header
}

// Run shows the dashboard on this process's terminal, which it must have, until the person quits, ctx ends or a signal
// ends it. None of those is an error.
func Run(ctx context.Context, o Options) error {
	readSettings := func() (settings.Settings, error) { return settings.Load("") }
	if o.Here != nil {
		readSettings = o.Here.Settings
	}
	s, err := readSettings()
	if err != nil {
		return err
	}
	detachKey := cmp.Or(s.DetachKey, pane.DefaultDetachKey)
	if _, err := screen.ParseDetachKey(detachKey); err != nil {
		return err
	}
	// Bubble Tea's own handler ignores signals while a pane or an editor has the terminal.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	var program *tea.Program
	send := func(update updateFunc) { program.Send(update) }
	b := newBackend(background{ctx, send}, o.Open)
	m := newModel(b)
	m.banner = o.Banner
	m.detachKey = detachKey
	if o.Here != nil {
		m.startedIn, _ = b.repos.keep(o.Here).Place()
	}
	if o.AllRepos {
		m.setScope(nil)
	} else {
		m.setScope(m.startedIn)
	}
	program = tea.NewProgram(m, tea.WithOutput(m.painter), tea.WithoutSignalHandler(), tea.WithFilter(m.painter.currentSize))

	// Bubble Tea reads the size before it listens for changes, so it misses one in between.
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer close(resized)
	defer signal.Stop(resized)
	go func() {
		for range resized {
			program.Send(tea.WindowSizeMsg{})
		}
	}()

	b.spawn(b.feedWorkers)
	b.spawn(b.feedDiffStats)
	b.spawn(b.feedBases)
	b.spawn(b.feedBackground)
	b.spawn(b.feedSparklines)
	b.spawn(b.feedDevURLs)
	b.spawn(func() { m.tiles.deliver(m.showFrames) })
	b.spawn(func() { m.handleKeySignals(ctx, stop) })
	cancelQuit := context.AfterFunc(ctx, program.Quit)
	defer cancelQuit()

	_, err = program.Run()
	m.saveComments()
	if ctx.Err() != nil {
		return nil // After a hang-up, the error says only that there is no terminal to restore.
	}
	return err
}

// handleKeySignals calls stop on SIGINT, unless that came from a ctrl+c meant for an editor. It ignores SIGQUIT,
// which a second ctrl+\ sends just after a detach, before the terminal is in raw mode again.
func (m *model) handleKeySignals(ctx context.Context, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(signals)
	for {
		select {
		case <-ctx.Done():
			return
		case s := <-signals:
			m.mu.Lock()
			meantForEditor := m.suspended || time.Since(m.resumedAt) <= keyGrace
			m.mu.Unlock()
			if s == syscall.SIGINT && !meantForEditor {
				stop()
			}
		}
	}
}
