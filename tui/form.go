package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// The form's fields, in order. Each of the lines is a key of a brief.
const (
	nameLine = iota
	agentLine
	modeLine
	checkLine
	goalBox
)

var lineKeys = [...]string{"name", "agent", "permission-mode", "check"}

// form is a brief being written.
type form struct {
	lines   [goalBox]*field
	choices [goalBox][]string
	goal    *box
	file    string // a brief file, which stands in for the goal
	focus   int
	sending bool
	problem []string
}

func newForm(agents []string) *form {
	f := &form{goal: newBox("What should be done, and how will it be known to work?"), focus: goalBox}
	for i, placeholder := range []string{"from the goal's first words", "the default; ←→ chooses", "the default; ←→ chooses", "a command that proves it finished"} {
		f.lines[i] = newField("", placeholder)
	}
	f.choices[agentLine] = agents
	f.choices[modeLine] = []string{"acceptEdits", "auto", "dontAsk"}
	return f
}

func (m *model) openForm(row) tea.Cmd {
	if m.form == nil {
		m.form = newForm(m.agents)
	}
	m.page = m.form
	return nil
}

func (f *form) hints() []hint {
	file := hint{"ctrl+o", "brief file"}
	if f.file != "" {
		file.does = "no file"
	}
	return []hint{{"tab", "next"}, {"ctrl+g", "editor"}, file, {"ctrl+s", "dispatch"}, {"esc", "back"}}
}

func (f *form) input(m *model, msg tea.Msg) tea.Cmd {
	const fields = goalBox + 1
	click, clicked := msg.(tea.MouseClickMsg)
	switch key := keyName(msg); {
	case key == "esc" || key == "ctrl+c":
		m.page = nil
	case f.sending:
	case key == "ctrl+s" || key == "ctrl+enter" || key == "enter" && f.file != "" && f.focus == goalBox:
		return f.send(m)
	case key == "ctrl+o" && f.file != "":
		f.file = ""
	case key == "ctrl+o":
		return m.openPicker(f)
	case key == "ctrl+g":
		f.file, f.focus = "", goalBox
		return m.edit(f.goal)
	case key == "tab" || f.focus < goalBox && (key == "enter" || key == "down"):
		f.focus = (f.focus + 1) % fields
	case key == "shift+tab" || f.focus < goalBox && key == "up":
		f.focus = (f.focus + fields - 1) % fields
	case clicked:
		f.focus = min(max(click.Y-m.layout.body.y-2, 0), goalBox)
	case f.focus < goalBox:
		f.lineInput(msg)
	case f.file == "":
		if err := f.goal.input(msg); err != nil {
			return m.fail(err)
		}
	}
	return nil
}

func (f *form) lineInput(msg tea.Msg) {
	line, choices := f.lines[f.focus], append([]string{""}, f.choices[f.focus]...)
	at := slices.Index(choices, line.Value())
	switch key := keyName(msg); {
	case at >= 0 && len(choices) > 1 && key == "right":
		line.SetValue(choices[(at+1)%len(choices)])
		line.CursorEnd()
	case at >= 0 && len(choices) > 1 && key == "left":
		line.SetValue(choices[(at+len(choices)-1)%len(choices)])
		line.CursorEnd()
	default:
		line.input(msg)
	}
}

// next is the form for the next brief: it has the same agent and mode, and any
// goal that a file stood in for.
func (f *form) next(agents []string) *form {
	next := newForm(agents)
	next.lines[agentLine], next.lines[modeLine] = f.lines[agentLine], f.lines[modeLine]
	if f.file != "" {
		next.goal = f.goal
	}
	return next
}

func (f *form) draw(m *model, w, h int) block {
	t := m.theme
	b := block{lines: []string{t.heading("New brief", "", w), ""}}
	margin := spaces(max((w-100)/2, 1))
	w -= 2 * len(margin)
	label := func(i int, name string) string {
		if i == f.focus {
			return t.accent.of("▌") + bold.of(fit(name, 16))
		}
		return " " + t.quiet.of(fit(name, 16))
	}
	for i, key := range lineKeys {
		line := f.lines[i].draw(t, w-17)
		if i != f.focus {
			line.cursor = nil
		}
		b.place(margin+label(i, key), line)
	}
	var problem []string
	for _, line := range f.problem {
		problem = append(problem, wrap(t.bad.of(line), w-1)...)
	}
	if f.file != "" {
		b.add(margin+label(goalBox, "file")+inert(m.relative(f.file))[0], "")
	} else {
		b.add(margin + label(goalBox, "goal"))
		border := t.rule
		if f.focus == goalBox {
			border = t.accent
		}
		goal := f.goal.draw(border, w, min(max(h-len(b.lines)-len(problem), 3), 22))
		if f.focus != goalBox {
			goal.cursor = nil
		}
		b.place(margin, goal)
	}
	b.place(margin+" ", block{lines: problem})
	return b
}
