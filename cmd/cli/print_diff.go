package cli

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/worktree"
)

// coloured colours a patch, which is escaped already, as git would.
func coloured(patch string, colours worktree.DiffColours) string {
	var out strings.Builder
	inHunk := false
	for line := range strings.Lines(patch) {
		colour := ""
		switch {
		case strings.HasPrefix(line, "@@"):
			colour, inHunk = colours.Hunk, true
		case strings.HasPrefix(line, "diff --git ") || !inHunk:
			colour, inHunk = colours.Header, false
		case line[0] == '-':
			colour = colours.Removed
		case line[0] == '+':
			colour = colours.Added
		}
		if colour != "" {
			line = colour + strings.TrimSuffix(line, "\n") + ansi.ResetStyle + "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

// page shows a text in a pager, which is a shell command, with the defaults that git gives it.
func page(pager, content string) error {
	if pager == "" || content == "" {
		_, err := io.WriteString(os.Stdout, content)
		return err
	}
	cmd := exec.Command("sh", "-c", pager)
	cmd.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...) // the last of a name wins
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(content), os.Stdout, os.Stderr
	// Ctrl-C is the pager's, which would otherwise be left to share the terminal with the shell.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	if err := cmd.Run(); err != nil {
		return apperr.Errorf("the pager %q: %w", pager, err).WithHint("git's core.pager chooses it")
	}
	return nil
}
