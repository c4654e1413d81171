package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// diff shows a worker's change one file at a time, beside the list of files.
type diff struct {
	reader
	name    string
	changes []worktree.Change
	file    int
	files   rect // on the screen
	first   int  // the file at the top of that
}

func newDiff(name string, changes []worktree.Change) *diff {
	d := &diff{name: name, changes: changes}
	d.turnTo(0)
	return d
}

func (d *diff) turnTo(file int) {
	d.file = (file + len(d.changes)) % len(d.changes)
	c := d.changes[d.file]
	d.reader = reader{title: text.Escape(c.Path), query: d.query, at: -1}
	d.set(func(m *model, _ int) []string { return m.theme.patch(c) })
}

func (d *diff) hints() []hint {
	if d.search != nil || d.selecting {
		return d.reader.hints()
	}
	return slices.Insert(d.reader.hints(), 0, hint{"←→", "file"})
}

func (d *diff) input(m *model, msg tea.Msg) tea.Cmd {
	click, clicked := msg.(tea.MouseClickMsg)
	switch key := keyName(msg); {
	case d.search != nil:
	case key == "tab" || key == "right" || key == "l" || key == "]":
		d.turnTo(d.file + 1)
	case key == "shift+tab" || key == "left" || key == "h" || key == "[":
		d.turnTo(d.file - 1)
	case clicked && d.files.holds(click.X, click.Y):
		d.turnTo(min(d.first+click.Y-d.files.y, len(d.changes)-1))
	}
	return d.reader.input(m, msg)
}

func (d *diff) draw(m *model, w, h int) block {
	t, c := m.theme, d.changes[d.file]
	d.aside = joined(" ", t.quiet.of(c.Status), t.lineCounts(c.Added, c.Removed), t.quiet.of(fmt.Sprintf(" file %d/%d", d.file+1, len(d.changes))))
	if d.files = (rect{}); w < 100 {
		return d.reader.draw(m, w, h)
	}
	d.files = rect{0, m.layout.body.y + 1, min(w/4, 44), h - 1}
	d.first = min(max(d.first, d.file-d.files.h+1), d.file)
	list := block{lines: []string{t.heading(d.name, t.quiet.of(count(len(d.changes), "file")), d.files.w)}}
	for i := d.first; i < min(d.first+d.files.h, len(d.changes)); i++ {
		c := d.changes[i]
		counts, path := t.lineCounts(c.Added, c.Removed)+" ", text.Escape(c.Path)
		if over := ansi.StringWidth(path+counts) + 2 - d.files.w; over > 0 {
			path = ansi.TruncateLeft(path, over+1, "…") // The end of a path says the most.
		}
		if i == d.file {
			list.add(t.selected.under(spread(t.accent.of("▌")+bold.of(path), counts, d.files.w)))
		} else {
			list.add(spread(" "+path, counts, d.files.w))
		}
	}
	w -= d.files.w + 1
	return beside(list.sized(d.files.w, h), t.rule.of("│"), d.reader.draw(m, w, h).sized(w, h))
}

// patch draws a unified diff with line numbers.
func (t theme) patch(c worktree.Change) []string {
	lines := inert(c.Patch)
	first := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "@@") })
	if first < 0 { // binary, empty, or a change of mode: git's header says which
		return t.quiet.each(lines)
	}
	lines = lines[first:]
	partner := partners(lines)
	var drawn []string
	var old, new int
	for i, line := range lines {
		number := func(n *int) string { *n++; return t.quiet.of(fmt.Sprintf("%4d ", *n-1)) }
		switch line[:min(len(line), 1)] {
		case "@":
			_, after, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(line, "@@ -%d", &old)
			_, _ = fmt.Sscanf(after, "%d", &new)
			drawn = append(drawn, spaces(10)+t.accent.of(line))
		case "-":
			drawn = append(drawn, number(&old)+spaces(5)+emphasise(line, partner[i], t.bad, t.removed))
		case "+":
			drawn = append(drawn, spaces(5)+number(&new)+emphasise(line, partner[i], t.good, t.added))
		case `\`:
			drawn = append(drawn, spaces(10)+t.quiet.of(line))
		default:
			drawn = append(drawn, number(&old)+number(&new)+line)
		}
	}
	return drawn
}

// partners pairs the lines of a run of removals with those of an equal run of
// additions that follows it.
func partners(lines []string) map[int]string {
	run := func(from int, sign string) (n int) {
		for from+n < len(lines) && strings.HasPrefix(lines[from+n], sign) {
			n++
		}
		return n
	}
	partner := map[int]string{}
	for i := 0; i < len(lines); {
		n := run(i, "-")
		if n > 0 && run(i+n, "+") == n {
			for j := i; j < i+n; j++ {
				partner[j], partner[j+n] = lines[j+n], lines[j]
			}
		}
		i += max(n, 1)
	}
	return partner
}

// emphasise sets off the part of a changed line that its partner lacks.
func emphasise(line, partner string, ink, paper style) string {
	a, b := []rune(line), []rune(partner)
	from, to := 1, len(a)
	for from < len(a) && from < len(b) && a[from] == b[from] {
		from++
	}
	for end := len(b); to > from && end > from && a[to-1] == b[end-1]; end-- {
		to--
	}
	if from == 1 && to == len(a) {
		return ink.and(paper).of(line)
	}
	return ink.and(paper).of(string(a[:from])) + ink.and(reverse).of(string(a[from:to])) + ink.and(paper).of(string(a[to:]))
}
