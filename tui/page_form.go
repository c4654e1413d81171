package tui

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// The form's inputs, from top to bottom. Those above the goal have one line each.
const (
	nameInput = iota
	agentInput
	modeInput
	checkInput
	howInput
	baseInput
	repoInput
	goalInput
	inputCount
)

// A formLine is one input. Its key is that of the brief, except on the lines "how" and "repo".
type formLine struct {
	*textField
	key     string
	choices []string // that the left and right arrows go through
}

// A form is a brief being written.
type form struct {
	lines [goalInput]formLine
	goal  *textArea
	file  string // a brief file, which is used in place of the goal
	pane  string // the worker that gets this as a further brief, or ""
	// defaultRepo is the folder that an empty repo line stands for, or "". shownRepo is the one whose defaults are shown.
	defaultRepo, shownRepo string
	focus                  int
	sending                bool
	problem                []string // why the last attempt to dispatch failed
}

func newForm() *form {
	const choose = "the default; ←→ chooses"
	return &form{
		lines: [goalInput]formLine{
			nameInput:  {newTextField("", "from the goal's first words"), "name", nil},
			agentInput: {newTextField("", choose), "agent", nil},
			modeInput:  {newTextField("", choose), "permission-mode", []string{"acceptEdits", "auto", "dontAsk"}},
			checkInput: {newTextField("", "a command that proves it finished"), "check", nil},
			howInput:   {newTextField("", "by itself; ←→ chooses"), "how", []string{"interactive", "plan-first"}},
			baseInput:  {newTextField("", "the current branch"), "base", nil},
			repoInput:  {newTextField("", ""), "repo", nil},
		},
		goal:  newTextArea("What should be done, and how will it be known to work?"),
		focus: goalInput,
	}
}

func (m *model) openForm(r row) tea.Cmd { return m.openFormIn(m.currentRepo(r), nil, false) }

func (m *model) openSession(r row) tea.Cmd { return m.openFormIn(m.currentRepo(r), nil, true) }

func (m *model) openFurtherBrief(r row) tea.Cmd { return m.openFormIn(r.Ledger, r.Worker, false) }

// openFormIn opens the form for a further brief to a worker, or for a new worker if that is nil. l may be nil too.
func (m *model) openFormIn(l *ledger.Ledger, w *ledger.Worker, interactive bool) tea.Cmd {
	if m.form == nil {
		m.form = newForm()
	}
	f := m.form
	m.page = f
	if f.sending {
		return nil
	}
	f.pane, f.defaultRepo = "", ""
	if l != nil {
		f.defaultRepo = l.Checkout
	}
	f.lines[repoInput].Placeholder = escapeToOneLine(cmp.Or(shortPath(f.defaultRepo), "its folder")) + "; ←→ chooses"
	if interactive {
		f.lines[howInput].SetValue("interactive")
	} else if f.isInteractive() {
		f.lines[howInput].SetValue("")
	}
	if w != nil {
		f.pane = w.Name
		// A value that was kept from the last brief would restart this worker with it, or reach another worker.
		for _, input := range []int{agentInput, modeInput, baseInput, repoInput} {
			f.lines[input].SetValue("")
		}
	}
	return tea.Batch(f.loadRepos(), f.loadDefaults(m, w))
}

func (f *form) isInteractive() bool {
	return strings.TrimSpace(f.lines[howInput].Value()) == "interactive"
}

