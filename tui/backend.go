package tui

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wavedeck/wavedeck/panes"
)

// backend is how feeds and commands reach the repository. Its methods do I/O, so Update calls none of them.
type backend struct {
	background
	deck panes.Deck
	rows atomic.Pointer[[]row] // written by feedWorkers
}

func (b *backend) currentRows() []row {
	if rows := b.rows.Load(); rows != nil {
		return *rows
	}
	return nil
}

// newCall returns the deck for one call, and a function that returns that call's warnings.
func (b *backend) newCall() (deck *panes.Deck, warnings func() string) {
	var mu sync.Mutex
	var said []string
	take := func() []string {
		mu.Lock()
		defer mu.Unlock()
		lines := said
		said = nil
		return lines
	}
	deck = new(b.deck)
	deck.Warn = func(line string) {
		mu.Lock()
		defer mu.Unlock()
		said = append(said, line)
	}
	deck.Ask = func(prompt string) (string, error) {
		text, yesNo := strings.CutSuffix(strings.TrimSpace(prompt), " [y/N]")
		return b.ask(text, yesNo, strings.Join(take(), "\n"))
	}
	return deck, func() string {
		progress := func(line string) bool { return !strings.HasPrefix(line, "warning:") }
		return strings.Join(slices.DeleteFunc(take(), progress), "  ")
	}
}
