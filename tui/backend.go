package tui

import (
	"context"
	"fmt"
	"image/color"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
)

// backend is how feeds and commands reach the repositories. Its methods do I/O, so Update calls none of them.
type backend struct {
	background
	repos    repositories
	comments commentStore

	scope        atomic.Pointer[ledger.Ledger] // the one repository to show, or nil for all
	scopeChanged chan struct{}                 // wakes feedWorkers

	rows atomic.Pointer[[]row] // written by publishRowsLocked

	// The rows are made from these.
	mu      sync.Mutex
	listing listing
	bases   baseFacts

	terminalColour atomic.Pointer[color.Color] // the terminal's background, once it is known
	tellPanes      chan struct{}               // wakes feedBackground
}

func newBackend(bg background, open Opener) *backend {
	return &backend{
		background:   bg,
		repos:        repositories{opener: open, opened: map[string]Repository{}},
		scopeChanged: make(chan struct{}, 1),
		tellPanes:    make(chan struct{}, 1),
	}
}

func (b *backend) currentRows() []row {
	if rows := b.rows.Load(); rows != nil {
		return *rows
	}
	return nil
}

// newCall returns a repository for one call, and a function that returns that call's warnings. The call's progress is shown
// beside the spinner, and its questions on the status line.
func (b *backend) newCall(a Repository) (call Repository, warnings func() string) {
	var mu sync.Mutex
	var collected []string
	notify := func(n notice.Notice) {
		if n.Level != notice.Warning {
			b.showProgress(n.Text)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		collected = append(collected, n.String())
	}
	warnings = func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(collected, "\n")
	}
	ask := func(q notice.Question) (string, error) {
		q.Details = joinNonEmpty("\n\n", warnings(), q.Details) // They may change the person's answer.
		return b.ask(q)
	}
	return a.With(notify, ask), warnings
}

// call lets work use a repository. It returns work's result, with any warnings on the lines after it.
func (b *backend) call(l *ledger.Ledger, work func(Repository) (string, error)) (string, error) {
	a, err := b.open(l)
	if err != nil {
		return "", err
	}
	call, warnings := b.newCall(a)
	result, err := work(call)
	return joinNonEmpty("\n", result, warnings()), err
}

// background connects a goroutine to the program.
type background struct {
	ctx  context.Context  // ends when the dashboard does
	send func(updateFunc) // passes an update to the event loop
}

// update is send for a change that starts no command.
func (b background) update(change func(*model)) {
	b.send(func(m *model) tea.Cmd {
		change(m)
		return nil
	})
}

// spawn runs f in a goroutine. It passes a panic to the event loop, where Bubble Tea restores the terminal before
// it reports the panic.
func (b background) spawn(f func()) {
	go func() {
		defer func() {
			if r := recover(); r != nil {
				report := fmt.Sprintf("%v\n\n%s", r, debug.Stack())
				b.send(func(*model) tea.Cmd { panic(report) })
			}
		}()
		f()
	}()
}

// wake signals on c, unless a signal is pending there already.
func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// waitFor waits for a signal on c. It returns false if ctx ends first.
func waitFor(ctx context.Context, c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// sleep waits for d, or for a signal on interrupt, which may be nil. It returns false if ctx has ended.
func sleep(ctx context.Context, d time.Duration, interrupt <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-interrupt:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
