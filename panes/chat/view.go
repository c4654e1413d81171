// Package chat draws a conversation above a prompt box, and reads keys. It is the interface of the programs that
// wavedeck itself runs in a pane. No text that it is given can act on the terminal.
package chat

import (
	"encoding/base64"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/wavedeck/wavedeck/internal/text"
	"golang.org/x/term"
)

const (
	dim, bold                = "2", "1"
	red, green, yellow, cyan = "31", "32", "33", "36"
	magenta                  = "35"
)

func paint(style, s string) string { return "\x1b[" + style + "m" + s + "\x1b[m" }

// An Entry is one step of a conversation.
type Entry struct {
	Role string `json:"role"` // user, assistant, tool, result, request or error
	Text string `json:"text"`
}

// View prints the conversation once, so that it scrolls into the terminal's
// history, and redraws only the footer under it.
type View struct {
	Name, About string // for the banner
	cols        int
	Entries     []Entry
	printed     int // entries already on the screen; -1 when even the banner is not
	up          int // rows from the footer's top down to the cursor
}

// Resize reads the terminal's width. All is then drawn again.
func (v *View) Resize() {
	cols, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || cols == 0 {
		cols = 80
	}
	v.cols, v.printed = max(cols, 16), -1
}

// draw puts the cursor at column x of the footer's row y, or hides it if x is 0.
func (v *View) draw(footer []string, x, y int) {
	var rows []string
	out := "\x1b[?2026h\x1b[?25l\r"
	if v.printed < 0 {
		out, v.printed = out+"\x1b[H\x1b[2J\x1b[3J", 0
		rows = append(rows, paint(bold+";"+magenta, "◆ "+plain(v.Name))+paint(dim, "  "+v.About))
	} else if v.up > 0 {
		out += ansi.CursorUp(v.up)
	}
	for _, e := range v.Entries[v.printed:] {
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
	v.printed, v.up = len(v.Entries), y
	os.Stdout.WriteString(out + "\x1b[?2026l")
}

func (v *View) rows(e Entry) []string {
	switch e.Role {
	case "user":
		words, most := e.Text, 3
		if !strings.Contains(words, "\n") { // as a person types it
			words, most = v.wrap(words), 10
		}
		return append([]string{""}, excerpt(paint(cyan, "❯ "), cyan, words, most)...)
	case "tool":
		return excerpt(paint(yellow, "$ "), "", e.Text, 1)
	case "result":
		return excerpt(paint(dim, "  ⎿ "), dim, e.Text, 4)
	}
	mark := paint(green, "● ")
	switch e.Role {
	case "error":
		mark = paint(red, "✗ ")
	case "request":
		mark = paint(yellow, "? ")
	}
	return excerpt(mark, "", v.wrap(e.Text), math.MaxInt)
}

func (v *View) wrap(s string) string {
	wrapped := ansi.Wrap(strings.ReplaceAll(text.EscapeLines(s), "\t", "    "), v.cols-2, "")
	return ansi.Hardwrap(wrapped, v.cols-2, true) // Wrap leaves some rows that end in a hyphen too long
}

// excerpt shows the first lines of a text that are not blank, after a mark.
func excerpt(mark, style, s string, most int) (rows []string) {
	lines := strings.FieldsFunc(s, func(r rune) bool { return r == '\n' })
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
		if text.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

func (v *View) box(style string, lines ...string) []string {
	rule := strings.Repeat("─", v.cols-2)
	rows := []string{paint(style, "╭"+rule+"╮")}
	for _, line := range lines {
		line = ansi.Truncate(line, v.cols-4, "…")
		rows = append(rows, paint(style, "│ ")+line+strings.Repeat(" ", v.cols-4-ansi.StringWidth(line))+paint(style, " │"))
	}
	return append(rows, paint(style, "╰"+rule+"╯"))
}

// Notice shows some lines in place of the prompt box.
func (v *View) Notice(lines ...string) {
	rows := []string{""}
	for _, line := range lines {
		rows = append(rows, plain(line))
	}
	v.draw(rows, 0, 0)
}

// Dialog asks for permission, which one key answers.
func (v *View) Dialog(question string) { v.draw(v.box(yellow, dialogLines(question)...), 0, 0) }

// Choice asks for permission, and shows the reply so far. The choices are numbered from 1.
func (v *View) Choice(question string, choices []string, reply Editor) {
	lines := dialogLines(question)
	for i, choice := range choices {
		lines = append(lines, paint(dim, fmt.Sprintf("%d %s", i+1, plain(choice))))
	}
	line, x := v.aroundCursor(reply, "Type y, n or a number, and press Enter")
	v.draw(v.box(yellow, append(lines, paint(yellow, "? ")+line)...), x, len(lines)+1)
}

func dialogLines(question string) []string {
	return []string{paint(bold+";"+yellow, "Permission needed"), plain(question), paint(bold, "y") + " allow   " + paint(bold, "n") + " deny"}
}

// Prompt shows the line under a row of status.
func (v *View) Prompt(status string, e Editor) {
	line, x := v.aroundCursor(e, "Type a message")
	v.draw(append([]string{status}, v.box(dim, paint(cyan, "❯ ")+line)...), x, 2)
}

// aroundCursor returns the part of a line that fits in a box after a mark, and the cursor's column.
func (v *View) aroundCursor(e Editor, ifEmpty string) (line string, x int) {
	room := v.cols - 7
	before := plain(string(e.Text[max(0, e.at-room):e.at]))
	for ansi.StringWidth(before) > room {
		before = string([]rune(before)[1:])
	}
	line = before + plain(string(e.Text[e.at:min(len(e.Text), e.at+room)]))
	if line == "" {
		line = paint(dim, ifEmpty)
	}
	return line, 4 + ansi.StringWidth(before)
}

// Spinner is the status of a turn.
func Spinner(frame int) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return paint(magenta, string(frames[frame%len(frames)])+" Working") + paint(dim, "  esc to interrupt")
}

// Report sends the agent's state by OSC 7501.
func Report(state, msg string) {
	if msg != "" {
		state += ":msg=" + base64.StdEncoding.EncodeToString([]byte(msg))
	}
	os.Stdout.WriteString("\x1b]7501;state=" + state + ":app=wavedeck\a")
}
