package tui

import (
	"image/color"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
)

func (b *backend) setTerminalColour(background color.Color) {
	b.terminalColour.Store(&background)
	wake(b.tellPanes)
}

// feedBackground tells each live pane the terminal's background colour, once for each launch. That includes the panes
// that have no tile, because an agent asks for the colour when it starts.
func (b *backend) feedBackground() {
	type told struct {
		launch time.Time
		colour *color.Color
	}
	last := map[worker.WorkerID]told{}
	for waitFor(b.ctx, b.tellPanes) {
		colour := b.terminalColour.Load()
		if colour == nil {
			continue
		}
		for _, r := range b.currentRows() {
			if !r.Live || r.Launch == nil {
				continue
			}
			if old := last[r.ID()]; old.colour == colour && old.launch.Equal(r.Launch.At) {
				continue
			}
			// A pane that does not listen yet is tried again when the rows next change.
			if host.Address(r.WorkerDir).SetBackground(*colour) == nil {
				last[r.ID()] = told{r.Launch.At, colour}
			}
		}
	}
}
