package screen

import (
	"bytes"
	"fmt"
	imagecolor "image/color"
)

const (
	maxReplies = 64 << 10 // once this many bytes wait to be taken, queries get no answer
	maxTitle   = 1024
)

// TakeReplies returns the answers to the program's queries, in the order
// asked, to be written to its input. They are valid until the next Write.
func (s *Screen) TakeReplies() []byte {
	replies := s.replies
	s.replies = s.replies[:0]
	return replies
}

func (s *Screen) reply(parts ...string) {
	if len(s.replies) < maxReplies {
		for _, part := range parts {
			s.replies = append(s.replies, part...)
		}
	}
}

func (s *Screen) replyCSI(prefix, final string, params ...int) {
	if len(s.replies) < maxReplies {
		s.replies = appendCSI(s.replies, prefix, final, params...)
	}
}

// answer replies to a control sequence if it is a query that we know.
func (s *Screen) answer(final byte) {
	n, prefix := s.params[0], ""
	if s.prefix == '?' {
		prefix = "?"
	}
	switch [3]byte{s.prefix, s.intermediate, final} {
	case [3]byte{0, 0, 'c'}:
		if !s.hasParams() {
			s.replyCSI("?", "c", 62, 22) // a VT220 with colour
		}
	case [3]byte{'>', 0, 'c'}:
		if !s.hasParams() {
			s.replyCSI(">", "c", 1, 10, 0)
		}
	case [3]byte{0, 0, 'n'}, [3]byte{'?', 0, 'n'}:
		y := s.y
		if s.origin {
			y = max(0, y-s.top)
		}
		const askStatus, askCursor, askTheme = 5, 6, 996
		switch {
		case n == askCursor:
			s.replyCSI(prefix, "R", y+1, min(s.x+1, s.cols))
		case n == askStatus && prefix == "":
			s.replyCSI("", "n", 0)
		case n == askTheme && prefix == "?":
			s.reportTheme()
		}
	case [3]byte{0, 0, 't'}:
		if n == 18 || n == 19 {
			s.replyCSI("", "t", n-10, s.rows, s.cols)
		}
	case [3]byte{'>', 0, 'q'}:
		s.reply("\x1bP>|wavedeck\x1b\\")
	case [3]byte{'?', 0, 'u'}:
		s.replyCSI("?", "u", int(s.sig.Modes.KittyKeys))
	case [3]byte{'?', 0, 'm'}:
		if n == 4 {
			s.replyCSI(">", "m", 4, int(s.sig.Modes.ModifyOtherKeys))
		}
	case [3]byte{'?', '$', 'p'}, [3]byte{0, '$', 'p'}:
		s.replyCSI(prefix, "$y", n, s.modeReport(n, prefix != ""))
	}
}

// modeReport is the value for DECRPM: 0 unknown, 1 set, 2 reset, 3 always set.
func (s *Screen) modeReport(mode int, private bool) int {
	var on bool
	switch value, inverted := s.flag(mode); {
	case !private && mode == modeInsert:
		on = s.insert
	case !private && mode == modeNewline:
		on = s.newline
	case !private:
		return 0
	case value != nil:
		on = *value != inverted
	case mode == modeMousePress || mode == modeMouseClick || mode == modeMouseDrag || mode == modeMouseMotion:
		on = int(s.sig.Modes.Mouse) == mode
	case mode == modeAltOld || mode == modeAlt || mode == modeAltSaving:
		on = s.sig.Modes.AltScreen
	case mode == modeGraphemes:
		return 3
	default:
		return 0
	}
	if on {
		return 1
	}
	return 2
}

// dispatchOSC runs an operating system command that ended in BEL or ESC.
func (s *Screen) dispatchOSC(command []byte, ended byte) {
	number, body, _ := bytes.Cut(command, []byte(";"))
	query, end := string(body) == "?", "\x1b\\"
	if ended == '\a' {
		end = "\a"
	}
	switch string(number) {
	case "0", "2":
		body = body[:min(len(body), maxTitle)]
		if string(body) != s.sig.Title {
			s.sig.Title = printable(body)
		}
	case "10":
		if query {
			s.reply("\x1b]10;", colorSpec(s.theme.foreground()), end)
		}
	case "11":
		if query {
			s.reply("\x1b]11;", colorSpec(s.theme.background), end)
		}
	case "7501":
		if query {
			s.reply("\x1b]7501;?\x1b\\")
		} else {
			s.reportStatus(body)
		}
	case "8":
		s.relay.osc(command)
	case "52":
		if !bytes.Contains(body, []byte("?")) { // a program may set the clipboard, not read it
			s.relay.osc(command)
			s.keepCopy(command)
		}
	}
}

// A theme is what the screen tells a program about its colours. The zero value is light text on black.
type theme struct {
	background [3]byte
	light      bool
	notify     bool // the program has asked to be told when light changes
}

// SetBackground sets the background colour that a program is told when it asks. If the program has asked to hear of a
// change between light and dark, and this is one, TakeReplies then has the report.
func (s *Screen) SetBackground(c imagecolor.Color) {
	r, g, b, _ := c.RGBA()
	s.theme.background = [3]byte{byte(r >> 8), byte(g >> 8), byte(b >> 8)}
	light := imagecolor.GrayModel.Convert(c).(imagecolor.Gray).Y >= 128
	changed := light != s.theme.light
	s.theme.light = light
	if changed && s.theme.notify {
		s.reportTheme()
	}
}

func (s *Screen) reportTheme() {
	const report, dark, light = 997, 1, 2
	if s.theme.light {
		s.replyCSI("?", "n", report, light)
	} else {
		s.replyCSI("?", "n", report, dark)
	}
}

// foreground is a text colour that can be read on the background. The viewer's real one is not known.
func (t theme) foreground() [3]byte {
	if t.light {
		return [3]byte{}
	}
	return [3]byte{0xe5, 0xe5, 0xe5}
}

// colorSpec writes a colour as X11 does, with 16 bits for each part.
func colorSpec(c [3]byte) string {
	return fmt.Sprintf("rgb:%02x%02x/%02x%02x/%02x%02x", c[0], c[0], c[1], c[1], c[2], c[2])
}
