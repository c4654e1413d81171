package tui

import (
	"slices"

	"github.com/wavedeck/wavedeck/internal/worker"
)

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
	tileWidth   int  // the least, unless the terminal itself is narrower
	listOnTop   bool // the terminal is too narrow for the list and a tile side by side
}

const (
	// A pane is never narrower than minPaneWidth, so a narrower tile cuts its text. The pane of an agent whose state is
	// read off its screen is never narrower than widePaneWidth.
	minPaneWidth, widePaneWidth = 60, 80
	// denseTileWidth is the least width of a tile when the person has asked for more tiles.
	denseTileWidth = 48
	minTileHeight  = 10
	maxTilesDown   = 3

	minListWidth, maxListWidth = 29, 40
	// On a narrower terminal there is only the list.
	minWidthForTiles = 56
)

func (m *model) computeLayout() layout {
	top, bottom := m.margins()
	l := layout{body: rect{0, top, m.width, m.height - top - bottom}, pages: 1, perPage: 1}
	l.tileWidth = m.paneWidth
	if m.denseGrid {
		l.tileWidth = denseTileWidth
	}
	grid := l.body
	if !m.zoomed {
		l.placeList(&m.workers, m.layout.firstRow)
		grid = l.gridArea()
	}
	selected, ok := m.workers.current()
	if !ok || grid.w < 1 || grid.h < 1 {
		return l
	}
	rows := []row{selected}
	if !m.singleTile && !m.zoomed {
		rows = l.paginate(m.rowsWithTiles(selected), selected, grid)
	}
	l.columns = l.placeTiles(rows, grid)
	return l
}

// placeList sizes the list and its rows, and scrolls it from firstRow just far enough to show the selection.
func (l *layout) placeList(workers *workerList, firstRow int) {
	l.list = l.body
	columnsBeside := (l.body.w - minListWidth) / (l.tileWidth + 1)
	switch {
	case columnsBeside > 0:
		room := l.body.w - columnsBeside*(l.tileWidth+1)
		l.list.w = clamp(l.body.w/5, minListWidth, min(maxListWidth, room))
	case l.body.w >= minWidthForTiles:
		l.listOnTop = true
		l.list.h = clamp(l.body.h/3, 1, len(workers.all))
	}
	l.rowHeight = 1
	if l.list.h >= 8 && !l.listOnTop {
		// Try to fit every open worker, and to fill up to a dozen rows with the others.
		wanted := max(len(workers.open), min(len(workers.shown), 12), 1)
		l.rowHeight = clamp(l.list.h/wanted, 2, maxRowLines+1)
	}
	l.firstRow = scrollToShow(firstRow, workers.index, l.rowsThatFit(), len(workers.shown))
}

// gridArea is the part of the body that the list leaves.
func (l layout) gridArea() rect {
	if l.listOnTop {
		return rect{0, l.body.y + l.list.h, l.body.w, l.body.h - l.list.h}
	}
	return rect{l.list.w + 1, l.body.y, l.body.w - l.list.w - 1, l.body.h}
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
	missing := selected.urgency() == closed && indexOf(rows, selected.ID()) < 0
	if missing || len(rows) == 0 {
		return append(slices.Clip(rows), selected)
	}
	return rows
}

// paginate splits rows into pages, and returns the page that has the selected one.
func (l *layout) paginate(rows []row, selected row, grid rect) []row {
	across, down := l.tilesThatFit(grid)
	l.perPage = across * down
	l.pages = (len(rows) + l.perPage - 1) / l.perPage
	if selected.urgency() == waiting {
		l.page = l.pages - 1 // Waiting workers have no tile, and are listed after those that do.
	} else {
		l.page = max(indexOf(rows, selected.ID()), 0) / l.perPage
	}
	first := l.page * l.perPage
	return rows[first:min(first+l.perPage, len(rows))]
}

func (l layout) tilesThatFit(grid rect) (across, down int) {
	return max((grid.w+1)/(l.tileWidth+1), 1), clamp(grid.h/minTileHeight, 1, maxTilesDown)
}

// columnCount makes the grid as square as it can while the tiles stay wide enough for their panes.
func (l layout) columnCount(tiles int, grid rect) int {
	across, down := l.tilesThatFit(grid)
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
func (l layout) placeTiles(rows []row, grid rect) [][]tile {
	n := l.columnCount(len(rows), grid)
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

func (l layout) tileOf(id worker.WorkerID) (tile, bool) {
	for _, t := range l.tiles() {
		if t.ID() == id {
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
