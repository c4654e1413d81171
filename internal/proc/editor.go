package proc

import (
	"errors"
	"os"
	"os/exec"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// EditText returns content as the user saved it. As in git, the editor is a shell command. The terminal's files may be
// nil. On a failure the edited file is kept, and the error names it.
func EditText(editor, content string, in, out *os.File) (string, error) {
	file, err := os.CreateTemp("", "wavedeck-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	cmd := exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name())
	if in != nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	}
	err = cmd.Run()
	if err == nil {
		content, err = text.ReadFile(file.Name(), text.MaxMessage, "a message")
	}
	if err != nil {
		return "", apperr.Errorf("%s: %w", editor, err).WithHint("what it saved is in %s", file.Name())
	}
	return content, os.Remove(file.Name())
}
