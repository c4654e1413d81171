package tui

import (
	"io"
	"os"

	tea "charm.land/bubbletea/v2"
)

// suspendFor gives the terminal to run. When run returns, the dashboard takes it back and passes the error to done.
func (m *model) suspendFor(run execFunc, done func(m *model, err error) tea.Cmd) tea.Cmd {
	m.suspended = true
	return tea.Exec(run, func(err error) tea.Msg {
		return updateFunc(func(m *model) tea.Cmd {
			m.suspended = false
			m.resumedAt = m.now
			return done(m, err)
		})
	})
}

// execFunc makes a function into a tea.ExecCommand. It gets the real terminal, not the painter that wraps it.
type execFunc func(in, out *os.File) error

func (f execFunc) Run() error        { return f(os.Stdin, os.Stdout) }
func (execFunc) SetStdin(io.Reader)  {}
func (execFunc) SetStdout(io.Writer) {}
func (execFunc) SetStderr(io.Writer) {}
