package tui

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// A diffStat is what a worker has changed, committed or not, and which other workers have changed the same files.
type diffStat struct {
	changes.Changes
	overlaps []changes.Overlap
}

// A scan runs git to get one worker's changes. The wait before the next is a multiple of the time that it took.
// All the scans of active workers use a hundredth of a core, and those of idle workers a thousandth. With one rate for
// both, either the counts would lag by minutes or an idle dashboard would miss its target in the benchmark.
const (
	activeBackoff = 100
	idleBackoff   = 1000
)

// lastScan is the most recent scan of one worktree.
type lastScan struct {
	at    time.Time
	took  time.Duration
	state worker.State // the worker's, at that time
	found changes.Changes
}

// feedDiffStats keeps the line counts, the overlap marks and the stale marks up to date.
func (b *backend) feedDiffStats() {
	scans := map[worker.WorkerID]lastScan{}
	var sent map[worker.WorkerID]diffStat
	publish := func(rows []row) {
		stats := diffStatsOf(rows, scans)
		if reflect.DeepEqual(stats, sent) {
			return
		}
		sent = stats
		b.update(func(m *model) { m.diffStats = stats })
	}
	for pause := 200 * time.Millisecond; sleep(b.ctx, pause, nil); pause = sampleEvery {
		rows := slices.DeleteFunc(slices.Clone(b.currentRows()), func(r row) bool {
			return !r.started() || r.state == worker.Landed || r.state == worker.Stopped
		})
		for _, r := range dueForScan(rows, scans, time.Now()) {
			began := time.Now()
			var found changes.Changes
			a, err := b.open(r.Ledger)
			if err == nil {
				found, err = a.CountChanges(b.ctx, r.Worker)
			}
			if err != nil {
				found = changes.Changes{} // The worktree may be half made or removed. The diff page shows the error.
			}
			took := time.Since(began)
			scans[r.ID()] = lastScan{began, took, r.state, found}
			publish(rows)
			if !sleep(b.ctx, took, nil) { // When many are due at once, use at most half a core.
				return
			}
		}
		if len(sent) != len(rows) {
			publish(rows) // A worker has landed or stopped, and overlaps with nobody.
		}
	}
}

// dueForScan returns the workers that are new, that have changed state, or whose wait is over.
func dueForScan(rows []row, scans map[worker.WorkerID]lastScan, now time.Time) []row {
	active := map[worker.WorkerID]bool{}
	for _, r := range rows {
		if isActive(r, scans[r.ID()]) {
			active[r.ID()] = true
		}
	}
	var due []row
	for _, r := range rows {
		last := scans[r.ID()]
		backoff := idleBackoff * len(rows)
		if active[r.ID()] {
			backoff = activeBackoff * len(active)
		}
		if r.state != last.state || now.Sub(last.at) >= last.took*time.Duration(backoff) {
			due = append(due, r)
		}
	}
	return due
}

// fileClockLag is how far a file's modification time may be behind time.Now, since it comes from a coarser clock.
const fileClockLag = 20 * time.Millisecond

// isActive reports whether the worktree is likely to have changed since the last scan. For a worker that is not
// working, it checks the top folder and the files already changed. That notices most edits by a person.
func isActive(r row, last lastScan) bool {
	if r.state == worker.Working || r.UpdatedAt.After(last.at) {
		return true
	}
	const maxFiles = 32
	paths := []string{r.Worktree()}
	for _, file := range last.found.Files[:min(len(last.found.Files), maxFiles)] {
		paths = append(paths, filepath.Join(r.Worktree(), file.Path))
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && info.ModTime().After(last.at.Add(-fileClockLag))
	})
}

func diffStatsOf(rows []row, scans map[worker.WorkerID]lastScan) map[worker.WorkerID]diffStat {
	byRepo := map[string][]*ledger.Worker{}
	for _, r := range rows {
		byRepo[r.Ledger.Key] = append(byRepo[r.Ledger.Key], r.Worker)
	}
	stats := make(map[worker.WorkerID]diffStat, len(rows))
	for _, workers := range byRepo {
		found := map[int]changes.Changes{}
		for _, w := range workers {
			found[w.Number] = scans[w.ID()].found
		}
		overlaps := changes.Overlaps(workers, found)
		for _, w := range workers {
			stats[w.ID()] = diffStat{found[w.Number], overlaps[w.Number]}
		}
	}
	return stats
}
