package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A pager is a page of text to scroll, search and copy from.
type pager struct {
	title, detail string
	// render returns the lines for a width. They must be safe to draw, and may hold newlines.
	render    func(m *model, w int) []string
	follow    bool // stay at the end
	hasCursor bool // the keys move the current line, and the view follows it

	width  int // that lines were rendered for; 0 if they are out of date
	height int
	lines  []string
	rows   []screenRow
	top    int // the first row in view

	searchField *textField // while a query is being typed
	query       string     // in lower case
	current     int        // the line of the cursor, of the match, or of the moving end of the selection
	anchor      int        // the fixed end of the selection
	selecting   bool
}

// A screenRow is one row of a line that has been wrapped.
type screenRow struct {
	text string
	line int
}

func newTextPage(title, content string) *pager {
	return &pager{title: title, render: func(*model, int) []string { return escapeLines(content) }}
}

// invalidate makes the pager render its lines again.
func (p *pager) invalidate() { p.width = 0 }

func (p *pager) resize(m *model, w, h int) {
	w = max(w, 1)
	if w != p.width && p.render != nil {
		p.width = w
		p.lines = p.render(m, w)
		p.rows = wrapRows(p.lines, w)
	}
	p.height = max(h, 1)
	if p.follow || p.top > p.lastTop() {
		p.top = p.lastTop()
	}
	if p.hasCursor {
		p.showCurrent()
	}
}

func wrapRows(lines []string, w int) []screenRow {
	rows := make([]screenRow, 0, len(lines))
	for i, line := range lines {
		if ansi.StringWidth(line) <= w && !strings.Contains(line, "\n") {
			rows = append(rows, screenRow{line, i})
			continue
		}
		for _, part := range wrap(line, w) {
			rows = append(rows, screenRow{part, i})
		}
	}
	return rows
}

func (p *pager) lastTop() int { return max(len(p.rows)-p.height, 0) }

func (p *pager) rowsInView() []screenRow { return p.rows[p.top:min(p.top+p.height, len(p.rows))] }

// linesInView must not be called on an empty pager.
func (p *pager) linesInView() (first, last int) {
	rows := p.rowsInView()
	return rows[0].line, rows[len(rows)-1].line
}

func (p *pager) draw(m *model, w, h int) block {
	t := m.theme
	p.resize(m, w-2, h-1)
	var position string
	if len(p.rows) > p.height {
		position = fmt.Sprintf("%d%%", 100*(p.top+p.height)/len(p.rows))
	}
	marksCurrent := p.query != "" || p.hasCursor
	var b block
	b.add(t.heading(p.title, joinNonEmpty("  ", p.detail, t.quiet.render(position)), w))
	for i, row := range p.rowsInView() {
		startsLine := i == 0 || p.rows[p.top+i-1].line != row.line
		line := highlight(row.text, p.query)
		switch {
		case p.isSelected(row.line):
			b.add(t.selectedLine(fit(line, w-1)))
		case row.line == p.current && startsLine && marksCurrent:
			b.add(t.accent.render("▸") + line)
		default:
			b.add(" " + line)
		}
	}
	if p.searchField != nil {
		b = b.sized(w, h-1)
		b.addBlock(" ", p.searchField.draw(t, w-2))
	}
	return b
}

// drawAbove draws the pager in the room that a block under it leaves.
func (p *pager) drawAbove(m *model, below block, w, h int) block {
	h = max(h-len(below.lines), 0)
	b := p.draw(m, w, h).sized(w, h)
	b.addBlock("", below)
	return b
}

// hasOwnKeys reports whether a search or a selection is under way, whose hints replace those of the page.
func (p *pager) hasOwnKeys() bool { return p.searchField != nil || p.selecting }

func (p *pager) hints() []hint {
	switch {
	case p.searchField != nil:
		return []hint{{"enter", "find"}, {"esc", "cancel"}}
	case p.selecting:
		return []hint{{"↑↓", "extend"}, {"o", "other end"}, {"y", "copy"}, {"esc", "cancel"}}
	case p.query != "":
		return []hint{{"n", "next"}, {"N", "previous"}, {"v", "select"}, {"/", "search"}, {"esc", "back"}}
	}
	return []hint{
		{"↑↓", "scroll"}, {"v", "select"}, {"y", "copy page"}, {"Y", "copy all"}, {"/", "search"}, {"esc", "back"},
	}
}

