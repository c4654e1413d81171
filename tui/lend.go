package tui

import (
	"io"
	"os"

	tea "charm.land/bubbletea/v2"
)

// lend gives borrower the terminal, and then its error to done.
func (m *model) lend(borrower takeover, done func(m *model, err error) tea.Cmd) tea.Cmd {
	m.lent = true
	return tea.Exec(borrower, func(err error) tea.Msg {
		return outcome(func(m *model) tea.Cmd { m.lent, m.returned = false, m.now; return done(m, err) })
	})
}

type takeover func(in, out *os.File) error

func (f takeover) Run() error        { return f(os.Stdin, os.Stdout) }
func (takeover) SetStdin(io.Reader)  {}
func (takeover) SetStdout(io.Writer) {}
func (takeover) SetStderr(io.Writer) {}
