package screen

import (
	"bytes"
	"iter"
)

// Text returns the visible screen as plain text: a line for each row, with no
// trailing spaces and no trailing empty lines.
func (s *Screen) Text() string {
	b := s.scratch[:0]
	for _, r := range s.grid {
		b = append(s.appendPlain(b, trimSpace(r.cells)), '\n')
	}
	s.scratch = b
	return string(bytes.TrimRight(b, "\n"))
}

// HistoryLen returns the number of lines that have scrolled off, at the
// present width. On a narrowed screen that can exceed the 10,000 kept.
func (s *Screen) HistoryLen() int {
	h := &s.history
	if h.otherWidth == 0 {
		return h.count
	}
	if h.lines == 0 {
		for range s.historyRows(0) {
			h.lines++
		}
	}
	return h.lines
}

// Lines returns lines [from, to) as plain text. Line 0 is the oldest of the
// history and line HistoryLen() the top row in view. The range is clamped.
func (s *Screen) Lines(from, to int) []string {
	return s.lines(from, to, func(b []byte, cells []cell) []byte { return s.appendPlain(b, trimSpace(cells)) })
}

// StyledLines is Lines with SGR sequences. Each line begins and ends in the
// default style.
func (s *Screen) StyledLines(from, to int) []string {
	return s.lines(from, to, func(b []byte, cells []cell) []byte { return s.appendStyled(b, trimBlank(cells)) })
}

func (s *Screen) lines(from, to int, render func([]byte, []cell) []byte) []string {
	past := s.HistoryLen()
	from, to = max(from, 0), min(to, past+s.rows)
	if from >= to {
		return nil
	}
	lines := make([]string, 0, to-from)
	add := func(cells []cell) bool {
		s.scratch = render(s.scratch[:0], cells)
		lines = append(lines, string(s.scratch))
		return len(lines) < to-from
	}
	if from < past {
		for cells := range s.historyRows(from) {
			if !add(cells) {
				return lines
			}
		}
	}
	for _, r := range s.grid[max(0, from-past):] {
		if !add(r.cells) {
			break
		}
	}
	return lines
}

// historyRows yields the history from line first on, at the present width.
func (s *Screen) historyRows(first int) iter.Seq[[]cell] {
	return func(yield func([]cell) bool) {
		defer s.sweepClusters()
		start, skip := first, 0
		if s.history.otherWidth > 0 {
			start, skip = 0, first
		}
		emit := func(cells []cell) bool {
			skip--
			return skip >= 0 || yield(cells)
		}
		var buffer []cell
		for record := range s.history.from(start) {
			r := s.recall(buffer, record)
			line := r.cells
			start++
			if start >= s.history.otherWidth {
				r.wrapped = false // later records are rows as they stand
			}
			for more := true; more && (!r.wrapped || len(line) > s.cols); {
				var cells []cell
				cells, line = fold(line, s.cols)
				if !emit(cells) {
					return
				}
				more = r.wrapped || len(trimSpace(line)) > 0
				if !more {
					line = nil
				}
			}
			buffer = append(r.cells[:0], line...)
		}
	}
}

func (s *Screen) appendPlain(b []byte, cells []cell) []byte {
	for len(cells) > 0 {
		b, cells = s.appendText(b, cells)
	}
	return b
}

// appendStyled appends cells with their styles, from the default and back to it.
func (s *Screen) appendStyled(b []byte, cells []cell) []byte {
	var pen cell
	for len(cells) > 0 {
		if next := (cell{ink: cells[0].ink, under: cells[0].under}); next != pen {
			b = appendStyle(b, pen, next)
			pen = next
		}
		b, cells = s.appendText(b, cells)
	}
	if pen != (cell{}) {
		b = append(b, "\x1b[m"...)
	}
	return b
}

// appendText appends some leading cells of one style, and returns the rest.
func (s *Screen) appendText(b []byte, cells []cell) ([]byte, []cell) {
	if cells[0].r&cluster != 0 {
		return s.clusters.appendText(b, cells[0].r), cells[1:]
	}
	return appendRun(b, cells)
}
