package tui

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
)

type terminal interface {
	io.ReadWriteCloser
	Fd() uintptr
}

// painter writes the changed lines of each frame to the terminal. Bubble Tea handles the input and the modes, but is
// given a blank view. Its renderer parses each changed line into cells, which is too slow for nine busy tiles.
//
// Bubble Tea writes to the terminal through the painter. The painter searches those bytes to learn when the alternate
// screen is on, so it depends on how Bubble Tea switches screens.
type painter struct {
	terminal

	mu          sync.Mutex
	colours     colorprofile.Profile
	onAltScreen bool
	wanted      block // the latest frame
	shown       block // what the terminal has
	out         bytes.Buffer
}

// Write passes on Bubble Tea's output, and then paints the whole frame, since that output may have cleared it.
func (p *painter) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.terminal.Write(b)
	enteredAt := bytes.LastIndex(b, []byte(ansi.SetModeAltScreenSaveCursor))
	leftAt := bytes.LastIndex(b, []byte(ansi.ResetModeAltScreenSaveCursor))
	if enteredAt >= 0 || leftAt >= 0 {
		p.onAltScreen = enteredAt > leftAt
	}
	p.shown = block{}
	p.flush()
	return n, err
}

// paint shows a frame. Each of its lines must be as wide as the terminal.
func (p *painter) paint(frame block, colours colorprofile.Profile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wanted, p.colours = frame, colours
	p.flush()
}

func (p *painter) flush() {
	if !p.onAltScreen {
		return
	}
	// With wrapping off, a character that the terminal draws wider than expected spoils only its own line.
	const begin = ansi.SetModeSynchronizedOutput + ansi.HideCursor + ansi.ResetModeAutoWrap
	p.out.Reset()
	p.out.WriteString(begin)
	changed := !sameCursor(p.wanted.cursor, p.shown.cursor)
	for y, line := range p.wanted.lines {
		if y >= len(p.shown.lines) || line != p.shown.lines[y] {
			p.writeLine(y, line)
			changed = true
		}
	}
	p.shown = p.wanted
	if !changed {
		return
	}
	if cursor := p.wanted.cursor; cursor != nil {
		p.out.WriteString(ansi.CursorPosition(cursor.X+1, cursor.Y+1) + ansi.ShowCursor)
	}
	p.out.WriteString(ansi.SetModeAutoWrap + ansi.ResetModeSynchronizedOutput)
	_, _ = p.terminal.Write(p.out.Bytes()) // If the terminal has gone, the input ends too, and the program with it.
}

// writeLine converts colours only if the line may have some that the terminal lacks, since converting is slow.
func (p *painter) writeLine(y int, line string) {
	fmt.Fprintf(&p.out, "\x1b[%dH", y+1)
	lacksRGB := p.colours == colorprofile.ANSI256 && strings.Contains(line, "8;2;")
	if p.colours < colorprofile.ANSI256 || lacksRGB {
		converter := colorprofile.Writer{Forward: &p.out, Profile: max(p.colours, colorprofile.ASCII)}
		_, _ = converter.WriteString(line)
		return
	}
	p.out.WriteString(line)
}

func sameCursor(a, b *tea.Cursor) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Position == b.Position
}

// currentSize gives each message about the size the one that the terminal has now, since they can arrive out of order.
func (p *painter) currentSize(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, isResize := msg.(tea.WindowSizeMsg); !isResize {
		return msg
	}
	size, err := unix.IoctlGetWinsize(int(p.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return nil // the terminal has gone
	}
	return tea.WindowSizeMsg{Width: int(size.Col), Height: int(size.Row)}
}
