package tui

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

// minWidthForFileList is the narrowest terminal on which the diff has the list of files beside it.
const minWidthForFileList = 100

func (d *diffPage) draw(m *model, w, h int) block {
	if w < minWidthForFileList {
		d.listArea = rect{}
		return d.drawFile(m, w, h)
	}
	d.listArea = rect{0, m.layout.body.y + 1, min(w/4, 44), h - 1}
	w -= d.listArea.w + 1
	list := d.drawFileList(m.theme).sized(d.listArea.w, h)
	return sideBySide(list, m.theme.rule.render("│"), d.drawFile(m, w, h).sized(w, h))
}

// drawFile draws the patch, and under it the comment that is being written.
func (d *diffPage) drawFile(m *model, w, h int) block {
	t, file := m.theme, d.patch()
	var since string
	if d.since != "" {
		since = t.urgent.render("since your comments")
	}
	position := t.quiet.render(fmt.Sprintf(" file %d/%d", d.file+1, len(d.files)))
	d.detail = joinNonEmpty(" ", since, t.quiet.render(file.Status), t.lineCounts(file.Added, file.Removed), position)
	if d.editing == nil {
		return d.pager.draw(m, w, h)
	}
	editor := block{lines: []string{t.heading("Comment on "+d.editing.location(), "", w)}}
	editor.addBlock(" ", d.editor.draw(t.accent, w-2, min(5, h-2)))
	return d.drawAbove(m, editor, w, h)
}

// renderFile makes each comment part of the line that it goes under, so the pager's lines match the patch's.
func (d *diffPage) renderFile(m *model, w int) []string {
	t := m.theme
	lines := t.drawPatch(d.patch().lines)
	margin := spaces(lineNumbersWidth) + t.urgent.render("┃ ")
	for i, comments := range d.commentsByLine() {
		for _, c := range comments {
			if c.text == "" {
				continue // It is new, and still in the editor.
			}
			for _, row := range indent(escapeLines(c.text), w-lineNumbersWidth-2, t.urgent, margin, margin) {
				lines[i] += "\n" + row
			}
		}
	}
	return lines
}

func (d *diffPage) drawFileList(t theme) block {
	area := d.listArea
	d.listTop = scrollToShow(d.listTop, d.file, area.h, len(d.files))
	var b block
	b.add(t.heading(d.worker.Name, t.quiet.render(text.Count(len(d.files), "file")), area.w))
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
