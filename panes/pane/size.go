package pane

import (
	"encoding/binary"
	"time"

	"github.com/wavedeck/wavedeck/panes/screen"
)

type size struct{ cols, rows int }

var (
	unwatched = size{120, 40}
	smallest  = size{60, 12}
	largest   = size{1000, 500}
)

// linger is how long a pane keeps its size after the last viewer has left, so
// that paging and attaching do not make the program redraw twice.
const linger = 2 * time.Second

func sizeOf(s *screen.Screen) size {
	cols, rows := s.Size()
	return size{cols, rows}
}

func (s size) atLeast(o size) size { return size{max(s.cols, o.cols), max(s.rows, o.rows)} }
func (s size) atMost(o size) size  { return size{min(s.cols, o.cols), min(s.rows, o.rows)} }

func (s size) encode() []byte {
	s = s.atLeast(size{1, 1}).atMost(largest)
	return binary.BigEndian.AppendUint32(nil, uint32(s.cols<<16|s.rows))
}

func decodeSize(b []byte) size {
	if len(b) != 4 {
		return unwatched
	}
	s := size{int(binary.BigEndian.Uint16(b)), int(binary.BigEndian.Uint16(b[2:]))}
	return s.atLeast(size{1, 1}).atMost(largest)
}

// SetMinSize raises the least size that a viewer can give the pane from 60x12.
// A smaller viewer sees the part around the cursor.
func (p *Pane) SetMinSize(cols, rows int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.minimum = size{cols, rows}.atLeast(smallest)
	p.resize(sizeOf(p.screen))
}

// fit sizes the pane to the smallest attached terminal, or else to the largest
// tile. The rule ignores who asked last, so two dashboards cannot fight.
func (p *Pane) fit() {
	var tiles size
	terminals, anyAttached := largest, false
	for v := range p.viewers {
		switch v.role {
		case attached:
			terminals, anyAttached = terminals.atMost(v.size), true
		case watching:
			tiles = tiles.atLeast(v.size)
		}
	}
	if p.unlooked != nil {
		p.unlooked.Stop()
		p.unlooked = nil
	}
	switch {
	case p.closed:
	case anyAttached:
		p.resize(terminals)
	case tiles != size{}:
		p.resize(tiles)
	default:
		var timer *time.Timer
		timer = time.AfterFunc(linger, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.unlooked == timer && !p.closed {
				p.resize(unwatched)
			}
		})
		p.unlooked = timer
	}
}

func (p *Pane) resize(to size) {
	if to = to.atLeast(p.minimum); to == sizeOf(p.screen) {
		return
	}
	p.catchUp() // What is in the pty was drawn for the old size.
	p.screen.Resize(to.cols, to.rows)
	p.log.resize(to)
	if g := p.program; g != nil {
		g.setSize(to)
		g.rouse()
	}
	p.redraw()
}

// redraw starts every viewer afresh.
func (p *Pane) redraw() {
	for v := range p.viewers {
		v.relayed = false
	}
	p.relay()
	p.announce()
}
