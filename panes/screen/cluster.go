package screen

import (
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// maxCluster bounds a cell's bytes. The longest emoji takes 35.
const maxCluster = 48

// joiner is the zero-width joiner. It is stored only together with the character after it.
// At the end of a cell, it would join that cell to the next one when the row is printed.
const joiner = '\u200d'

// clusters holds the text of the cells that have more than one rune.
type clusters struct {
	text  []string
	index map[string]glyph
	limit int // the size at which unused entries are next dropped
}

func (c *clusters) intern(text []byte) glyph {
	g, ok := c.index[string(text)]
	if !ok {
		if c.index == nil {
			c.index = map[string]glyph{}
		}
		g = cluster | glyph(len(c.text))
		c.text = append(c.text, string(text))
		c.index[c.text[len(c.text)-1]] = g
	}
	return g
}

func (c *clusters) appendText(b []byte, g glyph) []byte {
	switch {
	case g == tail:
		return b
	case g&cluster != 0:
		return append(b, c.text[g&payload]...)
	}
	return utf8.AppendRune(b, rune(g&payload))
}

// sweepClusters drops the clusters that no cell uses, once there are many.
func (s *Screen) sweepClusters() {
	if len(s.clusters.text) < max(1024, s.clusters.limit) {
		return
	}
	old := s.clusters.text
	s.clusters = clusters{}
	for _, grid := range [][]row{s.grid, s.hidden} {
		for _, r := range grid {
			for x, c := range r.cells {
				if c.r&cluster != 0 {
					r.cells[x].r = c.r&wide | s.clusters.intern([]byte(old[c.r&payload]))
				}
			}
		}
	}
	s.clusters.limit = 2 * len(s.clusters.text)
}

// join adds r to the cell before the cursor if the two are one grapheme, and
// reports whether they are. A mark with nothing before it is dropped, or it
// would join whatever a frame is printed next to.
func (s *Screen) join(r rune) bool {
	cells, x, before := s.grid[s.y].cells, s.x-1, blank.r
	drawn := x >= 0 && x < len(cells)
	if drawn {
		if cells[x].r == tail {
			x--
		}
		before = cells[x].r
	}
	s.scratch = s.clusters.appendText(s.scratch[:0], before)
	old := len(s.scratch)
	if s.last == joiner {
		s.scratch = utf8.AppendRune(s.scratch, joiner)
		s.last = 0
	}
	s.scratch = utf8.AppendRune(s.scratch, r)
	graphemes := displaywidth.BytesGraphemes(s.scratch)
	if !graphemes.Next() || len(graphemes.Value()) < len(s.scratch) {
		return false
	}
	if x < 0 || len(s.scratch) > maxCluster {
		return true
	}
	if !drawn {
		s.grid[s.y].span(x, x+1, s.cols)[0] = blank
		cells = s.grid[s.y].cells
	}
	grows := graphemes.Width() == 2 && cells[x].r&wide == 0
	if grows && x+2 > s.cols {
		return true // an emoji selector with no room to widen its base is dropped
	}
	s.sweepClusters()
	cells[x].r = cells[x].r&wide | s.clusters.intern(s.scratch)
	if grows {
		base, pen := cells[x], s.pen
		s.x, s.pen = x, cell{ink: base.ink, under: base.under}
		if s.insert {
			s.deleteCells(1)
		}
		s.put(base.r, 2)
		s.pen = pen
	}
	if s.relay.live {
		s.relay.out = append(s.relay.out, s.scratch[old:]...)
	}
	return true
}
