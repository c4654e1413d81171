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
		r.ready = wave.Ready(&w.Facts)
		rows = append(rows, r)
	}
	return rows
}

// statesByUrgency is the order of the header's counts.
var statesByUrgency = [...]worker.State{
	worker.Blocked, worker.Stalled,
	worker.Silent, worker.Partial, worker.Failed, worker.Rejected, worker.Gone, worker.Unknown, worker.Unreachable,
	worker.Working, worker.Starting, worker.Done, worker.Checking, worker.Verified,
	worker.Waiting,
	worker.Accepted, worker.Landed, worker.Stopped,
}

// urgency orders the list, most urgent first. It has few levels, so that rows seldom move.
type urgency int

const (
	asking urgency = iota
	inTrouble
	atWork
	finished
	waiting
	closed
)

func (r row) urgency() urgency {
	if r.state == worker.Accepted && r.Worker != nil && r.NeedsPerson() {
		return inTrouble
	}
	switch r.state {
	case worker.Blocked, worker.Stalled:
		return asking
	case worker.Working, worker.Starting:
		return atWork
	case worker.Done, worker.Checking, worker.Verified:
		return finished
	case worker.Waiting:
		return waiting
	case worker.Accepted, worker.Landed, worker.Stopped:
		return closed
	}
	return inTrouble
}

// needsAttention reports whether the worker goes no further until a person acts.
func (r row) needsAttention() bool {
	return r.hasProblem() || r.state == worker.Done || r.state == worker.Verified
}

func (r row) hasProblem() bool { return r.urgency() <= inTrouble }
func (r row) started() bool    { return r.LoadErr == nil && r.state != worker.Waiting }

func indexOf(rows []row, number int) int {
	return slices.IndexFunc(rows, func(r row) bool { return r.Number == number })
}

// sortRows puts each worker under its controller, and sorts each level by urgency. A controller is as urgent as the
// most urgent worker under it. Equally urgent workers go oldest first, but closed ones go newest first.
func sortRows(rows []row) []row {
	listed := make(map[int]bool, len(rows))
	for _, r := range rows {
		listed[r.Number] = true
	}
	children := map[int][]row{} // by the parent's number, which is 0 at the top level
	for _, r := range rows {
		parent := r.parentNumber()
		if !listed[parent] {
			parent = 0
		}
		children[parent] = append(children[parent], r)
	}
	return sortChildren(children, 0, 0).rows
}

// parentNumber is 0 for a worker that has no parent in its own repository.
func (r row) parentNumber() int {
	parent := r.Spec.Parent
	// A real parent is always older. Checking that rules out a cycle in damaged records.
	if parent == nil || parent.Repo != r.Ledger.Key || parent.Number >= r.Number {
		return 0
	}
	return parent.Number
}

// A subtree is sorted rows, with the urgency of the most urgent one.
type subtree struct {
	rows    []row
	urgency urgency
}

func sortChildren(children map[int][]row, parent, depth int) subtree {
	var subtrees []subtree
	for _, r := range children[parent] {
		r.depth = depth
		below := sortChildren(children, r.Number, depth+1)
		subtrees = append(subtrees, subtree{append([]row{r}, below.rows...), min(r.urgency(), below.urgency)})
	}
	slices.SortFunc(subtrees, func(a, b subtree) int {
		byAge := cmp.Compare(a.rows[0].Number, b.rows[0].Number)
		if a.urgency == closed {
			byAge = -byAge
		}
		return cmp.Or(cmp.Compare(a.urgency, b.urgency), byAge)
	})
	all := subtree{urgency: closed}
	for _, s := range subtrees {
		all.rows = append(all.rows, s.rows...)
		all.urgency = min(all.urgency, s.urgency)
	}
	return all
}
