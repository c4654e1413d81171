package tui

import "github.com/charmbracelet/x/ansi"

// newHelp lays the key table out in as many columns as fit.
func newHelp() *reader {
	return &reader{title: "Keys", compose: func(m *model, w int) []string {
		const columnWidth = 38
		n := min(max(w/columnWidth, 1), 3)
		var lines []string
		for first := 0; first < len(m.keys); first += n {
			var band block
			for _, group := range m.keys[first:min(first+n, len(m.keys))] {
				column := block{lines: []string{bold.of(group.title)}}
				for _, b := range group.bindings {
					column.add(" " + m.theme.accent.of(fit(b.keys[0], 7)) + b.help)
				}
				h, left := max(len(band.lines), len(column.lines)), 0
				if len(band.lines) > 0 {
					left = ansi.StringWidth(band.lines[0])
				}
				band = beside(band.sized(left, h), "", column.sized(min(columnWidth, w), h))
			}
			lines = append(append(lines, band.lines...), "")
		}
		return append(lines, m.theme.accent.of(m.detachKey)+" leaves a pane that you are attached to or typing into.")
	}}
}
