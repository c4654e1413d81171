package screen

// eraser returns the cell that erasing leaves: a space with the pen's background.
func (s *Screen) eraser() cell {
	return cell{ink: s.pen.ink & (colorMask << bgShift), r: ' '}
}

// index moves down a row, scrolling at the bottom of the region.
func (s *Screen) index(fill cell) {
	switch {
	case s.y == s.bottom:
		s.scrollUp(s.top, 1, fill, true)
	case s.y < s.rows-1:
		s.y++
	}
}

func (s *Screen) reverseIndex() {
	switch {
	case s.y == s.top:
		s.scrollDown(s.top, 1)
	case s.y > 0:
		s.y--
	}
}

// scrollUp moves rows from top to the bottom of the region up by n. If keep is
// set, rows that leave the top of the main screen go to the history.
func (s *Screen) scrollUp(top, n int, fill cell, keep bool) {
	rows := s.grid[top : s.bottom+1]
	keep = keep && top == 0 && !s.sig.Modes.AltScreen
	for range min(n, len(rows)) {
		gone := rows[0]
		if keep {
			s.remember(gone)
		}
		copy(rows, rows[1:])
		rows[len(rows)-1] = row{cells: gone.cells[:0]}
		if fill != blank {
			rows[len(rows)-1].erase(0, s.cols, s.cols, fill)
		}
	}
}

func (s *Screen) scrollDown(top, n int) {
	rows := s.grid[top : s.bottom+1]
	for range min(n, len(rows)) {
		gone := rows[len(rows)-1]
		copy(rows[1:], rows)
		rows[0] = gone
		rows[0].erase(0, s.cols, s.cols, s.eraser())
	}
}

func (s *Screen) eraseCells(from, to int) {
	s.grid[s.y].erase(from, min(to, s.cols), s.cols, s.eraser())
}

func (s *Screen) eraseRows(from, to int) {
	for y := from; y < to; y++ {
		s.grid[y].erase(0, s.cols, s.cols, s.eraser())
	}
}

func (s *Screen) eraseLine(part int) {
	switch part {
	case 0:
		s.eraseCells(s.x, s.cols)
	case 1:
		s.eraseCells(0, s.x+1)
	case 2:
		s.eraseCells(0, s.cols)
	}
}

func (s *Screen) eraseDisplay(part int) {
	s.eraseLine(part)
	switch part {
	case 0:
		s.eraseRows(s.y+1, s.rows)
	case 1:
		s.eraseRows(0, s.y)
	case 2:
		s.eraseRows(0, s.rows)
	case 3:
		s.history = history{}
	}
}

func (s *Screen) insertCells(n int) {
	r := &s.grid[s.y]
	n = min(n, s.cols-s.x)
	if used := len(r.cells); s.x < used {
		r.split(s.x)
		r.split(s.cols - n)
		r.span(used, min(used+n, s.cols), s.cols)
		copy(r.cells[s.x+n:], r.cells[s.x:used])
		for x := s.x; x < s.x+n; x++ {
			r.cells[x] = blank
		}
	}
	s.eraseCells(s.x, s.x+n)
}

func (s *Screen) deleteCells(n int) {
	r := &s.grid[s.y]
	n = min(n, s.cols-s.x)
	if s.x < len(r.cells) {
		r.split(s.x)
		r.split(s.x + n)
		r.cells = append(r.cells[:s.x], r.cells[min(s.x+n, len(r.cells)):]...)
	}
	s.eraseCells(s.cols-n, s.cols)
}

// alignmentTest fills the screen with the letter E (DECALN).
func (s *Screen) alignmentTest() {
	for y := range s.grid {
		s.grid[y].erase(0, s.cols, s.cols, cell{r: 'E'})
	}
	s.top, s.bottom, s.x, s.y = 0, s.rows-1, 0, 0
	s.relay.invalidate()
}
