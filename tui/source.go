package tui

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
)

// source is the repository as the feeds and the commands see it. Its methods
// do I/O, so Update calls none.
type source struct {
	background
	deck panes.Deck
	rows atomic.Pointer[[]row]
}

func (s *source) current() []row {
	if rows := s.rows.Load(); rows != nil {
		return *rows
	}
	return nil
}

// call returns the deck for one call, and a function that takes its warnings.
func (s *source) call() (deck *panes.Deck, warnings func() string) {
	var mu sync.Mutex
	var said []string
	take := func() []string {
		mu.Lock()
		defer mu.Unlock()
		lines := said
		said = nil
		return lines
	}
	deck = new(s.deck)
	deck.Warn = func(line string) {
		mu.Lock()
		defer mu.Unlock()
		said = append(said, line)
	}
	deck.Ask = func(prompt string) (string, error) { return s.consult(prompt, strings.Join(take(), "\n")) }
	return deck, func() string {
		progress := func(line string) bool { return !strings.HasPrefix(line, "warning:") }
		return strings.Join(slices.DeleteFunc(take(), progress), "  ")
	}
}

func (s *source) scrollback(w *ledger.Worker) (*reader, error) {
	screen, err := host.Address(w.WorkerDir).Screen(true)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(w.Name + " has printed nothing")
	} else if err != nil {
		return nil, err
	}
	lines := allLines(screen)
	return &reader{title: w.Name, aside: count(len(lines), "line"), follow: true, compose: func(m *model, _ int) []string {
		if m.theme.light {
			legible(lines)
		}
		return lines
	}}, nil
}

func (s *source) conversation(w *ledger.Worker, brief int) (*reader, error) {
	w = w.Load()
	entries, err := s.deck.Transcript(w)
	if err != nil {
		return nil, err
	}
	return &reader{title: w.Name, aside: tokens(panes.Usage(w)), follow: true, compose: func(m *model, width int) []string {
		return m.theme.transcript(entries, width, brief)
	}}, nil
}
