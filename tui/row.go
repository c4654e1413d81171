package tui

import (
	"cmp"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A row is a worker, with what the views need to know of it worked out once.
type row struct {
	*ledger.Worker
	repo      string // the name of its repository, if the view has every repository
	group     describe.Group
	state     worker.State
	since     time.Time
	summary   describe.Line
	ready     bool // it is waiting, and can start
	baseMoved bool // since its verdict
	depth     int  // how many controllers are above it
}

// newRows leaves out pruned workers.
func newRows(workers []*ledger.Worker, wave *worker.Wave) []row {
	rows := make([]row, 0, len(workers))
	for _, w := range workers {
		if w.Pruned() {
			continue
		}
		now := w.StateSince()
		r := row{Worker: w, state: now.State, since: now.At, summary: describe.Summary(&w.Facts, wave)}
		r.group, r.ready = describe.GroupOf(&w.Facts, wave), wave.Ready(&w.Facts)
		rows = append(rows, r)
	}
	return rows
}

// fullName tells the worker from one of the same name in another repository.
func (r row) fullName() string { return joinNonEmpty("/", r.repo, r.Name) }

// urgency orders the list, most urgent first. It has few levels, so that rows seldom move.
type urgency int

const (
	asking urgency = iota
	inTrouble
	finished
	atWork
	waiting
	closed
)

func (r row) urgency() urgency {
	switch {
	case r.state == worker.Blocked || r.state == worker.Stalled:
		return asking
	case r.group == describe.NeedsYou:
		return inTrouble
	case r.Closed():
		return closed
	case r.group == describe.Ready || r.state == worker.Checking:
		return finished
	case r.state == worker.Waiting:
		return waiting
	}
	return atWork
}

// needsAttention reports whether the worker goes no further until a person acts.
func (r row) needsAttention() bool {
	return r.hasProblem() || (r.group == describe.Ready && !r.Closed())
}

func (r row) hasProblem() bool { return r.urgency() <= inTrouble }
func (r row) started() bool    { return r.LoadErr == nil && r.state != worker.Waiting }

func indexOf(rows []row, id worker.WorkerID) int {
	return slices.IndexFunc(rows, func(r row) bool { return r.ID() == id })
}

// sortRows puts each worker under its controller, and sorts each level by urgency. A controller is as urgent as the
// most urgent worker under it. Equally urgent workers go by repository and then oldest first, but closed ones newest first.
func sortRows(rows []row) []row {
	listed := make(map[worker.WorkerID]bool, len(rows))
	for _, r := range rows {
		listed[r.ID()] = true
	}
	var top worker.WorkerID
	children := map[worker.WorkerID][]row{} // by parent
	for _, r := range rows {
		parent := top
		// A real parent is always older. Checking that rules out a cycle in damaged records.
		if p := r.Spec.Parent; p != nil && listed[*p] && p.Repo == r.Ledger.Key && p.Number < r.Number {
			parent = *p
		}
		children[parent] = append(children[parent], r)
	}
	return sortChildren(children, top, 0).rows
}

// A subtree is sorted rows, with the urgency of the most urgent one.
type subtree struct {
	rows    []row
	urgency urgency
}

func sortChildren(children map[worker.WorkerID][]row, parent worker.WorkerID, depth int) subtree {
	var subtrees []subtree
	for _, r := range children[parent] {
		r.depth = depth
		below := sortChildren(children, r.ID(), depth+1)
		subtrees = append(subtrees, subtree{append([]row{r}, below.rows...), min(r.urgency(), below.urgency)})
	}
	slices.SortFunc(subtrees, func(a, b subtree) int {
		byAge := cmp.Compare(a.rows[0].Number, b.rows[0].Number)
		if a.urgency == closed {
			byAge = -byAge
		}
		return cmp.Or(cmp.Compare(a.urgency, b.urgency), cmp.Compare(a.rows[0].repo, b.rows[0].repo), byAge)
	})
	all := subtree{urgency: closed}
	for _, s := range subtrees {
		all.rows = append(all.rows, s.rows...)
		all.urgency = min(all.urgency, s.urgency)
	}
	return all
}
