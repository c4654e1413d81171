package tui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A timeline has a bar for each worker in view, which shows the states that it has been in.
type timeline struct{ top, height int }

func (*timeline) hints() []hint { return []hint{{"↑↓", "select"}, {"esc", "back"}} }

func (l *timeline) input(m *model, msg tea.Msg) tea.Cmd {
	switch keyName(msg) {
	case "esc", "q", "T", "enter", "ctrl+c":
		m.page = nil
	default:
		m.workers.move(scrollDistance(msg, l.height, len(m.workers.shown)))
	}
	return nil
}

func (l *timeline) draw(m *model, w, h int) block {
	t, rows := m.theme, m.workers.shown
	l.height = max(h-4, 1)
	l.top = scrollToShow(l.top, m.workers.index, l.height, len(rows))
	rows = rows[l.top:min(l.top+l.height, len(rows))]

	nameWidth := 4
	for _, r := range rows {
		nameWidth = clamp(len(r.fullName()), nameWidth, 20)
	}
	axis := newTimeAxis(rows, m.now, max(w-nameWidth-15, 1))
	b := block{lines: []string{t.heading("Timeline", "", w), spaces(nameWidth+4) + t.quiet.render(axis.labels())}}
	for _, r := range rows {
		margin := " "
		if r.ID() == m.workers.selected {
			margin = t.selectionBar()
		}
		name := t.stateSymbol(r.state).draw() + " " + fit(r.fullName(), nameWidth)
		b.add(margin + name + " " + t.drawBar(r.History(), axis) + " " + t.groupName(r))
		if 2*len(rows) <= l.height {
			b.add("")
		}
	}
	b = b.sized(w, h-1)
	b.add(" " + t.drawLegend())
	return b
}

// A timeAxis maps times to cells. It runs from when the oldest worker was created until now.
type timeAxis struct {
	start time.Time
	span  time.Duration
	cells int
}

func newTimeAxis(rows []row, now time.Time, cells int) timeAxis {
	start := now.Add(-time.Second)
	for _, r := range rows {
		if r.LoadErr == nil && r.CreatedAt.Before(start) {
			start = r.CreatedAt
		}
	}
	return timeAxis{start, now.Sub(start), cells}
}

func (a timeAxis) cellOf(at time.Time) int {
	fraction := float64(at.Sub(a.start)) / float64(a.span)
	return clamp(int(fraction*float64(a.cells)), 0, a.cells-1)
}

func (a timeAxis) labels() string {
	tick := func(d time.Duration) string {
		if d < 2*time.Minute {
			return fmt.Sprintf("╷%ds ago", d/time.Second)
		}
		return "╷" + age(d) + " ago"
	}
	return fit(tick(a.span), a.cells/2) + justify(tick(a.span/2), "now╷", a.cells-a.cells/2)
}

// drawBar gives each state at least one cell, unless a later state begins in the same cell.
func (t theme) drawBar(history []worker.Transition, axis timeAxis) string {
	var b strings.Builder
	b.WriteString(spaces(axis.cellOf(history[0].At)))
	for i, transition := range history {
		end := axis.cells
		if i+1 < len(history) {
			end = axis.cellOf(history[i+1].At)
		}
		width := end - axis.cellOf(transition.At)
		if width <= 0 {
			continue
		}
		symbol := t.stateSymbol(transition.State)
		if symbol.bar == "" {
			b.WriteString(symbol.draw() + spaces(width-1))
		} else {
			b.WriteString(symbol.style.render(strings.Repeat(symbol.bar, width)))
		}
	}
	return b.String()
}

func (t theme) drawLegend() string {
	states := []worker.State{
		worker.Waiting, worker.Working, worker.Blocked, worker.Silent, worker.Done, worker.Verified, worker.Failed,
	}
	var entries []string
	for _, state := range states {
		symbol := t.stateSymbol(state)
		entries = append(entries, symbol.style.render(symbol.bar)+" "+t.quiet.render(string(state)))
	}
	return strings.Join(entries, "  ")
}
