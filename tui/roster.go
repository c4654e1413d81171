package tui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// row is a worker as the views need it.
type row struct {
	*ledger.Worker
	state    ledger.State
	since    time.Time
	waitsFor []string // of a waiting worker: those that hold it back
	depth    int      // controllers above it
}

// statesByUrgency is the order of the header's counts.
var statesByUrgency = [...]ledger.State{
	ledger.Blocked, ledger.Stalled, ledger.Silent, ledger.Partial, ledger.Failed, ledger.Rejected, ledger.Gone, ledger.Unknown,
	ledger.Working, ledger.Starting, ledger.Done, ledger.Checking, ledger.Verified,
	ledger.Waiting, ledger.Accepted, ledger.Landed, ledger.Stopped,
}

// rank orders the list. It is coarse, so that rows seldom move.
type rank int

const (
	asking rank = iota
	troubled
	underway
	waiting
	closed
)

func (r row) rank() rank {
	switch r.state {
	case ledger.Blocked, ledger.Stalled:
		return asking
	case ledger.Working, ledger.Starting, ledger.Done, ledger.Checking, ledger.Verified:
		return underway
	case ledger.Waiting:
		return waiting
	case ledger.Accepted, ledger.Landed, ledger.Stopped:
		return closed
	}
	return troubled
}

func (r row) needsPerson() bool { return r.rank() <= troubled }
func (r row) ready() bool       { return r.state == ledger.Waiting && len(r.waitsFor) == 0 }

// roster is the wave in the list's order, and the selection. The selection is
// a worker, not a position, so it stays put when rows move.
type roster struct {
	all      []row
	shown    []row // those that pass the filter
	open     []row // those of shown that have started and are not closed
	counts   map[ledger.State]int
	needy    int
	ready    int
	filter   string
	selected int // a worker's number
	index    int // its place in shown
	awaited  int // a worker to select as soon as it is listed
	loaded   bool
}

// arrange puts workers under their controllers, and at each level the most
// urgent family first. Closed workers come last, the newest first.
func arrange(rows []row) []row {
	present := make(map[int]bool, len(rows))
	for _, r := range rows {
		present[r.Number] = true
	}
	children := map[int][]row{}
	for _, r := range rows {
		parent := 0
		// A parent is always older, which rules out a cycle in damaged records.
		if p := r.Spec.Parent; p != nil && p.Repo == r.Ledger.Key && present[p.Number] && p.Number < r.Number {
			parent = p.Number
		}
		children[parent] = append(children[parent], r)
	}
	type family struct {
		rows []row
		rank rank
	}
	var under func(parent, depth int) family
	under = func(parent, depth int) family {
		var families []family
		for _, r := range children[parent] {
			r.depth = depth
			below := under(r.Number, depth+1)
			families = append(families, family{append([]row{r}, below.rows...), min(r.rank(), below.rank)})
		}
		slices.SortFunc(families, func(a, b family) int {
			older := cmp.Compare(a.rows[0].Number, b.rows[0].Number)
			if a.rank == closed {
				older = -older
			}
			return cmp.Or(cmp.Compare(a.rank, b.rank), older)
		})
		whole := family{rank: closed}
		for _, f := range families {
			whole = family{append(whole.rows, f.rows...), min(whole.rank, f.rank)}
		}
		return whole
	}
	return under(0, 0).rows
}

func (s *roster) set(rows []row) {
	s.all, s.loaded = rows, true
	s.counts, s.needy, s.ready = map[ledger.State]int{}, 0, 0
	for _, r := range rows {
		s.counts[r.state]++
		if r.needsPerson() {
			s.needy++
		} else if r.ready() {
			s.ready++
		}
	}
	s.narrow(s.filter)
}

// narrow shows the workers that match every word of the filter.
func (s *roster) narrow(filter string) {
	s.filter, s.shown, s.open = filter, nil, nil
	words := strings.Fields(strings.ToLower(filter))
	for _, r := range s.all {
		if len(words) > 0 {
			about := strings.ToLower(joined(" ", strconv.Itoa(r.Number), r.Name, string(r.state), r.Spec.Agent, r.Spec.Title))
			if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(about, word) }) {
				continue
			}
		}
		if s.shown = append(s.shown, r); r.rank() < waiting {
			s.open = append(s.open, r)
		}
	}
	if s.choose(s.awaited) {
		s.awaited = 0
	} else if !s.choose(s.selected) {
		s.move(0)
	}
}

func (s *roster) choose(number int) bool {
	i := indexOf(s.shown, number)
	if i >= 0 {
		s.index, s.selected = i, number
	}
	return i >= 0
}

func (s *roster) move(by int) {
	if len(s.shown) > 0 {
		s.index = min(max(s.index+by, 0), len(s.shown)-1)
		s.selected = s.shown[s.index].Number
	}
}

// nextNeedy selects the next worker that needs a person, past any filter.
func (s *roster) nextNeedy() {
	at := indexOf(s.all, s.selected)
	for i := range s.all {
		if r := s.all[(at+1+i)%len(s.all)]; r.needsPerson() {
			if s.selected = r.Number; !s.choose(r.Number) {
				s.narrow("")
			}
			return
		}
	}
}

func (s *roster) current() (row, bool) {
	if len(s.shown) == 0 {
		return row{}, false
	}
	return s.shown[s.index], true
}

func indexOf(rows []row, number int) int {
	return slices.IndexFunc(rows, func(r row) bool { return r.Number == number })
}
