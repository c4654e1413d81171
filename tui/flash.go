package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A flash is a result or an error on the status line. The next key clears it.
type flash struct {
	text    string
	isError bool
	at      time.Time // tells two flashes with the same text apart
}

func (f flash) draw(t theme) string {
	if f.isError {
		return t.bad.render(f.text)
	}
	return t.accent.render(f.text)
}

// showResult shows text for a few seconds. Any lines after the first are warnings, which get a page if they do not fit.
func (m *model) showResult(text string) tea.Cmd {
	shown := flash{text: escapeToOneLine(text), at: m.now}
	if !m.fitsStatusLine(shown.text) && strings.Contains(text, "\n") && m.canOpenPage() {
		m.page = newTextPage("Done, with warnings", text)
		return nil
	}
	m.flash = shown
	return after(5*time.Second, func(m *model) tea.Cmd {
		if m.flash == shown {
			m.flash = flash{}
		}
		return nil
	})
}

// showError shows an error until a key is pressed. A long one gets a page, unless that would interrupt the person.
// It does nothing for nil.
func (m *model) showError(err error) tea.Cmd {
	if err == nil {
		return nil
	}
	line := escapeToOneLine(apperr.Text(err))
	if !m.fitsStatusLine(line) && m.canOpenPage() {
		m.page = newTextPage("That did not work", apperr.Text(err))
	} else {
		m.flash = flash{text: line, isError: true}
	}
	return nil
}

func (m *model) fitsStatusLine(line string) bool { return ansi.StringWidth(line) <= m.width-12 }
