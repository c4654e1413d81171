// Package screen is a terminal emulator: a program's bytes go in, and cells,
// signals and replies come out. It also reads and writes the other direction,
// a person's keys. It does no I/O and starts no goroutine.
//
// No input makes it panic or grow without bound, and how the input is cut
// into writes never changes the result. Nothing that it returns for display
// holds a control sequence that it did not understand.
package screen

// maxSize bounds the columns and the rows.
const maxSize = 2000

// Screen is one terminal. It is not safe for concurrent use.
type Screen struct {
	cols, rows  int
	grid        []row // the screen in view
	hidden      []row // the main screen, while the alternate one is in view
	top, bottom int   // the scroll region, inclusive
	cursor
	saved    [2]cursor // of the main and the alternate screen
	tabs     []bool
	last     rune // the last character, which REP repeats
	history  history
	clusters clusters

	noWrap, insert, newline, cursorHidden bool
	cursorShape                           int
	kitty                                 [2]kittyStack

	sig      Signals
	own      Status // the last status that had no id
	blockers []blocker
	theme    theme
	lastCopy Copy

	parser
	replies []byte
	relay   relay
	scratch []byte
}

// cursor is all that "save cursor" (DECSC) saves.
type cursor struct {
	x, y     int  // x equals cols after a character in the last column
	pen      cell // the style of the next character; its r is zero
	origin   bool
	graphics [2]bool // whether G0 and G1 are the line-drawing set
	shift    uint8   // which of G0 and G1 is in use
}

// New returns an empty screen. Each dimension is clamped to 1..2000.
func New(cols, rows int) *Screen {
	s := &Screen{cols: clamp(cols, 1, maxSize), rows: clamp(rows, 1, maxSize)}
	s.reset()
	return s
}

// Size returns the size in cells.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.rows }

// reset is a full reset (RIS). It keeps the history, the title, the status and the background colour.
func (s *Screen) reset() {
	s.softReset()
	s.grid, s.hidden = make([]row, s.rows), nil
	s.cursor, s.saved, s.kitty = cursor{}, [2]cursor{}, [2]kittyStack{}
	s.sig.Modes, s.sig.Syncing = Modes{}, false
	s.newline, s.cursorShape = false, 0
	s.theme.notify = false
	s.tabs = nil
	s.extendTabs()
}

// softReset resets the modes and the pen, but keeps the text (DECSTR).
func (s *Screen) softReset() {
	s.top, s.bottom = 0, s.rows-1
	s.cursor = cursor{x: s.x, y: s.y}
	s.noWrap, s.insert, s.cursorHidden = false, false, false
	s.sig.Modes.AppCursor, s.sig.Modes.AppKeypad = false, false
	s.relay.invalidate()
}

func (s *Screen) extendTabs() {
	for x := len(s.tabs); x < s.cols; x++ {
		s.tabs = append(s.tabs, x%8 == 0)
	}
}

// side is 0 on the main screen and 1 on the alternate one. It indexes saved and kitty.
func (s *Screen) side() int {
	if s.sig.Modes.AltScreen {
		return 1
	}
	return 0
}

func clamp(n, lo, hi int) int { return max(lo, min(n, hi)) }
