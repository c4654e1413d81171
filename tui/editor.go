package tui

import (
	"cmp"
	"os"
	"os/exec"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/proc"
)

// openEditor lets the person edit the area's text in their own editor.
func (m *model) openEditor(area *textArea) tea.Cmd {
	content := area.text()
	edit := func(in, out *os.File) (err error) {
		content, err = proc.EditText(editorSetting(), content, in, out)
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

func editorSetting() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi") }

// editorCommand runs the setting as a shell command, as git does.
func editorCommand(path string) *exec.Cmd {
	return exec.Command("sh", "-c", editorSetting()+` "$1"`, "sh", path)
}

func runOnTerminal(cmd *exec.Cmd, in, out *os.File) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	return cmd.Run()
}
