package screen

import "unicode/utf8"

// maxRelay bounds the output that waits to be taken. Past it, a repaint replaces that output.
const maxRelay = 1 << 20

// Restore undoes every mode that Repaint or the relay can set. It may move
// the cursor, so write it before leaving the alternate screen.
const Restore = "\x1b[?2026l" + neutral + mouseOff + "\x1b[?1l\x1b>\x1b[?1004l\x1b[?1006l\x1b[?2004l" +
	"\x1b[=0;1u\x1b[>4m\x1b[0 q\x1b[?25h"

const (
	// neutral ends any link, and resets the pen, the region, insertion and wrapping.
	neutral  = "\x1b]8;;\x1b\\\x1b[m\x1b[r\x1b[4l\x1b[?7h"
	mouseOff = "\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l"
)

// relay is the output for attached viewers. It is written from what the
// screen did, not copied from what the program sent, so it holds only whole
// sequences, no query, and nothing that Restore cannot undo.
type relay struct {
	on   bool
	live bool // on, and out is still enough to bring a viewer up to date
	out  []byte
}

// SetRelay starts or stops the collecting of output for attached viewers.
// A viewer joins with Repaint, just after a TakeRelay.
func (s *Screen) SetRelay(on bool) {
	if on != s.relay.on {
		s.relay = relay{on: on, live: on}
	}
}

// TakeRelay returns what brings a viewer's terminal up to date since the last
// call. After a resize, a reset or a switch of screens that is a repaint. It
// is valid until the next Write, Resize or TakeRelay.
func (s *Screen) TakeRelay() []byte {
	r := &s.relay
	if r.on && !r.live {
		r.out = s.appendRepaint(r.out)
		r.live = true
	}
	out := r.out
	r.out = out[:0]
	return out
}

func (r *relay) invalidate() { r.live, r.out = false, r.out[:0] }

func (r *relay) text(text string) {
	if r.live {
		r.out = append(r.out, text...)
	}
}

func (r *relay) rune(c rune) {
	if r.live {
		r.out = utf8.AppendRune(r.out, c)
	}
}

func (r *relay) csi(prefix, final string, params ...int) {
	if r.live {
		r.out = appendCSI(r.out, prefix, final, params...)
	}
}

func (r *relay) style(from, to cell) {
	if r.live && from != to {
		r.out = appendStyle(r.out, from, to)
	}
}

func (r *relay) osc(command []byte) {
	if r.live && printable(command) == string(command) {
		r.out = append(append(append(r.out, "\x1b]"...), command...), "\x1b\\"...)
	}
}

// appendMode appends a change of private mode, if viewers are to follow it.
func appendMode(b []byte, mode int, on bool) []byte {
	switch mode {
	case modeKeypad:
		if on {
			return append(b, "\x1b="...)
		}
		return append(b, "\x1b>"...)
	case modeMousePress, modeMouseClick, modeMouseDrag, modeMouseMotion:
		// Some terminals keep these four apart; here each replaces the others.
		b = append(b, mouseOff...)
		if !on {
			return b
		}
		fallthrough
	case modeAppCursor, modeWrap, modeCursor, modeFocus, modeMouseSGR, modePaste, modeSync:
		return appendCSI(b, "?", setOrReset(on), mode)
	}
	return b
}

func setOrReset(on bool) string {
	if on {
		return "h"
	}
	return "l"
}

// Repaint returns the bytes that bring a terminal of this size to this
// screen: its cells, pen, cursor, scroll region and modes. The terminal may be
// fresh, or in any state that an earlier Repaint or the relay left it in.
func (s *Screen) Repaint() []byte { return s.appendRepaint(nil) }

func (s *Screen) appendRepaint(b []byte) []byte {
	b = append(b, "\x1b[?2026h"+neutral+"\x1b[2J"...)
	for y, r := range s.grid {
		if cells := trimBlank(r.cells); len(cells) > 0 {
			b = s.appendStyled(appendCSI(b, "", "H", y+1), cells)
		}
	}
	b = appendCSI(b, "", "r", s.top+1, s.bottom+1)
	if s.x < s.cols {
		b = appendCSI(b, "", "H", s.y+1, s.x+1)
	} else {
		// Only printing in the last column leaves a terminal about to wrap.
		last := []cell{blank}
		if cells := s.grid[s.y].cells; len(cells) == s.cols {
			last = cells[s.cols-1:]
			if last[0].r == tail {
				last = cells[s.cols-2:]
			}
		}
		b = s.appendStyled(appendCSI(b, "", "H", s.y+1, s.cols-len(last)+1), last)
	}
	if s.pen != (cell{}) {
		b = appendStyle(b, cell{}, s.pen)
	}

	m := s.sig.Modes
	b = appendCSI(b, "", setOrReset(s.insert), modeInsert)
	b = appendMode(b, max(int(m.Mouse), modeMousePress), m.Mouse != 0)
	b = appendCSI(b, "=", "u", int(m.KittyKeys), 1)
	b = appendCSI(b, ">", "m", 4, int(m.ModifyOtherKeys))
	b = appendCSI(b, "", " q", s.cursorShape)
	modes := [...]int{modeAppCursor, modeKeypad, modeWrap, modeFocus, modeMouseSGR, modePaste, modeCursor, modeSync}
	for _, mode := range modes {
		value, inverted := s.flag(mode)
		b = appendMode(b, mode, *value != inverted)
	}
	return b
}
