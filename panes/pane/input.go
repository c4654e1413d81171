package pane

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/internal/socket"
)

// maxQueued bounds the input kept for a program that reads none. Past it,
// answers to queries are dropped and a viewer that types is cut off.
const maxQueued = 8 << 20

var errUnread = errors.New("the program has left 8 MiB of input unread")

// chunk is input that reaches the pty with nothing else inside it, so that an
// answer to a query cannot land in the middle of a paste.
type chunk struct {
	rest []byte
	done chan error // nil if nobody waits
}

// Type writes b to the program, and returns once the pty has taken all of it.
// If ctx ends first, the rest is never written. Holds do not delay it.
func (p *Pane) Type(ctx context.Context, b []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	p.mu.Lock()
	prog := p.program
	if prog == nil {
		p.mu.Unlock()
		return ErrEnded
	}
	prog.send(b, done)
	p.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(prog.queue, func(c *chunk) bool { return c.done == done })
	if i < 0 {
		return <-done
	}
	prog.queued -= len(prog.queue[i].rest)
	prog.queue = slices.Delete(prog.queue, i, i+1)
	return ctx.Err()
}

// send never blocks: what the pty will not take now, the pump writes later.
func (prog *program) send(b []byte, done chan error) {
	c := &chunk{b, done}
	prog.queue = append(prog.queue, c)
	prog.queued += len(b)
	prog.flushInput()
	prog.stopBatching()
	if len(prog.queue) > 0 {
		c.rest = bytes.Clone(c.rest)
		prog.interrupt()
	}
}

func (prog *program) flushInput() {
	for len(prog.queue) > 0 {
		c := prog.queue[0]
		n, err := socket.WriteNow(prog.pty, c.rest)
		failed := err != nil && !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR)
		if prog.hungUp || failed {
			prog.dropInput()
			return
		}
		n = max(n, 0)
		prog.queued -= n
		c.rest = c.rest[n:]
		if len(c.rest) > 0 {
			return
		}
		if c.done != nil {
			c.done <- nil
		}
		prog.queue[0] = nil
		prog.queue = prog.queue[1:]
	}
}

func (prog *program) dropInput() {
	for _, c := range prog.queue {
		if c.done != nil {
			c.done <- ErrEnded
		}
	}
	prog.queue, prog.queued = nil, 0
}

// inputGate is what people's input passes on its way to the pty. Its lock is
// taken before the pane's.
type inputGate struct {
	mu      sync.Mutex
	observe func([]byte)
	holds   atomic.Int32
	held    [][]byte
	size    int
}

// OnInput has f called with each piece of people's input, in order, just
// before it goes to the pty. f may call Look. Hold and its release wait for f,
// so call neither with a lock that f takes.
func (p *Pane) OnInput(f func(input []byte)) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	p.gate.observe = f
}

// Hold keeps people's input back, unseen by OnInput, until release is called.
// Calling release again does nothing.
func (p *Pane) Hold() (release func()) {
	gate := &p.gate
	gate.mu.Lock()
	defer gate.mu.Unlock()
	gate.holds.Add(1)
	return sync.OnceFunc(func() {
		gate.mu.Lock()
		defer gate.mu.Unlock()
		if gate.holds.Add(-1) > 0 {
			return
		}
		for _, b := range gate.held {
			_ = p.pass(b) // Only a program that reads nothing refuses it.
		}
		gate.held, gate.size = nil, 0
	})
}

func (p *Pane) input(b []byte) error {
	gate := &p.gate
	gate.mu.Lock()
	defer gate.mu.Unlock()
	if gate.holds.Load() == 0 {
		return p.pass(b)
	}
	gate.size += len(b)
	if gate.size > maxQueued {
		return errUnread
	}
	gate.held = append(gate.held, bytes.Clone(b))
	return nil
}

func (p *Pane) pass(b []byte) error {
	if p.gate.observe != nil {
		p.gate.observe(b)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if prog := p.program; prog != nil {
		if prog.queued > maxQueued {
			return errUnread
		}
		prog.send(b, nil)
	}
	return nil
}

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
