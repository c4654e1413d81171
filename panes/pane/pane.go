// Package pane is one terminal that outlives whoever looks at it: a pty, its
// screen, a capped log on disk, and a socket for viewers. No viewer can slow
// the program in it, no two writers' input is interleaved, and its text stays
// readable after the owning process is killed.
//
// The owning process uses Pane. Every other process uses Address.
package pane

import (
	"errors"
	"fmt"
	"image/color"
	"net"
	"os"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// ErrEnded means that no program runs in the pane, or nothing serves it.
var ErrEnded = errors.New("the pane has ended")

// Address says where a pane is. The socket's path may be of any length.
type Address struct {
	Socket, Log string
}

// Pane is the owner's side. Its methods may be called from any goroutine.
type Pane struct {
	addr     Address
	listener *net.UnixListener
	serving  sync.WaitGroup
	gate     inputGate

	changed, signalled, poked, attendance chan struct{}

	mu             sync.Mutex
	screen         *screen.Screen
	signals        screen.Signals
	log            *diskLog
	program        *program // nil between commands
	output         int64
	viewers        map[*viewer]struct{}
	minimum        size
	resetSizeTimer *time.Timer
	closed         bool
	background     color.Color // as the latest viewer gave it, or nil
}

// Open serves a blank 120x40 pane at addr, replacing any socket there: the
// caller must be the only owner. What an earlier pane left in the log becomes
// this one's history.
func Open(addr Address) (*Pane, error) {
	p := &Pane{
		addr:       addr,
		changed:    make(chan struct{}, 1),
		signalled:  make(chan struct{}, 1),
		attendance: make(chan struct{}, 1),
		poked:      make(chan struct{}, 1),
		screen:     screen.New(defaultSize.cols, defaultSize.rows),
		log:        &diskLog{path: addr.Log},
		viewers:    map[*viewer]struct{}{},
		minimum:    smallest,
	}
	if earlier, err := addr.saved(); err == nil {
		p.screen = blankAfter(earlier)
		p.screen.Resize(defaultSize.cols, defaultSize.rows)
	}
	if err := p.log.restart(p.screen); err != nil {
		return nil, err
	}
	var err error
	if p.listener, err = socket.Listen(addr.Socket); err != nil {
		return nil, errors.Join(fmt.Errorf("serving the pane: %w", err), p.log.close())
	}
	p.serving.Go(p.accept)
	return p, nil
}

// Changed gets a value after any output or resize. Changes coalesce.
func (p *Pane) Changed() <-chan struct{} { return p.changed }

// Signalled gets a value when the screen's Signals change. It is the cheaper
// thing to wait on while the text is of no interest.
func (p *Pane) Signalled() <-chan struct{} { return p.signalled }

// Poked gets a value after Address.Poke. Pokes coalesce.
func (p *Pane) Poked() <-chan struct{} { return p.poked }

// Look calls f with the screen, which f must neither change nor keep; nor may
// it call the pane. Slow, steady output is read in batches, so the
// screen may be a fifth of a second old, except during a Hold.
func (p *Pane) Look(f func(*screen.Screen)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gate.holds.Load() > 0 {
		p.catchUp()
	}
	f(p.screen)
}

// Output counts the bytes that the pane's programs have written.
func (p *Pane) Output() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output
}

// Close saves the screen and history, then closes the viewers and the socket.
// It signals no process. Call it after Wait.
func (p *Pane) Close() error {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil
	}
	p.closed = true
	p.catchUp()
	err := errors.Join(p.log.restart(p.screen), p.log.close())
	if p.resetSizeTimer != nil {
		p.resetSizeTimer.Stop()
	}
	for v := range p.viewers {
		_ = v.conn.Close()
	}
	p.mu.Unlock()

	_ = os.Remove(p.addr.Socket)
	_ = p.listener.Close()
	p.serving.Wait()
	return err
}