func (p *pager) input(m *model, msg tea.Msg) tea.Cmd {
	if p.searchField != nil {
		return p.searchInput(m, msg)
	}
	key := keyName(msg)
	if key == "esc" || key == "q" || key == "ctrl+c" {
		if !p.selecting {
			m.page = nil
		}
		p.selecting = false
		return nil
	}
	if len(p.rows) == 0 {
		return nil
	}
	switch key {
	case "/":
		p.searchField = newTextField("/", "")
	case "n":
		return p.find(m, p.current+1, 1)
	case "N":
		return p.find(m, p.current-1, -1)
	case "v":
		p.toggleSelection()
	case "o":
		if p.selecting {
			p.anchor, p.current = p.current, p.anchor
			p.showCurrent()
		}
	case "y":
		first, last := p.linesInView()
		if p.selecting {
			first, last = p.selection()
		}
		return p.copyLines(m, first, last)
	case "Y":
		return p.copyLines(m, 0, len(p.lines)-1)
	default:
		p.scroll(scrollDistance(msg, p.height, len(p.rows)))
	}
	return nil
}

// scrollDistance is how many rows a key or the wheel moves by, given the rows in a page and in all.
func scrollDistance(msg tea.Msg, page, all int) int {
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
	return 3 * wheelDirection(msg)
}

// scroll moves the cursor or the end of the selection if there is one, or else the view.
func (p *pager) scroll(by int) {
	if by == 0 {
		return
	}
	if p.selecting || p.hasCursor {
		p.current = clamp(p.current+by, 0, len(p.lines)-1)
		p.showCurrent()
		return
	}
	p.top = clamp(p.top+by, 0, p.lastTop())
	p.follow = p.top > 0 && p.top == p.lastTop()
}

// showCurrent scrolls just far enough to show the current line.
func (p *pager) showCurrent() {
	row := slices.IndexFunc(p.rows, func(r screenRow) bool { return r.line == p.current })
	end := row + 1
	for end < len(p.rows) && p.rows[end].line == p.current {
		end++
	}
	p.top = scrollToShow(p.top, max(end-1, 0), p.height, len(p.rows))
	p.top = scrollToShow(p.top, max(row, 0), p.height, len(p.rows))
	p.follow = false
}

// toggleSelection starts a selection at the cursor, or at a match that is in view, or else at the last line in view.
func (p *pager) toggleSelection() {
	first, last := p.linesInView()
	matchInView := p.query != "" && p.current >= first && p.current <= last
	if !matchInView && !p.hasCursor {
		p.current = last
	}
	p.selecting = !p.selecting
	p.anchor = p.current
	p.follow = false
}

func (p *pager) selection() (first, last int) {
	return min(p.anchor, p.current), max(p.anchor, p.current)
}

func (p *pager) isSelected(line int) bool {
	first, last := p.selection()
	return p.selecting && line >= first && line <= last
}

// copyLines uses OSC 52, which reaches the person's own clipboard over SSH too.
func (p *pager) copyLines(m *model, first, last int) tea.Cmd {
	var lines []string
	for _, line := range p.lines[min(first, len(p.lines)):min(last+1, len(p.lines))] {
		lines = append(lines, strings.TrimRight(ansi.Strip(line), " "))
	}
	p.selecting = false
	result := "copied " + text.Count(len(lines), "line")
	return tea.Batch(tea.SetClipboard(strings.Join(lines, "\n")), m.showResult(result))
}

func (p *pager) searchInput(m *model, msg tea.Msg) tea.Cmd {
	switch keyName(msg) {
	case "esc", "ctrl+c":
		p.searchField = nil
	case "enter":
		p.query = strings.ToLower(p.searchField.Value())
		p.searchField = nil
		return p.findNearest(m)
	default:
		p.searchField.input(msg)
	}
	return nil
}

// findNearest searches backwards if the view is at the end, and otherwise forwards from the top of the view.
func (p *pager) findNearest(m *model) tea.Cmd {
	switch {
	case len(p.rows) == 0:
		return nil
	case p.follow:
		return p.find(m, len(p.lines)-1, -1)
	}
	return p.find(m, p.rows[p.top].line, 1)
}

// find moves to the first line that matches, starting at from and going by step. It wraps round at the ends.
func (p *pager) find(m *model, from, step int) tea.Cmd {
	if p.query == "" {
		return nil
	}
	n := len(p.lines)
	for i := range n {
		line := (from + i*step + 2*n) % n
		if strings.Contains(strings.ToLower(ansi.Strip(p.lines[line])), p.query) {
			p.current = line
			p.showCurrent()
			return nil
		}
	}
	return m.showResult("no line has " + text.Quote(p.query))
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
		b.WriteString(ansi.Cut(line, cell, from) + resetStyle + reverse.render(ansi.Strip(ansi.Cut(line, from, to))))
		cell, rest = to, after
	}
}
