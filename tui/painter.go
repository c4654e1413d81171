package tui

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

type terminal interface {
	io.ReadWriteCloser
	Fd() uintptr
}

// painter writes frames to the terminal, a changed row at a time. Bubble Tea
// keeps the input and the modes, but is given a blank view: its renderer parses
// each changed row into cells, which was most of the cost of nine busy tiles.
//
// The painter is also Bubble Tea's output. That is how it knows when the
// alternate screen is the dashboard's, and when it may have been cleared.
type painter struct {
	terminal

	mu      sync.Mutex
	colours colorprofile.Profile
	active  bool
	frame   block
	shown   block
	out     bytes.Buffer
}

func (p *painter) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.terminal.Write(b)
	entered := bytes.LastIndex(b, []byte(ansi.SetModeAltScreenSaveCursor))
	left := bytes.LastIndex(b, []byte(ansi.ResetModeAltScreenSaveCursor))
	if entered != left {
		p.active = entered > left
	}
	p.shown = block{}
	p.flush()
	return n, err
}

// paint takes a frame whose every line is as wide as the terminal.
func (p *painter) paint(frame block, colours colorprofile.Profile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frame, p.colours = frame, colours
	p.flush()
}

func (p *painter) flush() {
	if !p.active {
		return
	}
	// With wrapping off, a terminal that takes a character for wider than we do
	// spoils only that row.
	const begin = ansi.SetModeSynchronizedOutput + ansi.HideCursor + ansi.ResetModeAutoWrap
	p.out.Reset()
	p.out.WriteString(begin)
	reduced := colorprofile.Writer{Forward: &p.out, Profile: max(p.colours, colorprofile.ASCII)}
	for y, line := range p.frame.lines {
		if y < len(p.shown.lines) && line == p.shown.lines[y] {
			continue
		}
		fmt.Fprintf(&p.out, "\x1b[%dH", y+1)
		if p.colours < colorprofile.ANSI256 || p.colours == colorprofile.ANSI256 && strings.Contains(line, "8;2;") {
			_, _ = reduced.WriteString(line)
		} else {
			p.out.WriteString(line)
		}
	}
	now, was := p.frame.cursor, p.shown.cursor
	p.shown = p.frame
	if p.out.Len() == len(begin) && (now == was || now != nil && was != nil && now.Position == was.Position) {
		return
	}
	if now != nil {
		p.out.WriteString(ansi.CursorPosition(now.X+1, now.Y+1) + ansi.ShowCursor)
	}
	p.out.WriteString(ansi.SetModeAutoWrap + ansi.ResetModeSynchronizedOutput)
	_, _ = p.terminal.Write(p.out.Bytes()) // A terminal that has gone ends the input too.
}
