package screen

import (
	"fmt"
	imagecolor "image/color"
)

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
