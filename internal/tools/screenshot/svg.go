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

// palette is a terminal's colours: paper, ink and the sixteen of ANSI.
type palette struct {
	paper, ink string
	ansi       [16]string
}

var dark = palette{"#14161b", "#d5d8df", [16]string{
	"#14161b", "#f07f7f", "#8fd18a", "#e8c177", "#82aaf5", "#cfa0ee", "#6fd0d6", "#d5d8df",
	"#6b7280", "#ff9a9a", "#a8e6a3", "#f5d592", "#a0c0ff", "#e0bbff", "#8fe6eb", "#ffffff",
}}

func (p palette) hex(c color.Color, unset string) string {
	if c == nil {
		return unset
	} else if basic, ok := c.(ansi.BasicColor); ok {
		return p.ansi[basic]
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// svg draws styled lines. Each character is given its own place, and lines are
// drawn as lines, so that the grid holds in whatever font the reader has.
func (p palette) svg(lines []string, cols int) string {
	cells := uv.NewScreenBuffer(cols, len(lines))
	uv.NewStyledString(strings.Join(lines, "\n")).Draw(cells, cells.Bounds())
	var b strings.Builder
	w, h := cols*cellWidth+2*margin, len(lines)*cellHeight+2*margin
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-size="13.3" font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace">`+"\n", w, h)
	fmt.Fprintf(&b, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", w, h, p.paper)
	for y, line := range cells.Lines {
		for from, to := 0, 0; from < cols; from = to {
			for to++; to < cols && (line[to].Width == 0 || line[to].Style.Equal(&line[from].Style)); {
				to++
			}
			p.run(&b, line[from:to], margin+from*cellWidth, margin+y*cellHeight)
		}
		b.WriteString("\n")
	}
	return b.String() + "</svg>\n"
}

// arms says which way each line-drawing character reaches from its centre.
var arms = map[string]string{
	"─": "lr", "━": "lr", "│": "ud", "├": "udr", "┤": "udl", "┬": "lrd", "┼": "udlr", "╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu", "⎿": "ur", "▌": "ud",
}

// run draws cells of one style.
func (p palette) run(b *strings.Builder, cells []uv.Cell, x, y int) {
	style := cells[0].Style
	ink, paper := p.hex(style.Fg, p.ink), p.hex(style.Bg, p.paper)
	if style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	if paper != p.paper {
		fmt.Fprintf(b, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`, x, y, len(cells)*cellWidth, cellHeight, paper)
	}
	var weight string
	if style.Attrs&uv.AttrBold != 0 {
		weight = ` font-weight="bold"`
	}
	if style.Attrs&uv.AttrFaint != 0 {
		weight += ` opacity=".55"`
	}
	for i := 0; i < len(cells); {
		left, first := x+i*cellWidth, cells[i].Content
		n := 1
		switch reach, isLine := arms[first]; {
		case isLine:
			for reach == "lr" && i+n < len(cells) && cells[i+n].Content == first {
				n++
			}
			cx, cy := float64(left)+cellWidth/2+.5, float64(y)+cellHeight/2.0
			path := ""
			for _, arm := range reach {
				ends := map[rune]string{'l': fmt.Sprint("H", left), 'r': fmt.Sprint("H", left+n*cellWidth), 'u': fmt.Sprint("V", y), 'd': fmt.Sprint("V", y+cellHeight)}
				path += fmt.Sprint("M", cx, " ", cy, ends[arm])
			}
			fmt.Fprintf(b, `<path d="%s" stroke="%s" stroke-width="%d"%s/>`, path, ink, 1+2*strings.Count("━▌", first), weight)
		case strings.TrimSpace(first) != "":
			word := first
			for ; len(first) == 1 && i+n < len(cells) && len(cells[i+n].Content) == 1 && cells[i+n].Content != " "; n++ {
				word += cells[i+n].Content
			}
			var stretch string
			if n > 1 {
				stretch = fmt.Sprintf(` textLength="%d"`, n*cellWidth)
			}
			fmt.Fprintf(b, `<text x="%d" y="%d" fill="%s"%s%s>%s</text>`, left, y+13, ink, weight, stretch, html.EscapeString(word))
		}
		i += n
	}
}
