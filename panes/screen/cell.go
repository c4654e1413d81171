package screen

import "slices"

// A cell is one column of a row. It holds no pointer, so the garbage collector never scans a row.
type cell struct {
	ink   ink
	under color // of the underline
	r     glyph
}

// glyph is a rune or the index of a cluster, with flags.
type glyph uint32

const (
	wide    glyph = 1 << 24 // the next cell is its tail
	cluster glyph = 1 << 25
	tail    glyph = 1 << 26
	payload       = wide - 1
)

var blank = cell{r: ' '}

// row is one line of the screen. Cells past its length are blank, so clearing
// it costs nothing, and a row that was never drawn on takes no memory.
type row struct {
	cells   []cell
	wrapped bool // the text goes on in the next row
}

// span returns cells [from, to) for overwriting. A wide character that either
// edge cuts in two is blanked.
func (r *row) span(from, to, cols int) []cell {
	n := len(r.cells)
	r.split(from)
	if to <= n {
		r.split(to)
		return r.cells[from:to]
	}
	if to > cap(r.cells) {
		r.cells = slices.Grow(r.cells, cols-n)
	}
	r.cells = r.cells[:to]
	for x := n; x < from; x++ {
		r.cells[x] = blank
	}
	return r.cells[from:]
}

// split blanks a wide character that straddles the left edge of column x.
func (r *row) split(x int) {
	if x < len(r.cells) && r.cells[x].r == tail {
		r.cells[x-1], r.cells[x] = blank, blank
	}
}

// erase fills cells [from, to) with c.
func (r *row) erase(from, to, cols int, c cell) {
	if from >= to {
		return
	}
	if to == cols {
		r.wrapped = false
	}
	if c == blank && to >= len(r.cells) {
		r.split(from)
		r.cells = r.cells[:min(from, len(r.cells))]
		return
	}
	cells := r.span(from, to, cols)
	for i := range cells {
		cells[i] = c
	}
}

// trimBlank drops the trailing cells that show nothing at all.
func trimBlank(cells []cell) []cell {
	for len(cells) > 0 && cells[len(cells)-1] == blank {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// trimSpace drops the trailing spaces, whatever their colour.
func trimSpace(cells []cell) []cell {
	for len(cells) > 0 && cells[len(cells)-1].r == ' ' {
		cells = cells[:len(cells)-1]
	}
	return cells
}
