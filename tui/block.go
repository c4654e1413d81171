package tui

import (
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// A block is some lines of a frame, with the cursor if it is on one of them.
type block struct {
	lines  []string
	cursor *tea.Cursor
}

func (b *block) add(lines ...string) { b.lines = append(b.lines, lines...) }

// addBlock adds another block below b, with a prefix on each of its lines.
func (b *block) addBlock(prefix string, other block) {
	if other.cursor != nil {
		b.cursor = movedCursor(other.cursor, ansi.StringWidth(prefix), len(b.lines))
	}
	for _, line := range other.lines {
		b.add(prefix + line)
	}
}

// sized returns b clipped or padded to exactly w by h.
func (b block) sized(w, h int) block {
	out := block{lines: make([]string, max(h, 0))}
	for y := range out.lines {
		if y < len(b.lines) {
			out.lines[y] = fit(b.lines[y], w)
		} else {
			out.lines[y] = spaces(w)
		}
	}
	if b.cursor != nil && b.cursor.X < w && b.cursor.Y < h {
		out.cursor = b.cursor
	}
	return out
}

// sideBySide joins two sized blocks of the same height.
func sideBySide(left block, gap string, right block) block {
	for y := range left.lines {
		left.lines[y] += gap
		if right.cursor != nil && right.cursor.Y == y {
			left.cursor = movedCursor(right.cursor, ansi.StringWidth(left.lines[y]), 0)
		}
		left.lines[y] += right.lines[y]
	}
	return left
}

func movedCursor(c *tea.Cursor, dx, dy int) *tea.Cursor {
	if c == nil {
		return nil
	}
	moved := *c
	moved.X += dx
	moved.Y += dy
	return &moved
}
