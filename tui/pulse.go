package tui

import (
	"maps"
	"math/bits"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// beat is how often panes' logs and worktrees are glanced at.
const beat = 2 * time.Second

// pulse is how much a pane printed in each of the last few beats, from 0 to 7.
type pulse [5]uint8

func (p pulse) String() string {
	if p == (pulse{}) {
		return ""
	}
	levels, bars := []rune("▁▂▃▄▅▆▇█"), make([]rune, len(p))
	for i, level := range p {
		bars[i] = levels[level]
	}
	return string(bars)
}

func (p pulse) then(bytes int64) pulse {
	copy(p[:], p[1:])
	p[len(p)-1] = uint8(min((bits.Len64(uint64(bytes))+2)/3, 7))
	return p
}

// takePulses reads activity off the size of each log, which costs a pane's
// host nothing.
func (s *source) takePulses() {
	var sizes map[int]int64
	var pulses map[int]pulse
	for sleep(s.ctx, beat, nil) {
		nextSizes, next := map[int]int64{}, map[int]pulse{}
		for _, r := range s.current() {
			if r.state != ledger.Working && r.state != ledger.Starting {
				continue
			}
			log, err := os.Stat(host.Address(r.WorkerDir).Log)
			if err != nil {
				continue
			}
			nextSizes[r.Number] = log.Size()
			// A log that shrank was full, and has begun again.
			if before, known := sizes[r.Number]; known {
				if p := pulses[r.Number].then(max(log.Size()-before, before-log.Size())); p != (pulse{}) {
					next[r.Number] = p
				}
			}
		}
		if !maps.Equal(next, pulses) {
			s.tell(func(m *model) tea.Cmd { m.pulses = next; return nil })
		}
		sizes, pulses = nextSizes, next
	}
}
