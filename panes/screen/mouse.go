package screen

// Button is a mouse button.
type Button uint8

// The buttons.
const (
	NoButton Button = iota
	LeftButton
	MiddleButton
	RightButton
	WheelUp
	WheelDown
	WheelLeft
	WheelRight
)

// Mouse is a mouse event at a cell counted from 0.
type Mouse struct {
	X, Y            int
	Button          Button
	Mod             Mod
	Release, Motion bool
}

// EncodeMouse returns the bytes for a mouse event, or none if the program has
// not asked for such events.
func (m Modes) EncodeMouse(e Mouse) []byte {
	if m.Mouse == 0 && m.AltScreen && m.AltScroll && !e.Release && (e.Button == WheelUp || e.Button == WheelDown) {
		return m.EncodeKey(Key{Code: KeyUp + rune(e.Button-WheelUp)})
	}
	if !m.wants(e) {
		return nil
	}
	const none, motion, wheel = 3, 32, 64
	code := int(e.Button - LeftButton)
	switch {
	case e.Button == NoButton || e.Release && !m.MouseSGR:
		code = none
	case e.Button >= WheelUp:
		code = wheel + int(e.Button-WheelUp)
	}
	if m.Mouse != modeMousePress {
		code |= int(e.Mod&(Shift|Alt|Ctrl)) << 2
	}
	if e.Motion {
		code |= motion
	}
	switch {
	case m.MouseSGR && e.Release:
		return appendCSI(nil, "<", "m", code, e.X+1, e.Y+1)
	case m.MouseSGR:
		return appendCSI(nil, "<", "M", code, e.X+1, e.Y+1)
	case max(e.X, e.Y)+33 > 255:
		return nil
	}
	return []byte{esc, '[', 'M', byte(32 + code), byte(33 + e.X), byte(33 + e.Y)}
}

func (m Modes) wants(e Mouse) bool {
	switch {
	case m.Mouse == 0 || e.X < 0 || e.Y < 0 || e.Button > WheelRight:
		return false
	case e.Motion:
		return m.Mouse == modeMouseMotion || m.Mouse == modeMouseDrag && e.Button != NoButton
	case e.Release:
		return m.Mouse != modeMousePress && e.Button < WheelUp
	}
	return e.Button != NoButton
}