// repoFolder returns the folder that the repo line stands for, or "". The line takes a path, or the name of a folder
// among its choices.
func (f *form) repoFolder() string {
	line := f.lines[repoInput]
	folder := strings.TrimSpace(line.Value())
	named := slices.DeleteFunc(slices.Clone(line.choices), func(path string) bool { return filepath.Base(path) != folder })
	if len(named) == 1 {
		folder = named[0]
	}
	if rest, found := strings.CutPrefix(folder, "~/"); found {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return cmp.Or(folder, f.defaultRepo)
}

// shortPath spells the home folder as a shell does.
func shortPath(path string) string {
	if rest, found := strings.CutPrefix(path, os.Getenv("HOME")+"/"); found && os.Getenv("HOME") != "" {
		return "~/" + rest
	}
	return path
}

// loadRepos offers every repository that has had a worker, and is still there.
func (f *form) loadRepos() tea.Cmd {
	return func() tea.Msg {
		ledgers, _ := allLedgers() // One that does not open cannot be offered.
		var folders []string
		for _, l := range ledgers {
			if _, err := os.Stat(l.Checkout); err == nil {
				folders = append(folders, shortPath(l.Checkout))
			}
		}
		return updateFunc(func(*model) tea.Cmd {
			f.lines[repoInput].choices = folders
			return nil
		})
	}
}

// loadDefaults reads the settings of the form's repository. w is the worker of a further brief, or nil.
func (f *form) loadDefaults(m *model, w *ledger.Worker) tea.Cmd {
	folder := f.repoFolder()
	if f.shownRepo = folder; folder == "" {
		return nil
	}
	return func() tea.Msg {
		a, err := m.backend.openFolder(folder)
		if err != nil {
			return nil // Dispatching says what is wrong with it.
		}
		s, _ := a.Settings()
		defaults := a.Defaults(w)
		defaults.Base = cmp.Or(defaults.Base, a.Branch(m.backend.ctx))
		return updateFunc(func(*model) tea.Cmd {
			if f.shownRepo == folder {
				f.lines[agentInput].choices = agents.Names(s.Agents)
				f.showDefaults(defaults)
			}
			return nil
		})
	}
}

// showDefaults puts in each empty line what the brief gets if that line stays empty.
func (f *form) showDefaults(b briefs.Brief) {
	runner := cmp.Or(b.Agent, shellquote.Join(b.Command...), "none is installed")
	for input, value := range map[int]string{
		nameInput:  cmp.Or(f.pane, "from the goal's first words"),
		agentInput: runner + "; ←→ chooses",
		modeInput:  cmp.Or(b.PermissionMode, "the agent's own") + "; ←→ chooses",
		checkInput: cmp.Or(strings.Join(b.Check, "; "), "a command that proves it finished"),
		baseInput:  cmp.Or(b.Base, "the current commit"),
	} {
		f.lines[input].Placeholder = escapeToOneLine(value)
	}
}

// next returns the form for the next brief. It keeps the agent and the mode, and a goal that was not sent.
func (f *form) next() *form {
	next := newForm()
	next.lines[agentInput], next.lines[modeInput] = f.lines[agentInput], f.lines[modeInput]
	if f.file != "" {
		next.goal = f.goal
	}
	return next
}

func (f *form) hints() []hint {
	file := hint{"ctrl+o", "brief file"}
	if f.file != "" {
		file.action = "no file"
	}
	return []hint{{"tab", "next"}, {"ctrl+g", "editor"}, file, {"ctrl+s", "dispatch"}, {"esc", "back"}}
}

func (f *form) input(m *model, msg tea.Msg) tea.Cmd {
	key := keyName(msg)
	if key == "esc" || key == "ctrl+c" {
		m.page = nil
		return nil
	}
	if f.sending {
		return nil
	}
	click, isClick := msg.(tea.MouseClickMsg)
	switch {
	case key == "ctrl+s" || key == "ctrl+enter":
		return f.send(m)
	case key == "ctrl+o" && f.file != "":
		f.file = ""
	case key == "ctrl+o":
		return m.openPicker(f)
	case key == "ctrl+g":
		f.file, f.focus = "", goalInput
		return m.openEditor(f.goal)
	case key == "tab":
		f.moveFocus(1)
	case key == "shift+tab":
		f.moveFocus(-1)
	case isClick:
		firstLine := m.layout.body.y + 2
		f.focus = clamp(click.Y-firstLine, 0, goalInput)
	case f.focus != goalInput:
		f.lineInput(msg)
	case f.file == "":
		return m.showError(f.goal.input(msg))
	case key == "enter":
		return f.send(m)
	}
	isTypingRepo := f.focus == repoInput && !f.lines[repoInput].showsChoice()
	if f.repoFolder() != f.shownRepo && !isTypingRepo {
		return f.loadDefaults(m, nil)
	}
	return nil
}

func (f *form) moveFocus(by int) { f.focus = (f.focus + by + inputCount) % inputCount }

func (f *form) lineInput(msg tea.Msg) {
	line := f.lines[f.focus]
	switch key := keyName(msg); {
	case key == "enter" || key == "down":
		f.moveFocus(1)
	case key == "up":
		f.moveFocus(-1)
	case key == "right" && line.showsChoice():
		line.moveChoice(1)
	case key == "left" && line.showsChoice():
		line.moveChoice(-1)
	default:
		line.input(msg)
	}
}

// showsChoice is false once the person has typed a value of their own, in which the arrows move the cursor.
func (l formLine) showsChoice() bool {
	return len(l.choices) > 0 && (l.Value() == "" || slices.Contains(l.choices, l.Value()))
}

func (l formLine) moveChoice(by int) {
	choices := append([]string{""}, l.choices...)
	i := slices.Index(choices, l.Value()) + by
	l.SetValue(choices[(i+len(choices))%len(choices)])
	l.CursorEnd()
}

const formLabelWidth = 16

func (f *form) draw(m *model, w, h int) block {
	t := m.theme
	title := "New brief"
	if f.isInteractive() {
		title = "New interactive agent; it needs no goal"
	}
	if f.pane != "" {
		title = "Further brief for " + f.pane
	}
	b := block{lines: []string{t.heading(title, "", w), ""}}
	margin := spaces(max((w-100)/2, 1))
	w -= 2 * len(margin)
	for i, line := range f.lines {
		b.addBlock(margin+f.drawLabel(t, i, line.key), f.cursorIfFocused(i, line.draw(t, w-formLabelWidth-1)))
	}
	var problem []string
	for _, line := range f.problem {
		problem = append(problem, wrap(t.bad.render(line), w-1)...)
	}
	if f.file != "" {
		b.add(margin+f.drawLabel(t, goalInput, "file")+escapeToOneLine(shortPath(f.file)), "")
	} else {
		b.add(margin + f.drawLabel(t, goalInput, "goal"))
		border := t.rule
		if f.focus == goalInput {
			border = t.accent
		}
		height := clamp(h-len(b.lines)-len(problem), 3, 22)
		b.addBlock(margin, f.cursorIfFocused(goalInput, f.goal.draw(border, w, height)))
	}
	b.addBlock(margin+" ", block{lines: problem})
	return b
}

func (f *form) drawLabel(t theme, input int, label string) string {
	if input == f.focus {
		return t.selectionBar() + bold.render(fit(label, formLabelWidth))
	}
	return " " + t.quiet.render(fit(label, formLabelWidth))
}

func (f *form) cursorIfFocused(input int, b block) block {
	if input != f.focus {
		b.cursor = nil
	}
	return b
}
