package tui

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/screen"
)

func nineWorking() *model {
	var workers []*ledger.Worker
	for i := range 9 {
		workers = append(workers, working(i+1, fmt.Sprint("w", i), "claude", "Work", 1))
	}
	return newTestModel(workers)
}

func TestNoTileIsNarrowerThanItsPane(t *testing.T) {
	m := nineWorking()
	for _, m.paneWidth = range []int{minPaneWidth, widePaneWidth} {
		for m.width, m.height = m.paneWidth, 40; m.width < 300; m.width++ {
			tiles := m.computeLayout().tiles()
			isCut := func(t tile) bool { return t.w < m.paneWidth }
			if len(tiles) == 0 || slices.ContainsFunc(tiles, isCut) {
				t.Fatalf("at width %d, panes of width %d do not fit", m.width, m.paneWidth)
			}
		}
	}
}

func TestTilesWidenForAPaneThatStaysWide(t *testing.T) {
	m := nineWorking()
	frameAt(m, 160, 40)
	first := m.layout.tiles()[0]
	size := first.paneSize()
	picture := pane.Picture{Frame: screen.New(widePaneWidth, 24).Frame(size.w, size.h)}
	m.showFrames(map[worker.WorkerID]paneFrame{first.ID(): {Picture: picture, size: size}})
	if now := m.layout.tiles()[0]; first.w >= widePaneWidth || now.w < widePaneWidth {
		t.Errorf("the tile's width went from %d to %d", first.w, now.w)
	}
}

func TestTheDenseGridHasNineTiles(t *testing.T) {
	m := nineWorking()
	frameAt(m, 200, 50)
	press(m, "G")
	if n := len(m.layout.tiles()); n != 9 {
		t.Errorf("it has %d", n)
	}
}

func TestReadyWorkersComeBeforeThoseAtWork(t *testing.T) {
	done := reported(working(2, "done", "claude", "Work", 9), worker.StatusDone, "", 1)
	rows := rowsIn([]*ledger.Worker{done, working(1, "busy", "claude", "Work", 5)})
	if rows[0].Name != "done" {
		t.Errorf("%s is first", rows[0].Name)
	}
}
