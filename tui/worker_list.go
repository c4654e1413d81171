package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// workerList is the sorted rows, the filter and the selection. The selection is a worker and not a position, so it
// follows that worker when rows move.
type workerList struct {
	loaded bool
	all    []row
	shown  []row // those that pass the filter
	open   []row // those of shown that have started and are not closed

	counts        map[describe.Group]int
	needAttention int
	readyToStart  int

	filter           string
	selected         worker.WorkerID
	index            int             // of the selected worker in shown
	selectWhenListed worker.WorkerID // one that has just been dispatched
}

func (l *workerList) set(rows []row) {
	l.loaded = true
	l.all = rows
	l.counts = map[describe.Group]int{}
	l.needAttention, l.readyToStart = 0, 0
	for _, r := range rows {
		l.counts[r.group]++
		if r.needsAttention() {
			l.needAttention++
		}
		if r.ready {
			l.readyToStart++
		}
	}
	l.setFilter(l.filter)
}

// setFilter shows the workers that match every word of the filter.
func (l *workerList) setFilter(filter string) {
	l.filter = filter
	l.shown, l.open = nil, nil
	words := strings.Fields(strings.ToLower(filter))
	for _, r := range l.all {
		if len(words) > 0 && !r.matchesAll(words) {
			continue
		}
		l.shown = append(l.shown, r)
		if r.urgency() < waiting {
			l.open = append(l.open, r)
		}
	}
	if l.isShown(l.selectWhenListed) {
		l.selected = l.selectWhenListed
		l.selectWhenListed = worker.WorkerID{}
	}
	if l.isShown(l.selected) {
		l.selectWorker(l.selected)
	} else {
		l.move(0) // Select whichever worker has taken its position.
	}
}

func (l *workerList) isShown(id worker.WorkerID) bool { return indexOf(l.shown, id) >= 0 }

// selectWorker selects a worker, if it is shown.
func (l *workerList) selectWorker(id worker.WorkerID) {
	if i := indexOf(l.shown, id); i >= 0 {
		l.index, l.selected = i, id
	}
}

// reveal selects a worker, and clears the filter if that hides it.
func (l *workerList) reveal(id worker.WorkerID) {
	if !l.isShown(id) {
		l.setFilter("")
	}
	l.selectWorker(id)
}

func (l *workerList) move(by int) {
	if len(l.shown) > 0 {
		l.index = clamp(l.index+by, 0, len(l.shown)-1)
		l.selected = l.shown[l.index].ID()
	}
}

// selectNext selects the next wanted worker after the selected one, and reports whether there is one. It also finds a
// worker that the filter hides.
func (l *workerList) selectNext(isWanted func(row) bool) bool {
	next := indexOf(l.all, l.selected) + 1
	for i := range l.all {
		r := l.all[(next+i)%len(l.all)]
		if isWanted(r) && r.ID() != l.selected {
			l.reveal(r.ID())
			return true
		}
	}
	return false
}

// mostUrgent tells the workers that tab visits. A ready one is among them only if none needs the person, whose next
// keys may be an answer.
func (l *workerList) mostUrgent() func(row) bool {
	if slices.ContainsFunc(l.all, row.hasProblem) {
		return row.hasProblem
	}
	return row.needsAttention
}

// current returns the selected worker, or false if none is shown.
func (l *workerList) current() (row, bool) {
	if len(l.shown) == 0 {
		return row{}, false
	}
	return l.shown[l.index], true
}

// latest returns the newest row of the same worker, or r itself if that worker is no longer listed.
func (l *workerList) latest(r row) row {
	if i := indexOf(l.all, r.ID()); i >= 0 {
		return l.all[i]
	}
	return r
}

func (m *model) startFilter(row) tea.Cmd {
	m.filter = newTextField("/", "name, state, agent or goal")
	m.filter.SetValue(m.workers.filter)
	return nil
}

func (m *model) filterInput(msg tea.Msg) {
	switch keyName(msg) {
	case "esc", "ctrl+c":
		m.filter = nil
		m.workers.setFilter("")
	case "enter":
		m.filter = nil
	case "down":
		m.workers.move(1)
	case "up":
		m.workers.move(-1)
	default:
		m.filter.input(msg)
		m.workers.setFilter(m.filter.Value())
	}
}

// matchesAll reports whether each of the lower-case words is in the worker's number, repository, name, group, state, agent or title.
func (r row) matchesAll(words []string) bool {
	fields := []string{strconv.Itoa(r.Number), r.fullName(), string(r.group), string(r.state), r.Spec.Agent, r.Spec.Title}
	searched := strings.ToLower(strings.Join(fields, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(searched, word) })
}
