package tui

import (
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// reaction is how long a person goes on typing after the screen has changed.
const reaction = 400 * time.Millisecond

// question waits on the status line for y or n, or for a line of text.
type question struct {
	text string
	line *field
	// done gets the answer, or false for none.
	done func(m *model, answer string, given bool) tea.Cmd
}

// ask puts a question that a key has called for.
func (m *model) ask(text string, yes outcome) tea.Cmd {
	m.question = &question{text: text, done: func(m *model, _ string, given bool) tea.Cmd {
		if given {
			return yes(m)
		}
		return nil
	}}
	return nil
}

// interject puts a question that arises by itself. It ignores keys at first,
// since they were meant for something else.
func (m *model) interject(q *question) {
	if m.question != nil {
		m.question.done(m, "", false)
	}
	m.question, m.deafUntil = q, m.now.Add(reaction)
}

func (m *model) answer(msg tea.Msg) tea.Cmd {
	q, key := m.question, keyName(msg)
	var answer string
	var given bool
	switch r, reading := m.page.(*reader); {
	case key == "esc" || key == "ctrl+c":
	case q.line != nil && key == "enter":
		answer, given = q.line.Value(), true
	case q.line != nil:
		q.line.input(msg)
		return nil
	case slices.Contains([]string{"y", "Y", "n", "N"}, key):
		answer, given = key, strings.EqualFold(key, "y")
	case reading:
		r.scroll(stride(msg, r.height, len(r.rows)))
		fallthrough
	default:
		return nil
	}
	m.question = nil
	return q.done(m, answer, given)
}

func (q *question) draw(t theme, w int) block {
	if q.line == nil {
		return block{lines: []string{bold.and(t.urgent).of(q.text)}}
	}
	q.line.label = clip(q.text, w-12) + " "
	return q.line.draw(t, w)
}

func (q *question) hints() []hint {
	if q.line == nil {
		return []hint{{"y", "yes"}, {"n", "no"}}
	}
	return []hint{{"enter", "answer"}, {"esc", "cancel"}}
}

// consult is a deck's Ask. What the deck has said before asking, such as a
// preview, is shown for as long as the question is.
func (s *source) consult(prompt, said string) (string, error) {
	answers := make(chan string, 1)
	s.tell(func(m *model) tea.Cmd {
		text, yesOrNo := strings.CutSuffix(strings.TrimSpace(prompt), " [y/N]")
		q := &question{text: strings.Join(inert(text), " ")}
		m.interject(q)
		behind := m.page
		if !yesOrNo {
			q.line = newField("", "")
		}
		q.done = func(m *model, answer string, given bool) tea.Cmd {
			if m.page = behind; given {
				answers <- answer
			}
			close(answers)
			return nil
		}
		if said != "" {
			m.page = textPage("Before it starts", said)
		}
		return nil
	})
	select {
	case answer, given := <-answers:
		if given {
			return answer, nil
		}
	case <-s.ctx.Done():
	}
	return "", errors.New("declined")
}
