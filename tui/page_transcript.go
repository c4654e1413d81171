package tui

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
)

func (m *model) openTranscript(r row) tea.Cmd {
	return m.loadPage("reading "+r.Name, func() (page, error) { return m.backend.transcriptPage(r, 0) })
}

func (b *backend) transcriptPage(r row, toolLines int) (*pager, error) {
	a, err := b.open(r.Ledger)
	if err != nil {
		return nil, err
	}
	entries, usage, err := a.Conversation(b.ctx, r.Load())
	if err != nil {
		return nil, err
	}
	return newTranscriptPage(r.Name, entries, usage, toolLines), nil
}

// newTranscriptPage shortens each tool call and each result to toolLines lines, unless that is 0.
func newTranscriptPage(name string, entries []agents.Entry, usage *agents.Usage, toolLines int) *pager {
	render := func(m *model, w int) (lines []string) {
		for _, entry := range entries {
			lines = append(lines, m.theme.drawEntry(entry, w-2, toolLines)...)
		}
		return lines
	}
	return &pager{title: name, detail: tokenCounts(usage), follow: true, render: render}
}

func (t theme) drawEntry(entry agents.Entry, w, toolLines int) []string {
	body := escapeLines(entry.Text)
	switch entry.Role {
	case "user":
		bar := t.accent.render("│ ")
		return append([]string{"", bold.with(t.accent).render("user")}, indent(body, w, plain, bar, bar)...)
	case "assistant":
		return append([]string{"", bold.render("assistant")}, indent(body, w, plain, "", "")...)
	case "tool":
		return indent(shorten(body, toolLines), w, t.busy, t.busy.render("▸ "), "  ")
	}
	return indent(shorten(body, toolLines), w, t.quiet, "  ", "  ")
}

// shorten replaces the lines past the limit with a count of them. A limit of 0 keeps all.
func shorten(lines []string, limit int) []string {
	extra := len(lines) - limit
	if limit == 0 || extra <= 1 {
		return lines
	}
	return append(lines[:limit], "… "+text.Count(extra, "more line"))
}

// indent wraps and styles lines. It puts one prefix on the first row, and another on the rest.
func indent(lines []string, w int, s style, first, rest string) []string {
	var rows []string
	prefix := first
	for _, line := range lines {
		for _, part := range wrap(line, w) {
			rows = append(rows, prefix+s.render(part))
			prefix = rest
		}
	}
	return rows
}

func tokenCounts(u *agents.Usage) string {
	if u == nil {
		return "tokens unknown"
	}
	return fmt.Sprintf("tokens: %s in (%s cached), %s out",
		describe.Rounded(u.Input), describe.Rounded(u.Cached), describe.Rounded(u.Output))
}
