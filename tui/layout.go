package tui

import "slices"

type size struct{ w, h int }

type rect struct{ x, y, w, h int }

func (r rect) contains(x, y int) bool { return x >= r.x && x < r.x+r.w && y >= r.y && y < r.y+r.h }

// A tile is a worker's rectangle in the grid: one line of title, and the pane under it.
type tile struct {
	row
	rect
}

func (t tile) paneRect() rect { return rect{t.x, t.y + 1, t.w, t.h - 1} }
func (t tile) paneSize() size { return size{t.w, t.h - 1} }

// layout is where everything is on the screen. Drawing and the mouse both use it.
type layout struct {
	body, list  rect
	rowHeight   int
	firstRow    int // the index of the row at the top of the list
	columns     [][]tile
	page, pages int // of tiles
	perPage     int
}

const (
	// A tile is at least this big, unless it is the only one.
	minTileWidth, minTileHeight = 48, 10
	maxTilesDown                = 3
	// A narrower tile shows only part of its pane, so tiles are stacked before they get narrower than this.
	minPaneWidth = 60
	// On a narrower terminal the list takes the whole width.
	minWidthForTiles = 56
)

func (m *model) computeLayout() layout {
	top, bottom := m.margins()
	l := layout{body: rect{0, top, m.width, m.height - top - bottom}, pages: 1, perPage: 1}
	grid := l.body
	if !m.zoomed {
		l.placeList(&m.workers, m.layout.firstRow)
		grid.x = l.list.w + 1
		grid.w = m.width - grid.x
	}
	selected, ok := m.workers.current()
	if !ok || grid.w < 1 || grid.h < 1 {
		return l
	}
	rows := []row{selected}
	if !m.singleTile && !m.zoomed {
		rows = l.paginate(m.rowsWithTiles(selected), selected, grid)
	}
	l.columns = placeTiles(rows, grid)
	return l
}

// placeList sizes the list and its rows, and scrolls it from firstRow just far enough to show the selection.
func (l *layout) placeList(workers *workerList, firstRow int) {
	l.list = l.body
	if l.body.w >= minWidthForTiles {
		l.list.w = clamp(l.body.w/5, 29, 40)
	}
	l.rowHeight = 1
	if l.list.h >= 8 {
		// Try to fit every open worker, and to fill up to a dozen rows with the others.
		wanted := max(len(workers.open), min(len(workers.shown), 12), 1)
		l.rowHeight = clamp(l.list.h/wanted, 2, maxRowLines+1)
	}
	l.firstRow = scrollToShow(firstRow, workers.index, l.rowsThatFit(), len(workers.shown))
}

func (l layout) rowsThatFit() int { return max(l.list.h/l.rowHeight, 1) }

// scrollToShow returns the position nearest to top at which a window of the given height, on a list of total items,
// shows the item at index.
func scrollToShow(top, index, height, total int) int {
	return min(clamp(top, index-height+1, index), max(total-height, 0))
}

// clamp limits n to the range from low to high. If the range is empty, it returns high.
func clamp(n, low, high int) int { return min(max(n, low), high) }

// rowsWithTiles returns the open workers. It adds the selected one if that is closed, or if no worker is open.
func (m *model) rowsWithTiles(selected row) []row {
	rows := m.workers.open
	if m.typing != nil {
		rows = m.typing.frozenRows(m.workers.all)
	}
	missing := selected.urgency() == closed && indexOf(rows, selected.Number) < 0
	if missing || len(rows) == 0 {
		return append(slices.Clip(rows), selected)
	}
	return rows
}

// paginate splits rows into pages, and returns the page that has the selected one.
func (l *layout) paginate(rows []row, selected row, grid rect) []row {
	across, down := tilesThatFit(grid)
	l.perPage = across * down
	l.pages = (len(rows) + l.perPage - 1) / l.perPage
	if selected.urgency() == waiting {
		l.page = l.pages - 1 // Waiting workers have no tile, and are listed after those that do.
	} else {
		l.page = max(indexOf(rows, selected.Number), 0) / l.perPage
	}
	first := l.page * l.perPage
	return rows[first:min(first+l.perPage, len(rows))]
}

func tilesThatFit(grid rect) (across, down int) {
	return max((grid.w+1)/(minTileWidth+1), 1), clamp(grid.h/minTileHeight, 1, maxTilesDown)
}

// columnCount makes the grid as square as it can while the tiles stay wide enough for their panes.
func columnCount(tiles int, grid rect) int {
	across, down := tilesThatFit(grid)
	for n := 1; ; n++ {
		tooFew := n*down < tiles
		tallerThanWide := n*n < tiles
		roomForAnother := n < across && (grid.w-n)/(n+1) >= minPaneWidth
		wantsAnother := tallerThanWide && roomForAnother
		if !tooFew && !wantsAnother {
			return n
		}
	}
}

// placeTiles puts rows into columns from left to right. Columns are one cell apart, and each fills the grid's height.
func placeTiles(rows []row, grid rect) [][]tile {
	n := columnCount(len(rows), grid)
	columns := make([][]tile, n)
	for i, r := range rows {
		column, position := i%n, i/n
		inColumn := (len(rows) - column + n - 1) / n
		left, right := (grid.w+1)*column/n, (grid.w+1)*(column+1)/n-1
		top, bottom := grid.h*position/inColumn, grid.h*(position+1)/inColumn
		area := rect{grid.x + left, grid.y + top, right - left, bottom - top}
		columns[column] = append(columns[column], tile{r, area})
	}
	return columns
}

func (l layout) tiles() []tile { return slices.Concat(l.columns...) }

func (l layout) tileOf(number int) (tile, bool) {
	for _, t := range l.tiles() {
		if t.Number == number {
			return t, true
		}
	}
	return tile{}, false
}

func (l layout) tileAt(x, y int) (tile, bool) {
	for _, t := range l.tiles() {
		if t.contains(x, y) {
			return t, true
		}
	}
	return tile{}, false
}
