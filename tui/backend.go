package tui

import (
	"image/color"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
)

// backend is how feeds and commands reach the repository. Its methods do I/O, so Update calls none of them.
type backend struct {
	background
	app    Repository // it asks nothing and drops its notices; see newCall
	ledger *ledger.Ledger
	rows   atomic.Pointer[[]row] // written by publishRowsLocked

	// The rows are made from these.
	mu      sync.Mutex
	workers []*ledger.Worker
	bases   baseFacts

	terminalColour atomic.Pointer[color.Color] // the terminal's background, once it is known
	tellPanes      chan struct{}               // wakes feedBackground
}

func newBackend(bg background, a Repository) *backend {
	return &backend{background: bg, app: a, tellPanes: make(chan struct{}, 1)}
}

func (b *backend) currentRows() []row {
	if rows := b.rows.Load(); rows != nil {
		return *rows
	}
	return nil
}

// newCall returns the app for one call, and a function that returns that call's warnings. The call's progress is shown
// beside the spinner, and its questions on the status line.
func (b *backend) newCall() (call Repository, warnings func() string) {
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
	return b.app.With(notify, ask), warnings
}
