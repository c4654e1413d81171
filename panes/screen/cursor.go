package screen

// moveTo puts the cursor on a cell. Viewers get every move in this absolute
// form, so their terminals need not share our tab stops, origin mode or saved
// cursor.
func (s *Screen) moveTo(x, y int) {
	s.x, s.y = clamp(x, 0, s.cols-1), clamp(y, 0, s.rows-1)
	if s.relay.live {
		s.relay.out = appendCSI(s.relay.out, "", "H", s.y+1, s.x+1)
	}
}

// addressed is the row that a program means by row n, counted from 1.
func (s *Screen) addressed(n int) int {
	if s.origin {
		return min(s.top+n-1, s.bottom)
	}
	return n - 1
}

// above and below give the row n away, stopping at the region's edge.
func (s *Screen) above(n int) int {
	if s.y >= s.top {
		return max(s.y-n, s.top)
	}
	return s.y - n
}

func (s *Screen) below(n int) int {
	if s.y <= s.bottom {
		return min(s.y+n, s.bottom)
	}
	return s.y + n
}

func (s *Screen) tab(n int) {
	x := s.x
	for n > 0 && x < s.cols-1 {
		x++
		if s.tabs[x] {
			n--
		}
	}
	if x != s.x {
		s.moveTo(x, s.y)
	}
}

func (s *Screen) backTab(n int) {
	x := min(s.x, s.cols-1)
	for n > 0 && x > 0 {
		x--
		if s.tabs[x] {
			n--
		}
	}
	s.moveTo(x, s.y)
}

func (s *Screen) restoreCursor() {
	old := s.pen
	s.cursor = s.saved[s.side()]
	s.relay.style(old, s.pen)
	s.moveTo(s.x, s.y)
}
