package tui

import (
	"cmp"
	"io"
	"os"
	"os/exec"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/proc"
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

// openEditor lets the person edit the area's text in their own editor.
func (m *model) openEditor(area *textArea) tea.Cmd {
	content := area.text()
	edit := func(in, out *os.File) (err error) {
		content, err = proc.EditText(editorSetting(), content, in, out)
		return err
	}
	return m.suspendFor(edit, func(m *model, err error) tea.Cmd {
		if err == nil {
			area.load(content)
		}
		return m.showError(err)
	})
}

func editorSetting() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi") }

func runOnTerminal(cmd *exec.Cmd, in, out *os.File) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	return cmd.Run()
}
