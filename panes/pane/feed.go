package pane

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/panes/screen"
)

type role int

const (
	passing role = iota // a poke or a read
	watching
	attached
)

const (
	// maxBacklog is how far an attached viewer may fall behind before it is
	// skipped forward to a repaint.
	maxBacklog = 256 << 10
	// syncPatience is how long a half-drawn screen is kept from viewers.
	syncPatience = 150 * time.Millisecond
	// cropEvery paces the drawing for a terminal whose size is not the pane's.
	cropEvery = 16 * time.Millisecond
)

// viewer is one connection. The pane's lock guards it, and is never held while
// waiting on the connection.
type viewer struct {
	conn *link
	wake chan struct{}
	role role
	size size

	asked, stale bool
	relayed      bool // attached, repainted, and getting the output as it comes
	writing      bool
	backlog      []byte
	modes        *screen.Modes // as last painted with a crop
	scratch      []byte
}

func (v *viewer) outdate() {
	if v.stale = true; v.asked {
		nudge(v.wake)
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
	if g := p.program; g != nil && g.napping {
		// A tile that keeps asking does the pump's work, and the pump sleeps on.
		if p.catchUp(); v.stale {
			g.alarm.Reset(g.nap)
		} else {
			g.alarm.Reset(g.nap / 4)
		}
	}
	if v.asked = true; v.stale && len(v.backlog) == 0 && !p.screen.Signals().Syncing {
		v.send(p.draw(nil, v))
	} else if v.stale {
		nudge(v.wake)
	}
}

// send writes from the caller's goroutine while the socket has room, which
// spares a key's echo or a frame the waking of another.
func (v *viewer) send(rest []byte) {
	if !v.writing && len(v.backlog) == 0 {
		rest = v.conn.offer(rest)
	}
	if len(rest) > 0 {
		v.backlog = append(v.backlog, rest...)
		nudge(v.wake)
	}
}

// feed sends a viewer what it is owed, at the viewer's own pace.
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
				out, halfDrawn = p.draw(out, v), nil
				cropped = v.role == attached && !v.relayed
			} else if halfDrawn == nil {
				halfDrawn = time.After(syncPatience)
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
	if v.role == watching {
		v.asked = false
		if v.modes == nil || *v.modes != modes {
			v.modes = &modes
			encoded, _ := json.Marshal(modes)
			out = appendRecord(out, kindModes, encoded)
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
	if v.modes == nil || *v.modes != modes {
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
