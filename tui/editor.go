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

// edit opens the box's text in the person's editor. If what the editor leaves
// cannot be taken back, its file stays and is named.
func (m *model) edit(b *box) tea.Cmd {
	content := b.text()
	return m.lend(func(in, out *os.File) error {
		f, err := os.CreateTemp("", "wavedeck-*.md")
		if err != nil {
			return err
		}
		_, err = f.WriteString(content)
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
		// As for git, the setting is a shell command.
		editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
		cmd := exec.Command("sh", "-c", editor+` "$1"`, "sh", f.Name())
		cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
		if err = cmd.Run(); err == nil {
			content, err = text.ReadFile(f.Name(), text.MaxMessage, "a message")
		}
		if err != nil {
			return apperr.Errorf("%s: %w", editor, err).WithHint("what it saved is in %s", f.Name())
		}
		return os.Remove(f.Name())
	}, func(m *model, err error) tea.Cmd {
		if err != nil {
			return m.fail(err)
		}
		b.load(content)
		return nil
	})
}
