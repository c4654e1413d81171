// Package ptytest is a person's terminal with no person: it runs a program in a
// real pty, types at it and reads its screen. The dashboard's tests and its
// picture use it.
package ptytest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// patience bounds every wait, so that a fault is an error and not a hang.
const patience = 60 * time.Second

// Desk is one terminal and the program in it.
type Desk struct {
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
func Start(cmd *exec.Cmd, cols, rows int) (*Desk, error) {
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	if err != nil {
		return nil, err
	}
	d := &Desk{cmd: cmd, pty: master, screen: screen.New(cols, rows), changed: make(chan struct{}, 1), ended: make(chan struct{})}
	go d.read()
	return d, nil
}

func (d *Desk) read() {
	defer close(d.ended)
	buf := make([]byte, 32<<10)
	for {
		n, err := d.pty.Read(buf)
		if err != nil {
			d.err = d.cmd.Wait()
			return
		}
		d.mu.Lock()
		d.raw = append(d.raw, buf[:n]...)
		_, _ = d.screen.Write(buf[:n])
		replies := string(d.screen.TakeReplies())
		d.mu.Unlock()
		d.Type(replies)
		select {
		case d.changed <- struct{}{}:
		default:
		}
	}
}

// Type sends bytes as the keyboard would.
func (d *Desk) Type(keys string) {
	if keys != "" {
		_, _ = d.pty.WriteString(keys) // The next wait shows that nothing came of it.
	}
}

// Resize changes the window.
func (d *Desk) Resize(cols, rows int) error {
	d.Look(func(s *screen.Screen) { s.Resize(cols, rows) })
	return pty.Setsize(d.pty, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
}

// Look calls f with the screen.
func (d *Desk) Look(f func(*screen.Screen)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f(d.screen)
}

// Until waits for ok to be true of a screen that is not half drawn.
func (d *Desk) Until(what string, ok func(*screen.Screen) bool) error {
	deadline := time.After(patience)
	for over := false; ; {
		var met bool
		var text string
		d.Look(func(s *screen.Screen) { met, text = !s.Signals().Syncing && ok(s), s.Text() })
		if met {
			return nil
		} else if over {
			return fmt.Errorf("never saw %s; the screen is:\n%s", what, text)
		}
		select {
		case <-d.changed:
		case <-d.ended:
			over = true
		case <-deadline:
			over = true
		}
	}
}

// See waits for all the texts to be on the screen at once.
func (d *Desk) See(texts ...string) error {
	return d.Until(fmt.Sprintf("%q", texts), func(s *screen.Screen) bool {
		shown := s.Text()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) })
	})
}

// Receive waits for the program to have written a sequence, at any time.
func (d *Desk) Receive(sequence string) error {
	return d.Until(fmt.Sprintf("%q in the output", sequence), func(*screen.Screen) bool { return bytes.Contains(d.raw, []byte(sequence)) })
}

// Wait returns what the program's Wait does.
func (d *Desk) Wait() error {
	select {
	case <-d.ended:
		return d.err
	case <-time.After(patience):
		return fmt.Errorf("%s did not end", d.cmd)
	}
}

// Close kills the program if it still runs.
func (d *Desk) Close() {
	_ = d.cmd.Process.Kill()
	_ = d.Wait()
	_ = d.pty.Close()
}
