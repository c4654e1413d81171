package tui

import (
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/text"
)

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// clip cuts s to at most w cells.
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

// justify puts left and right at the two ends of w cells. If they do not both fit, it clips left.
func justify(left, right string, w int) string {
	n := ansi.StringWidth(right)
	if n == 0 || n >= w {
		return fit(left, w)
	}
	return fit(left, w-n-1) + " " + right
}

func wrap(s string, w int) []string {
	if len(s) <= w && !strings.Contains(s, "\n") {
		return []string{s}
	}
	return strings.Split(lipgloss.Wrap(s, max(w, 2), ""), "\n")
}

// escapeLines splits text from a worker, a file or an error into lines that are safe to draw.
func escapeLines(s string) []string {
	s = text.EscapeLines(strings.TrimRight(s, "\n"))
	return strings.Split(strings.ReplaceAll(s, "\t", "    "), "\n")
}

// escapeToOneLine is escapeLines for the status line.
func escapeToOneLine(s string) string { return strings.Join(escapeLines(s), "  ") }

func joinNonEmpty(sep string, parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteString(sep)
		}
		b.WriteString(part)
	}
	return b.String()
}

// age shows no seconds, so that an idle dashboard has nothing to redraw.
func age(d time.Duration) string {
	if d < time.Minute {
		return "<1m"
	}
	return describe.Duration(d)
}
