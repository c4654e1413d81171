package tui

import (
	"maps"
	"math/bits"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
)

// sampleEvery is how often the dashboard checks the panes' logs and the worktrees.
const sampleEvery = 2 * time.Second

// A sparkline is how much a pane printed in each of the last few samples, on a scale from 0 to 7.
type sparkline [5]uint8

// String is empty if the pane printed nothing.
func (s sparkline) String() string {
	if s == (sparkline{}) {
		return ""
	}
	levels := []rune("▁▂▃▄▅▆▇█")
	bars := make([]rune, len(s))
	for i, level := range s {
		bars[i] = levels[level]
	}
	return string(bars)
}

// withSample drops the oldest sample and adds one. Each level is eight times as many bytes as the level below.
func (s sparkline) withSample(bytes int64) sparkline {
	copy(s[:], s[1:])
	level := (bits.Len64(uint64(bytes)) + 2) / 3
	s[len(s)-1] = uint8(min(level, 7))
	return s
}

// feedSparklines measures output by the size of each pane's log, which costs the hosts nothing.
func (b *backend) feedSparklines() {
	var lastSizes map[worker.WorkerID]int64
	var last map[worker.WorkerID]sparkline
	for sleep(b.ctx, sampleEvery, nil) {
		sizes, sparklines := b.logSizes(), map[worker.WorkerID]sparkline{}
		for id, size := range sizes {
			before, known := lastSizes[id]
			if !known {
				continue
			}
			printed := max(size-before, before-size) // A log that shrank was full, and has been started again.
			if line := last[id].withSample(printed); line != (sparkline{}) {
				sparklines[id] = line
			}
		}
		if !maps.Equal(sparklines, last) {
			b.update(func(m *model) { m.sparklines = sparklines })
		}
		lastSizes, last = sizes, sparklines
	}
}

// logSizes covers the workers that are starting or working.
func (b *backend) logSizes() map[worker.WorkerID]int64 {
	sizes := map[worker.WorkerID]int64{}
	for _, r := range b.currentRows() {
		if r.state != worker.Working && r.state != worker.Starting {
			continue
		}
		if log, err := os.Stat(host.Address(r.WorkerDir).Log); err == nil {
			sizes[r.ID()] = log.Size()
		}
	}
	return sizes
}
