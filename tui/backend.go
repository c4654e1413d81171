package tui

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wavedeck/wavedeck/internal/app"
	notices "github.com/wavedeck/wavedeck/internal/notice"
)

// backend is how feeds and commands reach the repository. Its methods do I/O, so Update calls none of them.
type backend struct {
	background
	deck app.App
	rows atomic.Pointer[[]row] // written by feedWorkers
}

func (b *backend) currentRows() []row {
	if rows := b.rows.Load(); rows != nil {
		return *rows
	}
	return nil
}

// newCall returns the app for one call, and a function that returns that call's warnings.
func (b *backend) newCall() (deck *app.App, warnings func() string) {
	var mu sync.Mutex
	var said []string
	notify := func(n notices.Notice) {
		mu.Lock()
		defer mu.Unlock()
		if n.Level == notices.Warning {
			said = append(said, n.String())
		}
	}
	warnings = func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(said, "  ")
	}
	ask := func(q app.Question) (string, error) {
		if q.Default != "" {
			q.Text += " [" + q.Default + "]"
		}
		return b.ask(q.Text, q.YesNo, strings.TrimSpace(warnings()+"\n"+q.Details))
	}
	return b.deck.With(notify, ask), warnings
}
