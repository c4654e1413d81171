package pane

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/panes/screen"
)

type role int

const (
	noRole role = iota // a poke or a read
	watching
	attached
)

const (
	// maxBacklog is how far an attached viewer may fall behind before it is
	// skipped forward to a repaint.
	maxBacklog = 256 << 10
	// syncTimeout is how long a half-drawn screen is kept from viewers.
	syncTimeout = 150 * time.Millisecond
	// cropEvery paces the drawing for a terminal whose size is not the pane's.
	cropEvery = 16 * time.Millisecond
)

// viewer is one connection. The pane's lock guards it, and is never held while
// waiting on the connection.
type viewer struct {
	conn      *conn
	wake      chan struct{}
	role      role
	size      size
	attending bool // a person is at this viewer

	asked    bool // it waits for a picture
	stale    bool // the screen has changed since it was last drawn
	relayed  bool // attached, repainted, and getting the output as it comes
	writing  bool
	backlog  []byte
	modes    *screen.Modes // as last painted with a crop
	lastCopy int           // the number of the last copy that a tile has been sent, or that came before it
	scratch  []byte
}

func (v *viewer) markStale() {
	v.stale = true
	if v.asked {
		async.Notify(v.wake)
	}
}

// relay passes new output to the attached viewers.
func (p *Pane) relay() {
	out := p.screen.TakeRelay()
	wanted := false
	for v := range p.viewers {
		if v.relayed && len(out) > 0 {
			v.relay(out)
		}
		wanted = wanted || v.relayed
	}
	if !wanted {
		p.screen.SetRelay(false)
	}
}

func (v *viewer) relay(out []byte) {
	if len(v.backlog) > maxBacklog {
		v.relayed = false
		return
	}
	v.scratch = appendRecord(v.scratch[:0], kindOutput, out)
	v.send(v.scratch)
}

// next answers a tile's request at once if there is a picture to give.
func (p *Pane) next(v *viewer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if v.role != watching {
		return
	}
	if prog := p.program; prog != nil && prog.batching {
		// A tile that keeps asking reads the pty itself, so the pump need not wake.
		p.catchUpScreen()
		if time.Since(p.log.flushed) >= maxBatchDelay { // as often as if nobody watched
			p.log.flush()
		}
		if v.stale {
			prog.batchTimer.Reset(prog.batchDelay)
		} else {
			prog.batchTimer.Reset(minBatchDelay)
		}
	}
	v.asked = true
	canDrawNow := len(v.backlog) == 0 && !p.screen.Signals().Syncing
	if v.stale && canDrawNow {
		v.send(p.draw(nil, v))
	} else if v.stale {
		async.Notify(v.wake)
	}
}

// send writes from the caller's goroutine while the socket has room. A key's
// echo then does not wait for the viewer's goroutine to wake.
func (v *viewer) send(rest []byte) {
	if !v.writing && len(v.backlog) == 0 {
		rest = v.conn.writeWhatFits(rest)
	}
	if len(rest) > 0 {
		v.backlog = append(v.backlog, rest...)
		async.Notify(v.wake)
	}
}

// feed sends a viewer its backlog and its pictures, at the viewer's own pace.
func (p *Pane) feed(v *viewer) {
	var halfDrawn <-chan time.Time
	for {
		overdue := false
		select {
		case _, open := <-v.wake:
			if !open {
				return
			}
		case <-halfDrawn:
			overdue = true
		}

		p.mu.Lock()
		out, cropped := v.backlog, false
		v.backlog = nil
		if v.asked && v.stale {
			if !p.screen.Signals().Syncing || overdue {
				out = p.draw(out, v)
				halfDrawn = nil
				cropped = v.role == attached && !v.relayed
			} else if halfDrawn == nil {
				halfDrawn = time.After(syncTimeout)
			}
		}
		v.writing = len(out) > 0
		p.mu.Unlock()
		if len(out) == 0 {
			continue
		}

		if _, err := v.conn.Write(out); err != nil {
			return // The requests already sent are still served.
		}
		p.mu.Lock()
		v.writing = false
		p.mu.Unlock()
		if cropped {
			time.Sleep(cropEvery)
		}
	}
}

// draw appends the record that brings v up to date.
func (p *Pane) draw(out []byte, v *viewer) []byte {
	v.stale = false
	modes := p.screen.Signals().Modes
	modesChanged := v.modes == nil || *v.modes != modes
	if v.role == watching {
		v.asked = false
		if modesChanged {
			v.modes = &modes
			encoded, _ := json.Marshal(modes)
			out = appendRecord(out, kindModes, encoded)
		}
		if copied := p.screen.LastCopy(); copied.Number > v.lastCopy {
			v.lastCopy = copied.Number
			out = appendRecord(out, kindCopy, []byte(copied.Sequence))
		}
		v.scratch, _ = p.screen.Frame(v.size.cols, v.size.rows).AppendBinary(v.scratch[:0])
		return appendRecord(out, kindPicture, v.scratch)
	}
	if v.size == sizeOf(p.screen) {
		v.relayed, v.modes = true, nil
		p.screen.SetRelay(true)
		return appendRecord(out, kindOutput, p.screen.Repaint())
	}

	// The program's own output would wrap and scroll wrongly on this terminal.
	var b []byte
	if modesChanged {
		v.modes = &modes
		b = append(p.screen.Repaint(), "\x1b[?6l\x1b[4l\x1b[r\x1b(B\x0f\x1b[m"...)
	}
	frame := p.screen.Frame(v.size.cols, v.size.rows)
	b = append(b, "\x1b[?25l"...)
	for y, line := range frame.Lines {
		b = fmt.Appendf(b, "\x1b[%dH%s", y+1, line)
	}
	if c := frame.Cursor; c.Visible {
		b = fmt.Appendf(b, "\x1b[%d;%dH\x1b[?25h", c.Y+1, c.X+1)
	}
	return appendRecord(out, kindOutput, b)
}
