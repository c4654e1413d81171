package tui

import "slices"

type rect struct{ x, y, w, h int }

func (r rect) holds(x, y int) bool { return x >= r.x && x < r.x+r.w && y >= r.y && y < r.y+r.h }

// slot is a tile's place: a title, and under it the pane.
type slot struct {
	row
	rect
}

func (s slot) pane() rect { return rect{s.x, s.y + 1, s.w, s.h - 1} }

// layout is where everything is on the screen. Drawing and the mouse share it.
type layout struct {
	body, list  rect
	rowHeight   int
	firstRow    int
	columns     [][]slot
	page, pages int
	perPage     int
}

const (
	// A tile is at least this big unless it is alone, and is kept from being
	// narrower than a pane can be while there is any other way.
	minTileWidth, minTileHeight = 48, 10
	paneWidth                   = 60
)

func (m *model) arrangeScreen() layout {
	top, bottom := m.margins()
	l := layout{body: rect{0, top, m.width, m.height - top - bottom}, pages: 1, perPage: 1}
	area := l.body
	if !m.zoomed {
		l.list = l.body
		if m.width >= 56 {
			l.list.w = min(max(m.width/5, 29), 40)
		}
		area.x, area.w = l.list.w+1, m.width-l.list.w-1

		n := len(m.roster.shown)
		l.rowHeight = min(max(l.list.h/max(len(m.roster.open), min(n, 12), 1), 2), 4)
		if l.list.h < 8 {
			l.rowHeight = 1
		}
		fits := max(l.list.h/l.rowHeight, 1)
		l.firstRow = min(max(m.layout.firstRow, m.roster.index-fits+1), m.roster.index, max(n-fits, 0))
	}

	selected, ok := m.roster.current()
	if !ok || area.w < 1 || area.h < 1 {
		return l
	}
	rows := []row{selected}
	if !m.single && !m.zoomed {
		rows = l.turnTo(m.tiled(selected), selected, area)
	}
	l.columns = tile(rows, area)
	return l
}

// tiled returns the workers that get a tile: the open ones, and the selected one
// if it has a pane to show or there is no other.
func (m *model) tiled(selected row) []row {
	rows := m.roster.open
	if m.typing != nil {
		rows = m.typing.among(m.roster.all)
	}
	if len(rows) == 0 || selected.rank() == closed && indexOf(rows, selected.Number) < 0 {
		rows = append(slices.Clip(rows), selected)
	}
	return rows
}

// turnTo returns the page of rows that has the selected one.
func (l *layout) turnTo(rows []row, selected row, area rect) []row {
	across, down := area.room()
	l.perPage = across * down
	l.pages = (len(rows) + l.perPage - 1) / l.perPage
	if l.page = l.pages - 1; selected.rank() != waiting {
		l.page = max(indexOf(rows, selected.Number), 0) / l.perPage
	}
	return rows[l.page*l.perPage : min((l.page+1)*l.perPage, len(rows))]
}

func (r rect) room() (across, down int) {
	return max((r.w+1)/(minTileWidth+1), 1), min(max(r.h/minTileHeight, 1), 3)
}

// tile deals rows into columns, a cell apart, and fills each column's height.
func tile(rows []row, area rect) [][]slot {
	most, down := area.room()
	n := 1
	for n*n < len(rows) && n < most && (area.w-n)/(n+1) >= paneWidth || n*down < len(rows) {
		n++
	}
	columns := make([][]slot, n)
	for i, r := range rows {
		c, place := i%n, i/n
		stacked := (len(rows) - c + n - 1) / n
		left, right := (area.w+1)*c/n, (area.w+1)*(c+1)/n-1
		top, bottom := area.h*place/stacked, area.h*(place+1)/stacked
		columns[c] = append(columns[c], slot{r, rect{area.x + left, area.y + top, right - left, bottom - top}})
	}
	return columns
}

func (l layout) slots() []slot { return slices.Concat(l.columns...) }

func (l layout) slotOf(number int) (slot, bool) {
	for _, s := range l.slots() {
		if s.Number == number {
			return s, true
		}
	}
	return slot{}, false
}

func (l layout) slotAt(x, y int) (slot, bool) {
	for _, s := range l.slots() {
		if s.holds(x, y) {
			return s, true
		}
	}
	return slot{}, false
}
