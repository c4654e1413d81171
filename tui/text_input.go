package tui

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/textarea"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A textField is one line of input. It uses the terminal's own cursor, which blinks without waking the program.
type textField struct {
	textinput.Model
	label string
}

func newTextField(label, placeholder string) *textField {
	f := &textField{textinput.New(), label}
	f.Prompt = ""
	f.Placeholder = placeholder
	f.SetVirtualCursor(false)
	f.SetStyles(textinput.Styles{Focused: textinput.StyleState{Placeholder: lipgloss.NewStyle().Faint(true)}})
	f.Focus()
	return f
}

func (f *textField) input(msg tea.Msg) { f.Model, _ = f.Update(msg) }

func (f *textField) draw(t theme, w int) block {
	labelWidth := ansi.StringWidth(f.label)
	f.SetWidth(max(w-labelWidth-1, 1))
	return block{[]string{t.accent.render(f.label) + f.View()}, movedCursor(f.Cursor(), labelWidth, 0)}
}

// maxAreaLines is the limit of Bubbles' text area.
const maxAreaLines = 10000

var errAreaFull = fmt.Errorf("this box holds %d lines; ctrl+g opens your editor", maxAreaLines)

// A textArea is several lines of input, in a box.
//
// Bubbles turns tabs into spaces and drops the lines past its limit. So the text that an editor saved is kept beside
// it, and is used until the person changes something in the box.
type textArea struct {
	textarea.Model
	fromEditor string
	asLoaded   string // what Bubbles made of fromEditor
}

func newTextArea(placeholder string) *textArea {
	a := &textArea{Model: textarea.New()}
	a.Prompt = ""
	a.Placeholder = placeholder
	a.ShowLineNumbers = false
	a.MaxHeight, a.MaxWidth = 0, 0
	a.SetVirtualCursor(false)
	a.SetStyles(textarea.Styles{Focused: textarea.StyleState{Placeholder: lipgloss.NewStyle().Faint(true)}})
	a.Focus()
	return a
}

func (a *textArea) load(fromEditor string) {
	a.SetValue(fromEditor)
	a.fromEditor = fromEditor
	a.asLoaded = a.Value()
}

// text returns "" if there is only white space.
func (a *textArea) text() string {
	s := a.Value()
	if s == a.asLoaded {
		s = a.fromEditor
	}
	if strings.TrimSpace(s) == "" {
		return ""
	}
	return s
}

// input returns an error for any change that would make Bubbles drop text.
func (a *textArea) input(msg tea.Msg) error {
	showsOnlyPart := strings.Count(a.fromEditor, "\n") >= maxAreaLines && a.Value() == a.asLoaded
	if showsOnlyPart {
		return errAreaFull
	}
	if paste, ok := msg.(tea.PasteMsg); ok {
		paste.Content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste.Content)
		if len(paste.Content) > text.MaxMessage {
			return &text.LimitError{What: "a paste", Limit: text.MaxMessage}
		}
		if a.LineCount()+strings.Count(paste.Content, "\n") > maxAreaLines {
			return errAreaFull
		}
		msg = paste
	}
	a.Model, _ = a.Update(msg)
	return nil
}

// draw returns a block that is w by h with its border.
func (a *textArea) draw(border style, w, h int) block {
	w, h = max(w-4, 2), max(h-2, 1)
	if a.Width() != w || a.Height() != h {
		a.SetWidth(w)
		a.SetHeight(h)
	}
	inner := block{strings.Split(a.View(), "\n"), a.Cursor()}.sized(w, h)
	for y := range inner.lines {
		inner.lines[y] += border.render(" │")
	}
	rule := strings.Repeat("─", w+2)
	var b block
	b.add(border.render("╭" + rule + "╮"))
	b.addBlock(border.render("│ "), inner)
	b.add(border.render("╰" + rule + "╯"))
	return b
}
