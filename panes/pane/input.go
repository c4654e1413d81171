package pane

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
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
	g := p.program
	if g == nil {
		p.mu.Unlock()
		return ErrEnded
	}
	g.send(b, done)
	p.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(g.queue, func(c *chunk) bool { return c.done == done })
	if i < 0 {
		return <-done
	}
	g.queued -= len(g.queue[i].rest)
	g.queue = slices.Delete(g.queue, i, i+1)
	return ctx.Err()
}

// send never blocks: what the pty will not take now, the pump writes later.
func (g *program) send(b []byte, done chan error) {
	c := &chunk{b, done}
	g.queue = append(g.queue, c)
	g.queued += len(b)
	g.flushInput()
	g.rouse()
	if len(g.queue) > 0 {
		c.rest = bytes.Clone(c.rest)
		g.interrupt()
	}
}

func (g *program) flushInput() {
	for len(g.queue) > 0 {
		c := g.queue[0]
		n, err := writeNow(g.pty, c.rest)
		if g.hungUp || err != nil && !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			g.dropInput()
			return
		}
		n = max(n, 0)
		g.queued -= n
		if c.rest = c.rest[n:]; len(c.rest) > 0 {
			return
		}
		if c.done != nil {
			c.done <- nil
		}
		g.queue[0], g.queue = nil, g.queue[1:]
	}
}

func (g *program) dropInput() {
	for _, c := range g.queue {
		if c.done != nil {
			c.done <- ErrEnded
		}
	}
	g.queue, g.queued = nil, 0
}

// turnstile is what people's input passes on its way to the pty. Its lock is
// taken before the pane's.
type turnstile struct {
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
	p.people.mu.Lock()
	defer p.people.mu.Unlock()
	p.people.observe = f
}

// Hold keeps people's input back, unseen by OnInput, until release is called.
// Calling release again does nothing.
func (p *Pane) Hold() (release func()) {
	t := &p.people
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holds.Add(1)
	return sync.OnceFunc(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.holds.Add(-1) > 0 {
			return
		}
		for _, b := range t.held {
			_ = p.pass(b) // Only a program that reads nothing refuses it.
		}
		t.held, t.size = nil, 0
	})
}

func (p *Pane) input(b []byte) error {
	t := &p.people
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holds.Load() == 0 {
		return p.pass(b)
	}
	if t.size += len(b); t.size > maxQueued {
		return errUnread
	}
	t.held = append(t.held, bytes.Clone(b))
	return nil
}

func (p *Pane) pass(b []byte) error {
	if p.people.observe != nil {
		p.people.observe(b)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if g := p.program; g != nil {
		if g.queued > maxQueued {
			return errUnread
		}
		g.send(b, nil)
	}
	return nil
}
