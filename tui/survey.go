package tui

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// footprint is what a worker has changed, committed or not.
type footprint struct {
	tree                  string
	files, added, removed int
	sharedWith            []string
	sharedPath            string
}

// sign is the strongest reason to think that a worktree has changed. Its value
// is how many times its own cost a look then waits, shared among the workers:
// looking takes at most a tenth, a fiftieth or a thousandth of a core.
type sign int

const (
	touched sign = 10   // a likely file or the worker's record changed
	printed sign = 50   // its pane printed
	nothing sign = 1000 // no sign at all
)

// maxHints bounds the files that are glanced at in each worktree, of each sort.
const maxHints = 32

// fileClock is how far files' times may lag: they come from a coarser clock.
const fileClock = 20 * time.Millisecond

// glimpse is the last look at one worktree.
type glimpse struct {
	at   time.Time
	cost time.Duration
}

func (g glimpse) due(s sign, workers int, now time.Time) bool {
	wait := g.cost * time.Duration(int(s)*workers)
	if s == nothing {
		wait = max(wait, 30*time.Second)
	}
	return now.Sub(g.at) >= wait
}

// survey keeps the line counts and the overlap marks up to date. It asks git,
// so it is paced by what that costs in this repository.
func (s *source) survey() {
	glimpses, work := map[int]glimpse{}, map[int]changes.Changes{}
	combs := combs{}
	var told map[int]footprint
	for pause := 200 * time.Millisecond; sleep(s.ctx, pause, nil); pause = beat {
		var workers []*ledger.Worker
		for _, r := range s.current() {
			if r.state != ledger.Landed && r.state != ledger.Stopped && notStarted(r) == "" {
				workers = append(workers, r.Worker)
			}
		}
		publish := func() {
			if now := footprints(workers, work); !reflect.DeepEqual(now, told) {
				told = now
				s.tell(func(m *model) tea.Cmd { m.footprints = now; return nil })
			}
		}
		hints := changedPaths(workers, work)
		for _, worker := range workers {
			began := time.Now()
			g, known := glimpses[worker.Number]
			if known && !g.due(touched, len(workers), began) {
				continue
			}
			if known && !g.due(s.signOf(worker, hints, g.at), len(workers), began) && !combs.find(worker, g.at, len(workers)) {
				continue
			}
			found, err := changes.DiffStat(context.TODO(), worker)
			g = glimpse{began, time.Since(began)}
			// A worktree that is being made or removed has no counts; d says why.
			if glimpses[worker.Number] = g; err == nil {
				work[worker.Number] = found
			} else {
				delete(work, worker.Number)
			}
			if publish(); !sleep(s.ctx, g.cost, nil) {
				return
			}
		}
		if len(told) != len(workers) {
			publish()
		}
	}
}

// signOf costs a few stats. A new overlap needs a change to a path that another
// worker has changed, so those are the hints, with the top of the worktree.
func (s *source) signOf(worker *ledger.Worker, hints []string, since time.Time) sign {
	since = since.Add(-fileClock)
	newer := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && info.ModTime().After(since)
	}
	if worker.Closed() && worker.UpdatedAt.Before(since) {
		return nothing
	}
	top := worker.Worktree()
	entries, _ := os.ReadDir(top)
	switch {
	case worker.UpdatedAt.After(since) || newer(worker.ReportsDir()) || newer(top),
		slices.ContainsFunc(hints, func(path string) bool { return newer(filepath.Join(top, path)) }),
		slices.ContainsFunc(entries[:min(len(entries), maxHints)], func(e os.DirEntry) bool { return newer(filepath.Join(top, e.Name())) }):
		return touched
	case newer(host.Address(worker.WorkerDir).Log):
		return printed
	}
	return nothing
}

// changedPaths takes each worker's share of maxHints.
func changedPaths(workers []*ledger.Worker, work map[int]changes.Changes) []string {
	var paths []string
	for i, more := 0, true; more; i++ {
		more = false
		for _, w := range workers {
			if changes := work[w.Number].Files; i < len(changes) && len(paths) < maxHints {
				paths, more = append(paths, changes[i].Path), true
			}
		}
	}
	return paths
}

func footprints(workers []*ledger.Worker, work map[int]changes.Changes) map[int]footprint {
	overlaps := changes.Overlaps(workers, work)
	all := make(map[int]footprint, len(workers))
	for _, w := range workers {
		found := work[w.Number]
		f := footprint{tree: found.Tree, files: len(found.Files), added: found.Added, removed: found.Removed}
		for _, o := range slices.Backward(overlaps[w.Number]) {
			f.sharedWith, f.sharedPath = slices.Insert(f.sharedWith, 0, o.With), o.Paths[0]
		}
		all[w.Number] = f
	}
	return all
}
