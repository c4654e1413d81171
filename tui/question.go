package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/notice"
)

// keyGrace is how long a person may go on typing after the screen has changed.
const keyGrace = 400 * time.Millisecond

// ignoreKeysBriefly drops input that was meant for what was on the screen before.
func (m *model) ignoreKeysBriefly() tea.Cmd {
	m.ignoreKeysUntil = m.now.Add(keyGrace)
	return after(keyGrace, func(*model) tea.Cmd { return nil }) // Any update redraws the hints.
}

func (m *model) ignoringKeys() bool { return m.now.Before(m.ignoreKeysUntil) }

// A question waits on the status line for y or n, or for a line of text.
type question struct {
	text  string
	field *textField // nil for a yes-or-no question
	// done gets the answer. ok is false if the person said no or cancelled.
	done func(m *model, answer string, ok bool) tea.Cmd
}

func newYesNoQuestion(text string, onYes updateFunc) *question {
	return &question{text: text, done: func(m *model, _ string, ok bool) tea.Cmd {
		if !ok {
			return nil
		}
		return onYes(m)
	}}
}

// confirm asks before doing what a key has called for.
func (m *model) confirm(text string, onYes updateFunc) tea.Cmd {
	m.setQuestion(newYesNoQuestion(text, onYes))
	return nil
}

// setQuestion cancels any other question, since a job may be waiting for its answer.
func (m *model) setQuestion(q *question) {
	if m.question != nil {
		m.question.done(m, "", false)
	}
	m.question = q
}

// interrupt shows a question that a job has raised. The person did not expect it, so keys are ignored at first.
func (m *model) interrupt(q *question) tea.Cmd {
	m.setQuestion(q)
	return m.ignoreKeysBriefly()
}

func (m *model) questionInput(msg tea.Msg) tea.Cmd {
	q, key := m.question, keyName(msg)
	finish := func(answer string, ok bool) tea.Cmd {
		m.question = nil
		return q.done(m, answer, ok)
	}
	switch {
	case key == "esc" || key == "ctrl+c":
		return finish("", false)
	case q.field != nil && key == "enter":
		return finish(q.field.Value(), true)
	case q.field != nil:
		q.field.input(msg)
	case strings.EqualFold(key, "y"):
		return finish("y", true)
	case strings.EqualFold(key, "n"):
		return finish("", false)
	default:
		if details, ok := m.page.(*pager); ok {
			details.scroll(scrollDistance(msg, details.height, len(details.rows)))
		}
	}
	return nil
}

func (q *question) draw(t theme, w int) block {
	if q.field == nil {
		return block{lines: []string{bold.with(t.urgent).render(q.text)}}
	}
	q.field.label = clip(q.text, w-12) + " "
	return q.field.draw(t, w)
}

func (q *question) hints() []hint {
	if q.field == nil {
		return []hint{{"y", "yes"}, {"n", "no"}}
	}
	return []hint{{"enter", "answer"}, {"esc", "cancel"}}
}

// ask puts a job's question to the person, and waits for the answer. Its details are shown on a page until then.
func (b *backend) ask(asked notice.Question) (string, error) {
	answers := make(chan string, 1)
	b.send(func(m *model) tea.Cmd {
		q := &question{text: escapeToOneLine(asked.Text)}
		if !asked.YesNo {
			q.field = newTextField("", escapeToOneLine(asked.Default))
		}
		cmd := m.interrupt(q)
		previousPage := m.page // Read after interrupt, which may close another question's details.
		if asked.Details != "" {
			m.page = newTextPage("Before you answer", asked.Details)
		}
		q.done = func(m *model, answer string, ok bool) tea.Cmd {
			m.page = previousPage
			if ok {
				answers <- answer
			}
			close(answers)
			return nil
		}
		return cmd
	})
	select {
	case answer, ok := <-answers:
		if ok {
			return answer, nil
		}
	case <-b.ctx.Done():
	}
	return "", notice.ErrDeclined
}
