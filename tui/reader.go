package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

// reader is a page of text to scroll, search and copy from.
type reader struct {
	title, aside string
	// compose returns the text, safe to draw, for a width.
	compose func(m *model, w int) []string
	follow  bool // stay at the end

	width  int // that lines was composed for; 0 when out of date
	height int
	lines  []string
	rows   []wrapped
	top    int

	search    *field
	query     string
	at        int // the line of the match, or the moving end of the selection
	anchor    int
	selecting bool
}

// wrapped is a row of the screen, and the line that it is part of.
type wrapped struct {
	text string
	line int
}

func textPage(title, content string) *reader {
	return &reader{title: title, compose: func(*model, int) []string { return inert(content) }}
}

func (r *reader) set(compose func(m *model, w int) []string) { r.compose, r.width = compose, 0 }

func (r *reader) lay(m *model, w, h int) {
	if w = max(w, 1); w != r.width && r.compose != nil {
		r.width, r.lines, r.rows = w, r.compose(m, w), r.rows[:0]
		for i, line := range r.lines {
			if ansi.StringWidth(line) <= w {
				r.rows = append(r.rows, wrapped{line, i})
				continue
			}
			for _, part := range wrap(line, w) {
				r.rows = append(r.rows, wrapped{part, i})
			}
		}
	}
	r.height = max(h, 1)
	if end := max(len(r.rows)-r.height, 0); r.follow || r.top > end {
		r.top = end
	}
}

func (r *reader) draw(m *model, w, h int) block {
	r.lay(m, w-2, h-1)
	var place string
	if len(r.rows) > r.height {
		place = fmt.Sprintf("%d%%", 100*(r.top+r.height)/len(r.rows))
	}
	b := block{lines: []string{m.theme.heading(r.title, joined("  ", r.aside, m.theme.quiet.of(place)), w)}}
	for _, row := range r.rows[r.top:min(r.top+r.height, len(r.rows))] {
		gutter, line := " ", highlight(row.text, r.query)
		if from, to := r.selection(); r.selecting && row.line >= from && row.line <= to {
			gutter, line = m.theme.accent.of("▌"), m.theme.selected.under(fit(line, w-1))
		} else if r.query != "" && row.line == r.at {
			gutter = m.theme.accent.of("▸")
		}
		b.add(gutter + line)
	}
	if r.search != nil {
		b = b.sized(w, h-1)
		b.place(" ", r.search.draw(m.theme, w-2))
	}
	return b
}

func (r *reader) hints() []hint {
	switch {
	case r.search != nil:
		return []hint{{"enter", "find"}, {"esc", "cancel"}}
	case r.selecting:
		return []hint{{"↑↓", "extend"}, {"o", "other end"}, {"y", "copy"}, {"esc", "cancel"}}
	case r.query != "":
		return []hint{{"n", "next"}, {"N", "previous"}, {"v", "select"}, {"/", "search"}, {"esc", "back"}}
	}
	return []hint{{"↑↓", "scroll"}, {"v", "select"}, {"y", "copy page"}, {"Y", "copy all"}, {"/", "search"}, {"esc", "back"}}
}

func (r *reader) input(m *model, msg tea.Msg) tea.Cmd {
	if r.search != nil {
		return r.searchInput(m, msg)
	}
	key := keyName(msg)
	if key == "esc" || key == "q" || key == "ctrl+c" {
		if !r.selecting {
			m.page = nil
		}
		r.selecting = false
	}
	if len(r.rows) == 0 {
		return nil
	}
	first, last := r.rows[r.top].line, r.rows[min(r.top+r.height, len(r.rows))-1].line
	switch key {
	case "/":
		r.search = newField("/", "")
	case "n":
		return r.find(m, r.at+1, 1)
	case "N":
		return r.find(m, r.at-1, -1)
	case "v":
		if r.query == "" || r.at < first || r.at > last {
			r.at = last
		}
		r.selecting, r.anchor, r.follow = !r.selecting, r.at, false
	case "o":
		if r.selecting {
			r.anchor, r.at = r.at, r.anchor
			r.reveal()
		}
	case "y":
		if r.selecting {
			first, last = r.selection()
		}
		return r.copy(m, first, last)
	case "Y":
		return r.copy(m, 0, len(r.lines)-1)
	default:
		r.scroll(stride(msg, r.height, len(r.rows)))
	}
	return nil
}

// stride is how many rows a key or the wheel moves by.
func stride(msg tea.Msg, page, all int) int {
	switch keyName(msg) {
	case "j", "down":
		return 1
	case "k", "up":
		return -1
	case "space", "pgdown", "ctrl+d":
		return page
	case "b", "pgup", "ctrl+u":
		return -page
	case "G", "end":
		return all
	case "g", "home":
		return -all
	}
	return 3 * wheel(msg)
}

func (r *reader) scroll(by int) {
	if r.selecting {
		r.at = min(max(r.at+by, 0), len(r.lines)-1)
		r.reveal()
	} else if by != 0 {
		end := max(len(r.rows)-r.height, 0)
		r.top = min(max(r.top+by, 0), end)
		r.follow = r.top == end && end > 0
	}
}

func (r *reader) reveal() {
	row := max(slices.IndexFunc(r.rows, func(w wrapped) bool { return w.line == r.at }), 0)
	r.top, r.follow = min(max(r.top, row-r.height+1), row), false
}

func (r *reader) selection() (from, to int) { return min(r.anchor, r.at), max(r.anchor, r.at) }

// copy puts lines on the clipboard of the person's own terminal, by OSC 52.
func (r *reader) copy(m *model, from, to int) tea.Cmd {
	var lines []string
	for _, line := range r.lines[min(from, len(r.lines)):min(to+1, len(r.lines))] {
		lines = append(lines, strings.TrimRight(ansi.Strip(line), " "))
	}
	r.selecting = false
	return tea.Batch(tea.SetClipboard(strings.Join(lines, "\n")), m.say("copied "+count(len(lines), "line")))
}

func (r *reader) searchInput(m *model, msg tea.Msg) tea.Cmd {
	switch keyName(msg) {
	case "esc", "ctrl+c":
		r.search = nil
	case "enter":
		r.query, r.search = strings.ToLower(r.search.Value()), nil
		if len(r.rows) == 0 {
			return nil
		} else if r.follow { // From the end, the nearest match is the last.
			return r.find(m, len(r.lines)-1, -1)
		}
		return r.find(m, r.rows[r.top].line, 1)
	default:
		r.search.input(msg)
	}
	return nil
}

func (r *reader) find(m *model, from, step int) tea.Cmd {
	if r.query == "" {
		return nil
	}
	n := len(r.lines)
	for i := range n {
		if line := (from + i*step + 2*n) % n; strings.Contains(strings.ToLower(ansi.Strip(r.lines[line])), r.query) {
			r.at = line
			r.reveal()
			return nil
		}
	}
	return m.say("no line has " + text.Quote(r.query))
}

// highlight marks each match of a lower-case query in a styled line.
func highlight(line, query string) string {
	if query == "" {
		return line
	}
	rest := strings.ToLower(ansi.Strip(line))
	var b strings.Builder
	for cell := 0; ; {
		before, after, found := strings.Cut(rest, query)
		if !found {
			return b.String() + ansi.TruncateLeft(line, cell, "")
		}
		from := cell + ansi.StringWidth(before)
		to := from + ansi.StringWidth(query)
		b.WriteString(ansi.Cut(line, cell, from) + reset + reverse.of(ansi.Strip(ansi.Cut(line, from, to))))
		cell, rest = to, after
	}
}
