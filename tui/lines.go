package tui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

// block is part of a frame, with the cursor if that is in it.
type block struct {
	lines  []string
	cursor *tea.Cursor
}

func (b *block) add(lines ...string) { b.lines = append(b.lines, lines...) }

// place adds another block below, each line after a prefix.
func (b *block) place(prefix string, o block) {
	if o.cursor != nil {
		b.cursor = moved(o.cursor, ansi.StringWidth(prefix), len(b.lines))
	}
	for _, line := range o.lines {
		b.add(prefix + line)
	}
}

// sized makes b exactly w by h.
func (b block) sized(w, h int) block {
	lines := make([]string, max(h, 0))
	for y := range lines {
		if y < len(b.lines) {
			lines[y] = fit(b.lines[y], w)
		} else {
			lines[y] = spaces(w)
		}
	}
	if c := b.cursor; c != nil && (c.X >= w || c.Y >= h) {
		b.cursor = nil
	}
	return block{lines, b.cursor}
}

// beside joins two sized blocks of one height.
func beside(left block, gap string, right block) block {
	for y := range left.lines {
		left.lines[y] += gap
		if right.cursor != nil && right.cursor.Y == y {
			left.cursor = moved(right.cursor, ansi.StringWidth(left.lines[y]), 0)
		}
		left.lines[y] += right.lines[y]
	}
	return left
}

func moved(c *tea.Cursor, dx, dy int) *tea.Cursor {
	if c == nil {
		return nil
	}
	to := *c
	to.X, to.Y = c.X+dx, c.Y+dy
	return &to
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

func clip(s string, w int) string {
	if w <= 0 {
		return ""
	}
	return ansi.Truncate(s, w, "…")
}

// fit clips or pads s to exactly w cells.
func fit(s string, w int) string {
	n := ansi.StringWidth(s)
	if n > w {
		s = clip(s, w)
		n = ansi.StringWidth(s)
	}
	return s + spaces(w-n)
}

// spread puts left and right at the ends of w cells. Left gives way.
func spread(left, right string, w int) string {
	if n := ansi.StringWidth(right); n > 0 && n < w {
		return fit(left, w-n-1) + " " + right
	}
	return fit(left, w)
}

func wrap(s string, w int) []string {
	if len(s) <= w && !strings.Contains(s, "\n") {
		return []string{s}
	}
	return strings.Split(lipgloss.Wrap(s, max(w, 2), ""), "\n")
}

// inert splits text from a worker, a file or an error into lines safe to draw.
func inert(s string) []string {
	return strings.Split(strings.ReplaceAll(text.EscapeLines(strings.TrimRight(s, "\n")), "\t", "    "), "\n")
}

func (s style) each(lines []string) []string {
	for i, line := range lines {
		lines[i] = s.of(line)
	}
	return lines
}

// joined joins the parts that are not empty.
func joined(sep string, parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteString(sep)
		}
		b.WriteString(part)
	}
	return b.String()
}

// age counts no seconds, so that an idle dashboard has nothing to redraw.
func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "<1m"
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
