package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A notice is a result or an error on the status line. The next key clears it.
type notice struct {
	text    string
	isError bool
	at      time.Time // tells two notices with the same text apart
}

func (n notice) draw(t theme) string {
	if n.isError {
		return t.bad.render(n.text)
	}
	return t.accent.render(n.text)
}

// showResult shows text for a few seconds.
func (m *model) showResult(text string) tea.Cmd {
	shown := notice{text: escapeToOneLine(text), at: m.now}
	m.notice = shown
	return after(5*time.Second, func(m *model) tea.Cmd {
		if m.notice == shown {
			m.notice = notice{}
		}
		return nil
	})
}

// showError shows an error until a key is pressed. A long one gets a page, unless that would interrupt the person.
func (m *model) showError(err error) tea.Cmd {
	line := escapeToOneLine(apperr.Text(err))
	tooLong := ansi.StringWidth(line) > m.width-12
	if tooLong && m.canOpenPage() {
		m.page = newTextPage("That did not work", apperr.Text(err))
	} else {
		m.notice = notice{text: line, isError: true}
	}
	return nil
}
