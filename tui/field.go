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

// field is one line of input. It uses the terminal's own cursor, which blinks
// without waking the program.
type field struct {
	textinput.Model
	label string
}

func newField(label, placeholder string) *field {
	f := &field{textinput.New(), label}
	f.Prompt, f.Placeholder = "", placeholder
	f.SetVirtualCursor(false)
	f.SetStyles(textinput.Styles{Focused: textinput.StyleState{Placeholder: lipgloss.NewStyle().Faint(true)}})
	f.Focus()
	return f
}

func (f *field) input(msg tea.Msg) { f.Model, _ = f.Update(msg) }

func (f *field) draw(t theme, w int) block {
	indent := ansi.StringWidth(f.label)
	f.SetWidth(max(w-indent-1, 1))
	return block{[]string{t.accent.of(f.label) + f.View()}, moved(f.Cursor(), indent, 0)}
}

// boxLines is the most that Bubbles' text area holds.
const boxLines = 10000

// box is several lines of input.
type box struct {
	textarea.Model
	// The area turns tabs into spaces and drops lines past its limit, so what
	// an editor saved is kept whole for as long as the area is left as loaded.
	saved, loaded string
}

func newBox(placeholder string) *box {
	b := &box{Model: textarea.New()}
	b.Prompt, b.Placeholder, b.ShowLineNumbers, b.MaxHeight, b.MaxWidth = "", placeholder, false, 0, 0
	b.SetVirtualCursor(false)
	b.SetStyles(textarea.Styles{Focused: textarea.StyleState{Placeholder: lipgloss.NewStyle().Faint(true)}})
	b.Focus()
	return b
}

func (b *box) load(s string) {
	b.SetValue(s)
	b.saved, b.loaded = s, b.Value()
}

func (b *box) text() string {
	s := b.Value()
	if s == b.loaded {
		s = b.saved
	}
	if strings.TrimSpace(s) == "" {
		return ""
	}
	return s
}

// input refuses what the area would silently cut.
func (b *box) input(msg tea.Msg) error {
	tooLong := fmt.Errorf("this box holds %d lines; ctrl+g opens your editor", boxLines)
	if strings.Count(b.saved, "\n") >= boxLines && b.Value() == b.loaded {
		return tooLong
	}
	if paste, ok := msg.(tea.PasteMsg); ok {
		paste.Content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste.Content)
		if len(paste.Content) > text.MaxMessage {
			return &text.LimitError{What: "a paste", Limit: text.MaxMessage}
		} else if b.LineCount()+strings.Count(paste.Content, "\n") > boxLines {
			return tooLong
		}
		msg = paste
	}
	b.Model, _ = b.Update(msg)
	return nil
}

// draw puts a border round the area, in all w by h.
func (b *box) draw(border style, w, h int) block {
	w, h = max(w-4, 2), max(h-2, 1)
	if b.Width() != w || b.Height() != h {
		b.SetWidth(w)
		b.SetHeight(h)
	}
	inner := block{strings.Split(b.View(), "\n"), b.Cursor()}.sized(w, h)
	for y := range inner.lines {
		inner.lines[y] += border.of(" │")
	}
	rule := strings.Repeat("─", w+2)
	out := block{lines: []string{border.of("╭" + rule + "╮")}}
	out.place(border.of("│ "), inner)
	out.add(border.of("╰" + rule + "╯"))
	return out
}
