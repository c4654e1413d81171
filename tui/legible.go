package tui

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// legible mends a pane's lines for a light terminal. A pane tells its program
// that the text is light, so the program may put a dark background behind the
// default colour. Such text is given a light colour of its own.
func legible(lines []string) {
	var parser *ansi.Parser
	for i, line := range lines {
		if !strings.Contains(line, "48;") {
			continue
		}
		if parser == nil {
			parser = ansi.GetParser()
			defer ansi.PutParser(parser)
		}
		var b strings.Builder
		var pen uv.Style
		for lit := false; line != ""; {
			piece, _, n, _ := ansi.DecodeSequence(line, ansi.NormalState, parser)
			b.WriteString(piece)
			if line = line[n:]; !ansi.HasCsiPrefix(piece) {
				continue
			}
			uv.ReadStyle(parser.Params(), &pen)
			dark := pen.Fg == nil && pen.Bg != nil && uv.BackgroundColorEvent{Color: pen.Bg}.IsDark()
			if dark {
				b.WriteString("\x1b[38;5;254m")
			} else if lit && pen.Fg == nil {
				b.WriteString("\x1b[39m")
			}
			lit = dark
		}
		lines[i] = b.String()
	}
}
