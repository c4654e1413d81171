package pane

import (
	"context"
	"time"

	"golang.org/x/sys/unix"
)

// TypeIfReading types one key if the program has read all its input. It takes the key back if the program does not
// read it within the timeout: left in the pty, it would answer whatever the program shows next. Call it during a Hold.
func (p *Pane) TypeIfReading(ctx context.Context, key byte, timeout time.Duration) error {
	p.mu.Lock()
	prog := p.program
	p.mu.Unlock()
	if prog == nil {
		return ErrEnded
	}
	tty, err := unix.Open(prog.tty, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(tty)
	if hasUnreadInput(tty) {
		return nil
	}
	if err := p.Type(ctx, []byte{key}); err != nil {
		return err
	}
	// A read by the program makes no event, so this polls.
	for end := time.Now().Add(timeout); hasUnreadInput(tty); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			_, _ = unix.Read(tty, make([]byte, 1)) // it fails if the program has just taken the key
			break
		}
	}
	return nil
}
