package screen

// Modes are the settings that decide how input is encoded for the program.
type Modes struct {
	AltScreen      bool
	AppCursor      bool
	AppKeypad      bool
	BracketedPaste bool
	Focus          bool
	AltScroll      bool // on the alternate screen, the wheel sends arrows
	MouseSGR       bool

	Mouse           uint16 // the tracking mode: 0, 9, 1000, 1002 or 1003
	KittyKeys       uint8  // the flags of the kitty keyboard protocol
	ModifyOtherKeys uint8  // xterm's level: 0, 1 or 2
}

// DEC private modes.
const (
	modeAppCursor   = 1
	modeOrigin      = 6
	modeWrap        = 7
	modeMousePress  = 9
	modeCursor      = 25
	modeAltOld      = 47
	modeKeypad      = 66
	modeMouseClick  = 1000
	modeMouseDrag   = 1002
	modeMouseMotion = 1003
	modeFocus       = 1004
	modeMouseSGR    = 1006
	modeAltScroll   = 1007
	modeAlt         = 1047
	modeSaveCursor  = 1048
	modeAltSaving   = 1049
	modePaste       = 2004
	modeSync        = 2026
	modeGraphemes   = 2027
	modeTheme       = 2031
)

// ANSI modes.
const (
	modeInsert  = 4
	modeNewline = 20
)

// flag returns the field that stores a private mode, or nil. If inverted, the field is true when the mode is off.
func (s *Screen) flag(mode int) (value *bool, inverted bool) {
	m := &s.sig.Modes
	switch mode {
	case modeAppCursor:
		return &m.AppCursor, false
	case modeOrigin:
		return &s.origin, false
	case modeWrap:
		return &s.noWrap, true
	case modeCursor:
		return &s.cursorHidden, true
	case modeKeypad:
		return &m.AppKeypad, false
	case modeFocus:
		return &m.Focus, false
	case modeMouseSGR:
		return &m.MouseSGR, false
	case modeAltScroll:
		return &m.AltScroll, false
	case modePaste:
		return &m.BracketedPaste, false
	case modeSync:
		return &s.sig.Syncing, false
	case modeTheme:
		return &s.theme.notify, false
	}
	return nil, false
}

func (s *Screen) setPrivateMode(mode int, on bool) {
	if value, inverted := s.flag(mode); value != nil {
		*value = on != inverted
	}
	switch mode {
	case modeOrigin:
		s.moveTo(0, s.addressed(1))
	case modeWrap:
		if !on && s.x == s.cols {
			s.moveTo(s.x, s.y)
		}
	case modeMousePress, modeMouseClick, modeMouseDrag, modeMouseMotion:
		s.sig.Modes.Mouse = 0
		if on {
			s.sig.Modes.Mouse = uint16(mode)
		}
	case modeAltOld, modeAlt:
		s.switchScreen(on)
	case modeSaveCursor, modeAltSaving:
		if on {
			s.saved[s.side()] = s.cursor
		}
		if mode == modeAltSaving {
			s.switchScreen(on)
		}
		if !on {
			s.restoreCursor()
		}
	}
	if s.relay.live {
		s.relay.out = appendMode(s.relay.out, mode, on)
	}
}

func (s *Screen) setMode(mode int, on bool) {
	switch mode {
	case modeInsert:
		s.insert = on
		s.relay.csi("", setOrReset(on), mode)
	case modeNewline:
		s.newline = on
	}
}

func (s *Screen) switchScreen(alt bool) {
	if alt == s.sig.Modes.AltScreen {
		return
	}
	if alt {
		s.grid, s.hidden = make([]row, s.rows), s.grid
	} else {
		s.grid, s.hidden = s.hidden, nil
	}
	s.sig.Modes.AltScreen = alt
	s.sig.Modes.KittyKeys = s.kitty[s.side()][0]
	s.relay.invalidate()
}

// dispatchPrivate runs the control sequences that have a prefix or an
// intermediate byte.
func (s *Screen) dispatchPrivate(final byte) {
	switch [3]byte{s.prefix, s.intermediate, final} {
	case [3]byte{'?', 0, 'h'}, [3]byte{'?', 0, 'l'}:
		for _, mode := range s.params[:s.count] {
			s.setPrivateMode(mode, final == 'h')
		}
	case [3]byte{'?', 0, 'J'}, [3]byte{'?', 0, 'K'}:
		s.edit(final, 0)
	case [3]byte{'>', 0, 'u'}, [3]byte{'<', 0, 'u'}, [3]byte{'=', 0, 'u'}:
		s.setKittyKeys()
	case [3]byte{'>', 0, 'm'}, [3]byte{'>', 0, 'n'}:
		if s.params[0] == 4 || !s.hasParams() {
			s.sig.Modes.ModifyOtherKeys = uint8(min(s.param(1, 0), 2))
			s.relay.csi(">", "m", 4, int(s.sig.Modes.ModifyOtherKeys))
		}
	case [3]byte{0, ' ', 'q'}:
		if s.params[0] <= 6 {
			s.cursorShape = s.params[0]
			s.relay.csi("", " q", s.cursorShape)
		}
	case [3]byte{0, '!', 'p'}:
		s.softReset()
	default:
		s.answer(final)
	}
}

func (p *parser) hasParams() bool { return p.count > 1 || p.params[0] != 0 }

// kittyStack has the current flags first. A push beyond its depth forgets the oldest.
type kittyStack [8]uint8

func (s *Screen) setKittyKeys() {
	stack, flags := &s.kitty[s.side()], uint8(s.params[0]&31)
	switch how := s.param(1, 1); {
	case s.prefix == '>':
		copy(stack[1:], stack[:])
		stack[0] = flags
	case s.prefix == '<':
		popped := min(s.param(0, 1), len(stack))
		kept := copy(stack[:], stack[popped:])
		clear(stack[kept:])
	case how == 1:
		stack[0] = flags
	case how == 2:
		stack[0] |= flags
	case how == 3:
		stack[0] &^= flags
	}
	s.sig.Modes.KittyKeys = stack[0]
	s.relay.csi("=", "u", int(stack[0]), 1)
}
