package scripted

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const (
	dim, bold                = "2", "1"
	red, green, yellow, cyan = "31", "32", "33", "36"
	magenta                  = "35"
)

func paint(style, s string) string { return "\x1b[" + style + "m" + s + "\x1b[m" }

// view prints the conversation once, so that it scrolls into the terminal's
// history, and redraws only the footer under it.
type view struct {
	cols    int
	entries []entry
	printed int // entries already on the screen; -1 when even the banner is not
	up      int // rows from the footer's top down to the cursor
}

func (v *view) resize() {
	cols, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || cols == 0 {
		cols = 80
	}
	v.cols, v.printed = max(cols, 16), -1
}

// draw puts the cursor at column x of the footer's row y, or hides it if x is 0.
func (v *view) draw(footer []string, x, y int) {
	var rows []string
	out := "\x1b[?2026h\x1b[?25l\r"
	if v.printed < 0 {
		out, v.printed = out+"\x1b[H\x1b[2J\x1b[3J", 0
		rows = append(rows, paint(bold+";"+magenta, "◆ scripted agent")+paint(dim, "  no model: it follows a script"))
	} else if v.up > 0 {
		out += ansi.CursorUp(v.up)
	}
	for _, e := range v.entries[v.printed:] {
		rows = append(rows, v.rows(e)...)
	}
	rows = append(rows, footer...)
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, v.cols, "…")
	}
	out += "\x1b[J" + strings.Join(rows, "\r\n") + "\r"
	if below := len(footer) - 1 - y; below > 0 {
		out += ansi.CursorUp(below)
	}
	if x > 0 {
		out += ansi.CursorForward(x) + "\x1b[?25h"
	}
	v.printed, v.up = len(v.entries), y
	os.Stdout.WriteString(out + "\x1b[?2026l")
}

func (v *view) rows(e entry) []string {
	switch e.Role {
	case "user":
		return append([]string{""}, excerpt(paint(cyan, "❯ "), cyan, e.Text, 3)...)
	case "tool":
		return excerpt(paint(yellow, "$ "), "", e.Text, 1)
	case "result":
		return excerpt(paint(dim, "  ⎿ "), dim, e.Text, 4)
	}
	mark := paint(green, "● ")
	if e.Role == "error" {
		mark = paint(red, "✗ ")
	}
	return excerpt(mark, "", ansi.Wrap(plain(e.Text), v.cols-2, ""), 100)
}

// excerpt shows the first lines of a text that are not blank, after a mark.
func excerpt(mark, style, text string, most int) (rows []string) {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	for i, line := range lines {
		if i == most {
			return append(rows, mark+paint(dim, fmt.Sprintf("… %d more lines", len(lines)-most)))
		}
		rows = append(rows, mark+paint(style, plain(line)))
		mark = strings.Repeat(" ", ansi.StringWidth(mark))
	}
	return rows
}

// plain keeps text from acting on the terminal, and on one line.
func plain(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return '↵'
		}
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

func (v *view) box(style string, lines ...string) []string {
	rule := strings.Repeat("─", v.cols-2)
	rows := []string{paint(style, "╭"+rule+"╮")}
	for _, line := range lines {
		line = ansi.Truncate(line, v.cols-4, "…")
		rows = append(rows, paint(style, "│ ")+line+strings.Repeat(" ", v.cols-4-ansi.StringWidth(line))+paint(style, " │"))
	}
	return append(rows, paint(style, "╰"+rule+"╯"))
}

func (v *view) dialog(question string) {
	v.draw(v.box(yellow, paint(bold+";"+yellow, "Permission needed"), plain(question),
		paint(bold, "y")+" allow   "+paint(bold, "n")+" deny"), 0, 0)
}

// prompt shows the part of the line around the cursor, under a row of status.
func (v *view) prompt(status string, e editor) {
	room := v.cols - 7
	before := plain(string(e.text[max(0, e.at-room):e.at]))
	for ansi.StringWidth(before) > room {
		before = string([]rune(before)[1:])
	}
	line := before + plain(string(e.text[e.at:min(len(e.text), e.at+room)]))
	if line == "" {
		line = paint(dim, "Type a message")
	}
	v.draw(append([]string{status}, v.box(dim, paint(cyan, "❯ ")+line)...), 4+ansi.StringWidth(before), 2)
}

func spinner(frame int) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return paint(magenta, string(frames[frame%len(frames)])+" Working") + paint(dim, "  esc to interrupt")
}

// report sends the agent's state by OSC 7501.
func report(state, msg string) {
	if msg != "" {
		state += ":msg=" + base64.StdEncoding.EncodeToString([]byte(msg))
	}
	os.Stdout.WriteString("\x1b]7501;state=" + state + ":app=scripted\a")
}
