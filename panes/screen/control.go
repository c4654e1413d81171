package screen

// control runs a C0 control, which may come in the middle of a sequence.
func (s *Screen) control(b byte) {
	switch b {
	case '\r':
		s.x = 0
		s.relay.text("\r")
	case '\n', '\v', '\f':
		s.index(s.eraser())
		s.relay.text("\n")
		if s.newline {
			s.control('\r')
		}
	case '\b':
		s.moveTo(s.x-1, s.y)
	case '\t':
		s.tab(1)
	case '\a':
		s.sig.Bells++
		s.relay.text("\a")
	case 0x0e: // shift out
		s.shift = 1
	case 0x0f: // shift in
		s.shift = 0
	case cancel, substitute:
		s.state = inText
	case esc:
		s.state, s.intermediate, s.malformed = inEscape, 0, false
	}
}

func (s *Screen) dispatchEscape(final byte) {
	switch s.intermediate {
	case '(', ')':
		s.graphics[s.intermediate-'('] = final == '0'
	case '#':
		if final == '8' {
			s.alignmentTest()
		}
	case 0:
		switch final {
		case '7':
			s.saved[s.side()] = s.cursor
		case '8':
			s.restoreCursor()
		case 'E':
			s.control('\r')
			fallthrough
		case 'D':
			s.index(s.eraser())
			s.relay.text("\n")
		case 'M':
			s.reverseIndex()
			s.relay.text("\x1bM")
		case 'H':
			s.tabs[min(s.x, s.cols-1)] = true
		case '=', '>':
			s.setPrivateMode(modeKeypad, final == '=')
		case 'c':
			s.reset()
		}
	}
}

func (s *Screen) dispatchCSI(final byte) {
	if s.prefix != 0 || s.intermediate != 0 {
		s.dispatchPrivate(final)
		return
	}
	n := s.param(0, 1)
	switch final {
	case 'm':
		old := s.pen
		s.selectGraphics()
		s.relay.style(old, s.pen)
	case 'A':
		s.moveTo(s.x, s.above(n))
	case 'B', 'e':
		s.moveTo(s.x, s.below(n))
	case 'C', 'a':
		s.moveTo(s.x+n, s.y)
	case 'D':
		s.moveTo(s.x-n, s.y)
	case 'E':
		s.moveTo(0, s.below(n))
	case 'F':
		s.moveTo(0, s.above(n))
	case 'G', '`':
		s.moveTo(n-1, s.y)
	case 'H', 'f':
		s.moveTo(s.param(1, 1)-1, s.addressed(n))
	case 'd':
		s.moveTo(s.x, s.addressed(n))
	case 'I':
		s.tab(n)
	case 'Z':
		s.backTab(n)
	case 'g':
		switch s.params[0] {
		case 0:
			s.tabs[min(s.x, s.cols-1)] = false
		case 3:
			clear(s.tabs)
		}
	case 'b':
		s.repeat(n)
	case 'r':
		if bottom := min(s.param(1, s.rows), s.rows); n < bottom {
			s.top, s.bottom = n-1, bottom-1
			s.relay.csi("", "r", n, bottom)
			s.moveTo(0, s.addressed(1))
		}
	case 's':
		s.saved[s.side()] = s.cursor
	case 'u':
		s.restoreCursor()
	case 'h', 'l':
		for _, mode := range s.params[:s.count] {
			s.setMode(mode, final == 'h')
		}
	case 'c', 'n', 't':
		s.answer(final)
	default:
		s.edit(final, n)
	}
}

// edit runs the sequences that change cells without printing.
func (s *Screen) edit(final byte, n int) {
	switch final {
	case 'J':
		s.eraseDisplay(s.params[0])
		n = s.params[0]
		if n > 2 {
			return // a program may not clear the viewer's own scrollback
		}
	case 'K':
		n = s.params[0]
		s.eraseLine(n)
	case 'X':
		s.eraseCells(s.x, s.x+n)
	case '@':
		s.insertCells(n)
	case 'P':
		s.deleteCells(n)
	case 'S':
		s.scrollUp(s.top, n, s.eraser(), true)
	case 'T':
		s.scrollDown(s.top, n)
	case 'L', 'M':
		if s.y < s.top || s.y > s.bottom {
			return
		}
		if final == 'L' {
			s.scrollDown(s.y, n)
		} else {
			s.scrollUp(s.y, n, s.eraser(), false)
		}
		s.relay.csi("", string(rune(final)), n)
		s.moveTo(s.x, s.y) // terminals disagree on where these leave the cursor
		return
	default:
		return
	}
	s.relay.csi("", string(rune(final)), n)
}

// repeat prints the last character n more times (REP). As in tmux, it stops at the end of the row.
func (s *Screen) repeat(n int) {
	if r := s.last; r != 0 && r != joiner {
		for range min(n, (s.cols-s.x)/runeWidth(r)) {
			s.print(r)
		}
	}
}
