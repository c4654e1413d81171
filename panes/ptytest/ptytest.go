// Package ptytest runs a program in a real pty, types to it and reads its screen. The dashboard's tests and the
// screenshot tool use it.
package ptytest

import (
	"bytes"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// timeout limits every wait, so that a test fails and does not hang.
const timeout = 60 * time.Second

// A Terminal is a pty, its emulated screen and the program in it.
type Terminal struct {
	cmd     *exec.Cmd
	pty     *os.File
	changed chan struct{}
	ended   chan struct{}
	err     error

	mu     sync.Mutex
	screen *screen.Screen
	raw    []byte
}

// Start runs cmd in a new terminal, which answers queries as a dark one would.
func Start(cmd *exec.Cmd, cols, rows int) (*Terminal, error) {
	return StartWithBackground(cmd, cols, rows, color.Black)
}

// StartWithBackground is Start for a terminal of any colour.
func StartWithBackground(cmd *exec.Cmd, cols, rows int, background color.Color) (*Terminal, error) {
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	if err != nil {
		return nil, err
	}
	t := &Terminal{
		cmd:     cmd,
		pty:     master,
		screen:  screen.New(cols, rows),
		changed: make(chan struct{}, 1),
		ended:   make(chan struct{}),
	}
	t.screen.SetBackground(background)
	go t.read()
	return t, nil
}

func (t *Terminal) read() {
	defer close(t.ended)
	buf := make([]byte, 32<<10)
	for {
		n, err := t.pty.Read(buf)
		if err != nil {
			t.err = t.cmd.Wait()
			return
		}
		t.mu.Lock()
		t.raw = append(t.raw, buf[:n]...)
		_, _ = t.screen.Write(buf[:n])
		replies := string(t.screen.TakeReplies())
		t.mu.Unlock()
		t.Type(replies)
		async.Notify(t.changed)
	}
}

// Type sends bytes as the keyboard would.
func (t *Terminal) Type(keys string) {
	if keys != "" {
		_, _ = t.pty.WriteString(keys) // If this fails, so does the next wait.
	}
}

// Resize changes the window.
func (t *Terminal) Resize(cols, rows int) error {
	t.WithScreen(func(s *screen.Screen) { s.Resize(cols, rows) })
	return pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
}

// WithScreen calls f with the screen.
func (t *Terminal) WithScreen(f func(*screen.Screen)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f(t.screen)
}

// WaitUntil waits for ok to be true of a screen that is not half drawn.
func (t *Terminal) WaitUntil(what string, ok func(*screen.Screen) bool) error {
	deadline := time.After(timeout)
	for lastTry := false; ; {
		var met bool
		var text string
		t.WithScreen(func(s *screen.Screen) { met, text = !s.Signals().Syncing && ok(s), s.Text() })
		if met {
			return nil
		}
		if lastTry {
			return fmt.Errorf("never saw %s; the screen is:\n%s", what, text)
		}
		select {
		case <-t.changed:
		case <-t.ended:
			lastTry = true
		case <-deadline:
			lastTry = true
		}
	}
}

// WaitForText waits for all the texts to be on the screen at once.
func (t *Terminal) WaitForText(texts ...string) error {
	return t.WaitUntil(fmt.Sprintf("%q", texts), func(s *screen.Screen) bool {
		shown := s.Text()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) })
	})
}

// WaitForOutput waits for the program to have written a sequence, at any time.
func (t *Terminal) WaitForOutput(sequence string) error {
	return t.WaitUntil(fmt.Sprintf("%q in the output", sequence), func(*screen.Screen) bool {
		return bytes.Contains(t.raw, []byte(sequence))
	})
}

// Wait waits for the program to exit, and returns its error.
func (t *Terminal) Wait() error {
	select {
	case <-t.ended:
		return t.err
	case <-time.After(timeout):
		return fmt.Errorf("%s did not end", t.cmd)
	}
}

// Close kills the program if it still runs.
func (t *Terminal) Close() {
	_ = t.cmd.Process.Kill()
	_ = t.Wait()
	_ = t.pty.Close()
}
