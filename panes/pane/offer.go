package pane

import (
	"context"
	"time"

	"golang.org/x/sys/unix"
)

// Offer types one key if the program has read all its input, and takes the key back if it is not read in time. Left
// in the pty, it would go to whatever the program draws when it next reads. Call it during a Hold.
func (p *Pane) Offer(ctx context.Context, key byte, patience time.Duration) error {
	p.mu.Lock()
	g := p.program
	p.mu.Unlock()
	if g == nil {
		return ErrEnded
	}
	tty, err := unix.Open(g.tty, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(tty)
	unread := func() bool {
		var set unix.FdSet
		set.Set(tty)
		n, _ := unix.Select(tty+1, &set, nil, nil, &unix.Timeval{})
		return n > 0
	}
	if unread() {
		return nil
	}
	if err := p.Type(ctx, []byte{key}); err != nil {
		return err
	}
	// Nothing tells of a read, so this looks.
	for end := time.Now().Add(patience); unread(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			_, _ = unix.Read(tty, make([]byte, 1)) // it fails if the program has just taken the key
			break
		}
	}
	return nil
}
