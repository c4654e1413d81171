package screen

import "slices"

// maxJoined bounds the cells that a resize joins into one history record.
const maxJoined = 4096

// Resize changes the size, clamped as in New. The main screen and its history
// are wrapped again, and the alternate screen is cropped. Rows leave at the
// top, so the prompt and the cursor stay in view.
func (s *Screen) Resize(cols, rows int) {
	cols, rows = clamp(cols, 1, maxSize), clamp(rows, 1, maxSize)
	if cols == s.cols && rows == s.rows {
		return
	}
	s.cols, s.rows = cols, rows
	if s.sig.Modes.AltScreen {
		s.hidden = s.reflow(s.hidden, &s.saved[0])
		s.crop()
	} else {
		s.grid = s.reflow(s.grid, &s.cursor)
	}
	if s.noWrap {
		s.x = min(s.x, cols-1)
	}
	s.top, s.bottom = 0, rows-1
	s.history.otherWidth, s.history.lines = s.history.count, 0
	s.extendTabs()
	s.sweepClusters()
	s.relay.invalidate()
}

// usedRows counts the rows down to the last that has text or the cursor.
func usedRows(grid []row, cursorY int) int {
	n := len(grid)
	for n > cursorY+1 && len(trimSpace(grid[n-1].cells)) == 0 {
		n--
	}
	return n
}

func (s *Screen) crop() {
	top := clamp(usedRows(s.grid, s.y)-s.rows, 0, s.y)
	grid := make([]row, s.rows)
	copy(grid, s.grid[top:])
	for y := range grid {
		grid[y].erase(s.cols, maxSize, maxSize, blank)
	}
	s.grid, s.x, s.y = grid, min(s.x, s.cols-1), s.y-top
}

// fold cuts the first row off a line. A wide character is never cut in two,
// so at one column the row may hold two cells.
func fold(line []cell, cols int) (first, rest []cell) {
	if len(line) <= cols {
		return line, nil
	}
	if line[cols].r == tail {
		cols--
		if cols == 0 {
			cols = 2
		}
	}
	return line[:cols:cols], line[cols:]
}

// reflow returns the main screen's rows at the new size, and moves c with its text.
func (s *Screen) reflow(grid []row, c *cursor) []row {
	c.y = min(c.y, len(grid)-1)
	used := usedRows(grid, c.y)
	old := grid[:used]
	if used == len(grid) {
		// A full screen stays full, with what had scrolled off.
		old = append(s.recallRows(), old...)
	}
	cursorRow := c.y + len(old) - used

	var rows []row
	var line []cell
	offset := -1 // of the cursor in line
	for y, r := range old {
		if y == cursorRow {
			offset = len(line) + c.x
		}
		line = append(line, r.cells...)
		if r.wrapped && y < len(old)-1 {
			continue
		}
		for len(line) < offset {
			line = append(line, blank)
		}
		for more := true; more; {
			first, rest := fold(line, s.cols)
			more = len(trimSpace(rest)) > 0 || offset > len(first)
			if offset >= 0 && (offset < len(first) || !more) {
				c.x, c.y = min(offset, s.cols), len(rows)
				offset = -1
			}
			rows = append(rows, row{first, more})
			line, offset = rest, max(-1, offset-len(first))
		}
		line = nil
	}

	top := clamp(len(rows)-s.rows, 0, c.y)
	c.y -= top
	s.rememberRows(rows[:top])
	grid = make([]row, s.rows)
	for y, r := range rows[top:min(len(rows), top+s.rows)] {
		if len(r.cells) > s.cols {
			r.cells = nil // a wide character in a single column
		}
		grid[y] = row{slices.Clone(r.cells), r.wrapped}
	}
	return grid
}

// recallRows takes from the history enough rows to fill the screen.
func (s *Screen) recallRows() []row {
	var rows []row
	for lines, cells := 0, 0; s.history.count > 0 && lines <= s.rows && cells < s.cols*s.rows+maxJoined; {
		r := s.recall(nil, s.history.pop())
		cells += len(r.cells)
		if !r.wrapped {
			lines++
		}
		rows = append(rows, r)
	}
	slices.Reverse(rows)
	return rows
}

// rememberRows adds rows to the history with their lines joined, so that
// shrinking to a few columns does not push thousands of records out.
func (s *Screen) rememberRows(rows []row) {
	var line []cell
	for y, r := range rows {
		line = append(line, r.cells...)
		if !r.wrapped || y == len(rows)-1 || len(line) >= maxJoined {
			s.remember(row{line, r.wrapped})
			line = line[:0]
		}
	}
}
