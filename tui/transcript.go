package tui

import (
	"fmt"

	"github.com/wavedeck/wavedeck/panes/agents"
)

// transcript sets a conversation out for reading. Tool calls and their results
// are cut to brief lines each, unless that is 0.
func (t theme) transcript(entries []agents.Entry, w, brief int) []string {
	var lines []string
	for _, e := range entries {
		body, mark, ink := inert(e.Text), "", plain
		switch e.Role {
		case "user":
			lines, mark = append(lines, "", bold.and(t.accent).of("user")), t.accent.of("│ ")
		case "assistant":
			lines = append(lines, "", bold.of("assistant"))
		case "tool":
			mark, ink = t.busy.of("▸ "), t.busy
		default:
			mark, ink = "  ", t.quiet
		}
		if more := len(body) - brief; brief > 0 && more > 1 && ink != plain {
			body = append(body[:brief], "… "+count(more, "more line"))
		}
		for _, line := range body {
			for _, part := range wrap(line, w-2) {
				if lines = append(lines, mark+ink.of(part)); e.Role == "tool" {
					mark = "  "
				}
			}
		}
	}
	return lines
}

func tokens(u *agents.Usage) string {
	if u == nil {
		return "tokens unknown"
	}
	round := func(n int64) string {
		switch {
		case n >= 1e6:
			return fmt.Sprintf("%.1fM", float64(n)/1e6)
		case n >= 1e4:
			return fmt.Sprintf("%dk", n/1e3)
		}
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("tokens: %s in (%s cached), %s out", round(u.Input), round(u.Cached), round(u.Output))
}
