package screen

import (
	"encoding/binary"
	"iter"
	"slices"
	"unicode/utf8"
)

const (
	maxHistory = 10000
	blockSize  = 16 << 10
)

// history keeps the rows that scrolled off as encoded records, at the width
// they had. They are wrapped again only when read, so a resize is cheap and a
// narrow viewer pushes no lines out of the history.
type history struct {
	blocks     []block // oldest first
	spare      []byte  // an emptied block's memory
	dropped    int     // records at the start of blocks[0] that are past the limit
	count      int
	otherWidth int // the number of oldest records that may have another width, and must be wrapped again
	lines      int // the number of lines at the present width; 0 if not known
}

// block is a run of records, each after its length.
type block struct {
	data  []byte
	count int
}

func (b block) records(yield func(offset int, record []byte) bool) {
	for at := 0; at < len(b.data); {
		size, n := binary.Uvarint(b.data[at:])
		end := at + n + int(size)
		if !yield(at, b.data[at+n:end]) {
			return
		}
		at = end
	}
}

func (h *history) push(record []byte) {
	last := len(h.blocks) - 1
	need := len(record) + binary.MaxVarintLen32
	if last < 0 || cap(h.blocks[last].data)-len(h.blocks[last].data) < need {
		if cap(h.spare) < need {
			h.spare = make([]byte, 0, max(blockSize, need))
		}
		h.blocks = append(h.blocks, block{data: h.spare})
		h.spare = nil
		last++
	}
	b := &h.blocks[last]
	b.data = append(binary.AppendUvarint(b.data, uint64(len(record))), record...)
	b.count++
	h.lines = 0
	if h.count < maxHistory {
		h.count++
		return
	}
	h.otherWidth = max(0, h.otherWidth-1)
	h.dropped++
	if h.dropped == h.blocks[0].count {
		h.spare, h.dropped = h.blocks[0].data[:0], 0
		h.blocks = slices.Delete(h.blocks, 0, 1)
	}
}

// pop removes the newest record, which is valid until the next push.
func (h *history) pop() (record []byte) {
	b, offset := &h.blocks[len(h.blocks)-1], 0
	for at, r := range b.records {
		offset, record = at, r
	}
	b.data = b.data[:offset]
	b.count--
	if b.count == 0 {
		h.blocks = slices.Delete(h.blocks, len(h.blocks)-1, len(h.blocks))
	}
	h.count--
	if h.count == 0 {
		*h = history{}
	}
	return record
}

// from yields the records from index first on.
func (h *history) from(first int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		skip := first + h.dropped
		for _, b := range h.blocks {
			if skip >= b.count {
				skip -= b.count
				continue
			}
			for _, record := range b.records {
				if skip > 0 {
					skip--
				} else if !yield(record) {
					return
				}
			}
		}
	}
}

// A record is UTF-8 text with these marks in it.
const (
	markInk         = iota // then a uvarint
	markUnder              // then a uvarint
	markCluster            // then a length and the text
	markWideCluster        // the same
	markWrapped
)

// remember adds a row to the history.
func (s *Screen) remember(r row) {
	cells, b := r.cells, s.scratch[:0]
	if r.wrapped {
		b = append(b, markWrapped)
	} else {
		cells = trimBlank(cells)
	}
	var k ink
	var under color
	for len(cells) > 0 {
		c := &cells[0]
		if c.ink != k {
			k = c.ink
			b = binary.AppendUvarint(append(b, markInk), uint64(k))
		}
		if c.under != under {
			under = c.under
			b = binary.AppendUvarint(append(b, markUnder), uint64(under))
		}
		if c.r&cluster != 0 {
			text, mark := s.clusters.text[c.r&payload], byte(markCluster)
			if c.r&wide != 0 {
				mark = markWideCluster
			}
			b = append(b, mark, byte(len(text)))
			b = append(b, text...)
			cells = cells[1:]
			continue
		}
		b, cells = appendRun(b, cells)
	}
	s.scratch = b
	s.history.push(b)
}

// appendRun appends the text of the leading cells that have one style and are
// not clusters, and returns the rest.
func appendRun(b []byte, cells []cell) ([]byte, []cell) {
	k, under, n := cells[0].ink, cells[0].under, len(b)
	b = slices.Grow(b, utf8.UTFMax*len(cells))
	b = b[:cap(b)]
	for i := range cells {
		switch c := &cells[i]; {
		case c.ink != k || c.under != under:
			return b[:n], cells[i:]
		case c.r < utf8.RuneSelf:
			b[n] = byte(c.r)
			n++
		case c.r == tail:
			// The cell before it has the text.
		case c.r&cluster != 0:
			return b[:n], cells[i:]
		case c.r&payload-0x800 < 0x10000-0x800: // three bytes of UTF-8, encoded by hand for speed
			b[n+2], b[n+1], b[n] = 0x80|byte(c.r)&0x3f, 0x80|byte(c.r>>6)&0x3f, 0xe0|byte(c.r>>12)&0xf
			n += 3
		default:
			n += utf8.EncodeRune(b[n:], rune(c.r&payload))
		}
	}
	return b[:n], nil
}

// recall decodes a record, and returns a row of cells with the decoded ones appended.
func (s *Screen) recall(cells []cell, record []byte) row {
	var c cell
	wrapped := false
	for len(record) > 0 {
		switch mark := record[0]; mark {
		case markWrapped:
			wrapped, record = true, record[1:]
			continue
		case markInk, markUnder:
			v, n := binary.Uvarint(record[1:])
			record = record[1+n:]
			if mark == markInk {
				c.ink = ink(v)
			} else {
				c.under = color(v)
			}
			continue
		case markCluster, markWideCluster:
			end := 2 + int(record[1])
			c.r = s.clusters.intern(record[2:end])
			record = record[end:]
			if mark == markWideCluster {
				c.r |= wide
			}
		default:
			r, n := utf8.DecodeRune(record)
			c.r = glyph(r)
			record = record[n:]
			if runeWidth(r) == 2 {
				c.r |= wide
			}
		}
		cells = append(cells, c)
		if c.r&wide != 0 {
			cells = append(cells, cell{c.ink, c.under, tail})
		}
	}
	return row{cells, wrapped}
}
