package tui

import (
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// minWidthForFileList is the narrowest terminal on which the diff has the list of files beside it.
const minWidthForFileList = 100

// A diffPage shows a worker's changes one file at a time.
type diffPage struct {
	pager
	name     string
	files    []worktree.Change
	file     int
	listArea rect // where the list of files is on the screen
	listTop  int  // the first file in that list
}

func (m *model) openDiff(r row) tea.Cmd {
	return m.loadPage("comparing "+r.Name, func() (page, error) {
		found, err := changes.Diff(m.backend.ctx, r.Load())
		if err != nil {
			return nil, err
		}
		if len(found.Files) == 0 {
			return nil, errors.New(r.Name + " has no change to show")
		}
		return newDiffPage(r.Name, found.Files), nil
	})
}

func newDiffPage(name string, files []worktree.Change) *diffPage {
	d := &diffPage{name: name, files: files}
	d.showFile(0)
	return d
}

// showFile wraps round at the ends of the list.
func (d *diffPage) showFile(i int) {
	d.file = (i + len(d.files)) % len(d.files)
	file := d.files[d.file]
	render := func(m *model, _ int) []string { return m.theme.drawPatch(parsePatch(file.Patch)) }
	d.pager = pager{title: text.Escape(file.Path), render: render, query: d.query, current: -1}
}

func (d *diffPage) hints() []hint {
	if d.searchField != nil || d.selecting {
		return d.pager.hints()
	}
	return slices.Insert(d.pager.hints(), 0, hint{"←→", "file"})
}

func (d *diffPage) input(m *model, msg tea.Msg) tea.Cmd {
	if d.searchField != nil {
		return d.pager.input(m, msg)
	}
	if click, ok := msg.(tea.MouseClickMsg); ok && d.listArea.contains(click.X, click.Y) {
		d.showFile(min(d.listTop+click.Y-d.listArea.y, len(d.files)-1))
		return nil
	}
	switch keyName(msg) {
	case "tab", "right", "l", "]":
		d.showFile(d.file + 1)
	case "shift+tab", "left", "h", "[":
		d.showFile(d.file - 1)
	default:
		return d.pager.input(m, msg)
	}
	return nil
}

func (d *diffPage) draw(m *model, w, h int) block {
	t, file := m.theme, d.files[d.file]
	position := t.quiet.render(fmt.Sprintf(" file %d/%d", d.file+1, len(d.files)))
	d.detail = joinNonEmpty(" ", t.quiet.render(file.Status), t.lineCounts(file.Added, file.Removed), position)
	if w < minWidthForFileList {
		d.listArea = rect{}
		return d.pager.draw(m, w, h)
	}
	d.listArea = rect{0, m.layout.body.y + 1, min(w/4, 44), h - 1}
	w -= d.listArea.w + 1
	return sideBySide(d.drawFileList(t).sized(d.listArea.w, h), t.rule.render("│"), d.pager.draw(m, w, h).sized(w, h))
}

func (d *diffPage) drawFileList(t theme) block {
	area := d.listArea
	d.listTop = scrollToShow(d.listTop, d.file, area.h, len(d.files))
	var b block
	b.add(t.heading(d.name, t.quiet.render(count(len(d.files), "file")), area.w))
	for i := d.listTop; i < min(d.listTop+area.h, len(d.files)); i++ {
		file := d.files[i]
		path, counts := text.Escape(file.Path), t.lineCounts(file.Added, file.Removed)+" "
		if excess := ansi.StringWidth(path+counts) + 2 - area.w; excess > 0 {
			path = ansi.TruncateLeft(path, excess+1, "…") // The end of a path says the most.
		}
		if i == d.file {
			b.add(t.selectedLine(justify(bold.render(path), counts, area.w-1)))
		} else {
			b.add(" " + justify(path, counts, area.w-1))
		}
	}
	return b
}
