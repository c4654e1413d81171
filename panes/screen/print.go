package screen

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// lineDrawing is the DEC special graphics set, from '`' to '~'.
var lineDrawing = [...]rune{
	'◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺',
	'⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

// asciiRun counts the printable ASCII at the start of p, eight bytes at a time.
func asciiRun(p []byte) int {
	const ones = 0x0101010101010101
	n := 0
	for ; n+8 <= len(p); n += 8 {
		v := binary.LittleEndian.Uint64(p[n:])
		// A byte's top bit is set here if it is above 0x7f, equal to 0x7f, or below a space.
		if (v|(v+ones)|(v-' '*ones))&(0x80*ones) != 0 {
			break
		}
	}
	for n < len(p) && p[n]-' ' < del-' ' {
		n++
	}
	return n
}

// printASCII prints as much of the leading ASCII as fits on the row.
func (s *Screen) printASCII(p []byte) int {
	if s.noWrap || s.insert || s.graphics[s.shift] {
		r := rune(p[0])
		if s.graphics[s.shift] && r >= '`' {
			r = lineDrawing[r-'`']
		}
		s.print(r)
		return 1
	}
	if s.x == s.cols {
		s.wrap()
	}
	p = p[:asciiRun(p[:min(len(p), s.cols-s.x)])]
	cells := s.grid[s.y].span(s.x, s.x+len(p), s.cols)[:len(p)]
	k, under := s.pen.ink, s.pen.under
	for i, b := range p {
		cells[i] = cell{k, under, glyph(b)}
	}
	s.x += len(p)
	s.last = rune(p[len(p)-1])
	if s.relay.live {
		s.relay.out = append(s.relay.out, p...)
	}
	return len(p)
}

// printUnicode prints the characters beyond ASCII at the start of p.
func (s *Screen) printUnicode(p []byte) int {
	i := 0
	for i < len(p) && p[i] > del {
		if n := s.printWideRun(p[i:]); n > 0 {
			i += n
			continue
		}
		r, n := utf8.DecodeRune(p[i:])
		if n == 1 && !utf8.FullRune(p[i:]) {
			s.state = inRune
			s.partialLen = copy(s.partial[:], p[i:])
			return len(p)
		}
		s.print(r)
		i += n
	}
	return i
}

// printWideRun prints as much of the leading CJK text as fits on the row.
func (s *Screen) printWideRun(p []byte) int {
	if p[0] < 0xe3 || s.noWrap || s.insert {
		return 0
	}
	var run [64]glyph
	n, room := 0, min(len(run), (s.cols-s.x)/2)
	// Decode three-byte UTF-8 by hand, which is faster than utf8.DecodeRune.
	for q := p; n < room && len(q) >= 3 && q[0]&0xf0 == 0xe0 && q[1]&0xc0 == 0x80 && q[2]&0xc0 == 0x80; q = q[3:] {
		r := rune(q[0]&0xf)<<12 | rune(q[1]&0x3f)<<6 | rune(q[2]&0x3f)
		if !plainWide(r) {
			break
		}
		run[n] = glyph(r)
		n++
	}
	if n == 0 {
		return 0
	}
	cells := s.grid[s.y].span(s.x, s.x+2*n, s.cols)
	k, under := s.pen.ink, s.pen.under
	for i, r := range run[:n] {
		cells[2*i+1], cells[2*i] = cell{k, under, tail}, cell{k, under, r | wide}
	}
	s.x += 2 * n
	s.last = rune(run[n-1])
	if s.relay.live {
		s.relay.out = append(s.relay.out, p[:3*n]...)
	}
	return 3 * n
}

// plainWide and plainNarrow cover the commonest characters that always begin a cell of their own, so that those
// need no look-up in the Unicode tables. The wide ones are Han, kana, Hangul, CJK punctuation and full-width forms.
// The narrow ones are Latin, Cyrillic, box drawing and Braille.
func plainWide(r rune) bool {
	return r >= 0x4e00 && r <= 0x9fff || r >= 0x3041 && r <= 0x3096 || r >= 0x30a0 && r <= 0x30ff ||
		r >= 0xac00 && r <= 0xd7a3 || r >= 0x3000 && r <= 0x3029 || r >= 0xff01 && r <= 0xff60
}

func plainNarrow(r rune) bool {
	return r < del || r >= 0xc0 && r < 0x300 || r >= 0x400 && r < 0x483 ||
		r >= 0x2500 && r < 0x25a0 || r >= 0x2800 && r < 0x2900
}

func runeWidth(r rune) int {
	switch {
	case plainNarrow(r):
		return 1
	case plainWide(r):
		return 2
	}
	return displaywidth.Rune(r)
}

// print prints any one character.
func (s *Screen) print(r rune) {
	if r >= 0x80 && r < 0xa0 {
		return // a C1 control, which a viewer's terminal might obey
	}
	if r == joiner {
		s.last = r
		return
	}
	if !plainNarrow(r) && !plainWide(r) && s.join(r) {
		return
	}
	width := runeWidth(r)
	if width == 0 || !s.put(glyph(r), width) {
		return
	}
	s.last = r
	s.relay.rune(r)
}

// put writes a glyph at the cursor and moves on, unless there is no room.
func (s *Screen) put(g glyph, width int) bool {
	if s.x+width > s.cols {
		if s.noWrap || width > s.cols {
			return false
		}
		s.wrap()
	}
	if s.insert {
		s.insertCells(width)
	}
	cells := s.grid[s.y].span(s.x, s.x+width, s.cols)
	if width == 2 {
		g |= wide
		cells[1] = cell{s.pen.ink, s.pen.under, tail}
	}
	cells[0] = cell{s.pen.ink, s.pen.under, g}
	s.x += width
	if s.noWrap {
		s.x = min(s.x, s.cols-1)
	}
	return true
}

func (s *Screen) wrap() {
	s.grid[s.y].wrapped = true
	s.x = 0
	s.index(blank)
}
