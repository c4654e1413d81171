package tui

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const (
	lightText   = "\x1b[38;5;254m"
	defaultText = "\x1b[39m"
)

// fixContrast makes a pane's lines readable on a light terminal. A program that takes its terminal for a dark one may
// put a dark background behind text of the default colour. That text is given a light colour.
func fixContrast(lines []string) {
	for i, line := range lines {
		if strings.Contains(line, "48;") { // It may set a background.
			lines[i] = lightenTextOnDark(line)
		}
	}
}

func lightenTextOnDark(line string) string {
	parser := ansi.GetParser()
	defer ansi.PutParser(parser)
	var out strings.Builder
	var current uv.Style
	lightened := false
	for line != "" {
		piece, _, n, _ := ansi.DecodeSequence(line, ansi.NormalState, parser)
		out.WriteString(piece)
		line = line[n:]
		if !ansi.HasCsiPrefix(piece) {
			continue
		}
		uv.ReadStyle(parser.Params(), &current)
		darkOnDark := current.Fg == nil && current.Bg != nil && uv.BackgroundColorEvent{Color: current.Bg}.IsDark()
		if darkOnDark {
			out.WriteString(lightText)
		} else if lightened && current.Fg == nil {
			out.WriteString(defaultText)
		}
		lightened = darkOnDark
	}
	return out.String()
}
