package main

import (
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const cellWidth, cellHeight, margin = 8, 17, 12

// palette is a terminal's colours: background, foreground and the sixteen of ANSI.
type palette struct {
	background, foreground string
	ansi                   [16]string
}

var dark = palette{"#14161b", "#d5d8df", [16]string{
	"#14161b", "#f07f7f", "#8fd18a", "#e8c177", "#82aaf5", "#cfa0ee", "#6fd0d6", "#d5d8df",
	"#6b7280", "#ff9a9a", "#a8e6a3", "#f5d592", "#a0c0ff", "#e0bbff", "#8fe6eb", "#ffffff",
}}

func (p palette) hex(c color.Color, unset string) string {
	if c == nil {
		return unset
	}
	if basic, ok := c.(ansi.BasicColor); ok {
		return p.ansi[basic]
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// svg draws styled lines. Each word has its own position, and box-drawing characters become paths, so that the
// columns line up in any font.
func (p palette) svg(lines []string, cols int) string {
	cells := uv.NewScreenBuffer(cols, len(lines))
	uv.NewStyledString(strings.Join(lines, "\n")).Draw(cells, cells.Bounds())
	var b strings.Builder
	w, h := cols*cellWidth+2*margin, len(lines)*cellHeight+2*margin
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d"`, w, h)
	b.WriteString(` font-size="13.3" font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace">` + "\n")
	fmt.Fprintf(&b, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", w, h, p.background)
	for y, line := range cells.Lines {
		for from := 0; from < cols; {
			to := from + 1
			for to < cols && (line[to].Width == 0 || line[to].Style.Equal(&line[from].Style)) {
				to++
			}
			p.drawRun(&b, line[from:to], margin+from*cellWidth, margin+y*cellHeight)
			from = to
		}
		b.WriteString("\n")
	}
	return b.String() + "</svg>\n"
}

// arms says which way each line-drawing character reaches from its centre.
var arms = map[string]string{
	"─": "lr", "━": "lr", "│": "ud", "├": "udr", "┤": "udl", "┬": "lrd", "┼": "udlr",
	"╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu", "⎿": "ur", "▌": "ud",
}

// drawRun draws cells that have one style.
func (p palette) drawRun(b *strings.Builder, cells []uv.Cell, x, y int) {
	style := cells[0].Style
	foreground, background := p.hex(style.Fg, p.foreground), p.hex(style.Bg, p.background)
	if style.Attrs&uv.AttrReverse != 0 {
		foreground, background = background, foreground
	}
	if background != p.background {
		fmt.Fprintf(b, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`,
			x, y, len(cells)*cellWidth, cellHeight, background)
	}
	pen := pen{out: b, colour: foreground}
	if style.Attrs&uv.AttrBold != 0 {
		pen.attributes = ` font-weight="bold"`
	}
	if style.Attrs&uv.AttrFaint != 0 {
		pen.attributes += ` opacity=".55"`
	}
	for i := 0; i < len(cells); {
		left, first := x+i*cellWidth, cells[i].Content
		switch {
		case arms[first] != "":
			i += pen.drawLine(cells[i:], left, y)
		case strings.TrimSpace(first) != "":
			i += pen.drawWord(cells[i:], left, y)
		default:
			i++
		}
	}
}

// A pen draws the start of some cells at a position. Its methods return how many cells they drew.
type pen struct {
	out                *strings.Builder
	colour, attributes string
}

// drawLine draws one box-drawing character, or a whole horizontal rule.
func (p pen) drawLine(cells []uv.Cell, x, y int) int {
	char, n := cells[0].Content, 1
	for arms[char] == "lr" && n < len(cells) && cells[n].Content == char {
		n++
	}
	ends := map[rune]string{
		'l': fmt.Sprint("H", x), 'r': fmt.Sprint("H", x+n*cellWidth),
		'u': fmt.Sprint("V", y), 'd': fmt.Sprint("V", y+cellHeight),
	}
	centreX, centreY := float64(x)+cellWidth/2+.5, float64(y)+cellHeight/2.0
	var path strings.Builder
	for _, arm := range arms[char] {
		fmt.Fprint(&path, "M", centreX, " ", centreY, ends[arm])
	}
	width := 1
	if char == "━" || char == "▌" {
		width = 3
	}
	fmt.Fprintf(p.out, `<path d="%s" stroke="%s" stroke-width="%d"%s/>`, path.String(), p.colour, width, p.attributes)
	return n
}

// drawWord draws an ASCII word, stretched to the width of its cells, or one other character.
func (p pen) drawWord(cells []uv.Cell, x, y int) int {
	inWord := func(c uv.Cell) bool { return len(c.Content) == 1 && c.Content != " " }
	word, n := cells[0].Content, 1
	for inWord(cells[0]) && n < len(cells) && inWord(cells[n]) {
		word += cells[n].Content
		n++
	}
	var stretch string
	if n > 1 {
		stretch = fmt.Sprintf(` textLength="%d"`, n*cellWidth)
	}
	const baseline = 13
	fmt.Fprintf(p.out, `<text x="%d" y="%d" fill="%s"%s%s>%s</text>`,
		x, y+baseline, p.colour, p.attributes, stretch, html.EscapeString(word))
	return n
}
