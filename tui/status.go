package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// notice is a result on the status line, until the next key.
type notice struct {
	text   string
	failed bool
	at     time.Time
}

func (n notice) tone(t theme) style {
	if n.failed {
		return t.bad
	}
	return t.accent
}

// say shows text for a few seconds.
func (m *model) say(text string) tea.Cmd {
	said := notice{text: strings.Join(inert(text), "  "), at: m.now}
	m.notice = said
	return after(5*time.Second, func(m *model) tea.Cmd {
		if m.notice == said {
			m.notice = notice{}
		}
		return nil
	})
}

// fail shows an error until a key is pressed: on the status line if it fits,
// or if the person is in the middle of something, and otherwise on a page.
func (m *model) fail(err error) tea.Cmd {
	line := strings.Join(inert(apperr.Text(err)), "  ")
	if ansi.StringWidth(line) > m.width-12 && m.page == nil && m.typing == nil && m.filter == nil {
		m.page = textPage("That did not work", apperr.Text(err))
	} else {
		m.notice = notice{text: line, failed: true}
	}
	return nil
}

// job is slow work that is under way.
type job struct{ label string }

// start runs work off the event loop, with its label on the status line.
func (m *model) start(label string, work func() outcome) tea.Cmd {
	j := &job{label}
	m.jobs = append(m.jobs, j)
	var turn outcome
	turn = func(m *model) tea.Cmd {
		if i := slices.Index(m.jobs, j); i < 0 {
			return nil
		} else if i == 0 {
			m.spin++
		}
		return after(120*time.Millisecond, turn)
	}
	return tea.Batch(turn(m), func() tea.Msg {
		then := work()
		return outcome(func(m *model) tea.Cmd {
			m.jobs = slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j })
			return then(m)
		})
	})
}

// attempt is start for work whose result is a sentence or an error.
func (m *model) attempt(label string, work func() (string, error)) tea.Cmd {
	return m.start(label, func() outcome {
		result, err := work()
		return func(m *model) tea.Cmd {
			if err != nil {
				return m.fail(err)
			}
			return m.say(result)
		}
	})
}

func (m *model) drawJobs() string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	labels := make([]string, len(m.jobs))
	for i, j := range m.jobs {
		labels[i] = j.label
	}
	return m.theme.accent.of(string(spinner[m.spin%len(spinner)])) + " " + strings.Join(labels, ", ") + "…"
}

func (m *model) quit(row) tea.Cmd {
	leave := func(*model) tea.Cmd { return tea.Quit }
	if len(m.jobs) > 0 {
		return m.ask("Still "+m.jobs[0].label+". Quit anyway?", leave)
	}
	unsent := m.form != nil && m.form.goal.text() != ""
	for _, r := range m.replies {
		unsent = unsent || r.box.text() != ""
	}
	if unsent {
		return m.ask("You have text that was not sent. Quit anyway?", leave)
	}
	return tea.Quit
}
