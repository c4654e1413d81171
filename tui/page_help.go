package tui

import "slices"

const helpColumnWidth = 38

func newHelpPage() *pager { return &pager{title: "Keys", render: (*model).drawHelp} }

// drawHelp puts the groups of keys side by side, as many as fit.
func (m *model) drawHelp(w int) []string {
	var lines []string
	for groups := range slices.Chunk(m.keys, clamp(w/helpColumnWidth, 1, 3)) {
		height := 0
		for _, group := range groups {
			height = max(height, 1+len(group.bindings))
		}
		band := block{}.sized(0, height)
		for _, group := range groups {
			band = sideBySide(band, "", m.theme.drawKeyGroup(group).sized(min(helpColumnWidth, w), height))
		}
		lines = append(lines, band.lines...)
		lines = append(lines, "")
	}
	key := m.theme.accent.render
	return append(lines,
		key(m.detachKey)+" leaves a pane that you are attached to or typing into.",
		"In the diff, "+key("c")+" comments, "+key("S")+" sends the comments, and "+key("u")+" shows what changed since.")
}

func (t theme) drawKeyGroup(group keyGroup) block {
	b := block{lines: []string{bold.render(group.title)}}
	for _, binding := range group.bindings {
		b.add(" " + t.accent.render(fit(binding.keys[0], 7)) + binding.help)
	}
	return b
}
