package tui

import (
	"cmp"
	"errors"
	"os"
	"os/exec"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// openEditor lets the person edit the area's text in their own editor.
func (m *model) openEditor(area *textArea) tea.Cmd {
	content := area.text()
	edit := func(in, out *os.File) (err error) {
		content, err = runEditor(content, in, out)
		return err
	}
	return m.suspendFor(edit, func(m *model, err error) tea.Cmd {
		if err != nil {
			return m.showError(err)
		}
		area.load(content)
		return nil
	})
}

// runEditor returns content as the editor saved it. On a failure it keeps the file, and the error names it.
func runEditor(content string, in, out *os.File) (string, error) {
	file, err := os.CreateTemp("", "wavedeck-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	err = runOnTerminal(editorCommand(file.Name()), in, out)
	if err == nil {
		content, err = text.ReadFile(file.Name(), text.MaxMessage, "a message")
	}
	if err != nil {
		return "", apperr.Errorf("%s: %w", editorSetting(), err).WithHint("what it saved is in %s", file.Name())
	}
	return content, os.Remove(file.Name())
}

func editorSetting() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi") }

// editorCommand runs the setting as a shell command, as git does.
func editorCommand(path string) *exec.Cmd {
	return exec.Command("sh", "-c", editorSetting()+` "$1"`, "sh", path)
}

func runOnTerminal(cmd *exec.Cmd, in, out *os.File) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	return cmd.Run()
}
