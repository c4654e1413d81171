package pane

import (
	"encoding/binary"
	"time"

	"github.com/wavedeck/wavedeck/panes/screen"
)

type size struct{ cols, rows int }

var (
	defaultSize = size{120, 40}
	smallest    = size{60, 12}
	largest     = size{1000, 500}
)

// keepSizeFor is how long a pane keeps its size after the last viewer has left, so
// that paging and attaching do not make the program redraw twice.
const keepSizeFor = 2 * time.Second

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
		return defaultSize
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
			terminals = terminals.atMost(v.size)
			anyAttached = true
		case watching:
			tiles = tiles.atLeast(v.size)
		}
	}
	if p.resetSizeTimer != nil {
		p.resetSizeTimer.Stop()
		p.resetSizeTimer = nil
	}
	switch {
	case p.closed: // the log is final
	case anyAttached:
		p.resize(terminals)
	case tiles != size{}:
		p.resize(tiles)
	default:
		var timer *time.Timer
		timer = time.AfterFunc(keepSizeFor, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.resetSizeTimer == timer && !p.closed {
				p.resize(defaultSize)
			}
		})
		p.resetSizeTimer = timer
	}
}

func (p *Pane) resize(to size) {
	to = to.atLeast(p.minimum)
	if to == sizeOf(p.screen) {
		return
	}
	p.catchUp() // What is in the pty was drawn for the old size.
	p.screen.Resize(to.cols, to.rows)
	p.log.resize(to)
	if prog := p.program; prog != nil {
		prog.setSize(to)
		prog.stopBatching()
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
