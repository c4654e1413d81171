package tui

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

const diffFilterTimeout = 5 * time.Second

// applyDiffFilter colours the files' lines with the user's interactive.diffFilter. As in git, the filter is a shell
// command that reads a coloured diff, and must write one line for each line that it reads.
func applyDiffFilter(ctx context.Context, filter, dir string, files []filePatch) error {
	var input []string
	for _, file := range files {
		input = append(input, file.header...)
		for _, line := range file.lines {
			input = append(input, gitStyle(line.kind).render(line.text))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, diffFilterTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", filter)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(strings.Join(input, "\n") + "\n")
	// A filter that has the terminal may query it, and the dashboard would take the answer for keys.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("interactive.diffFilter failed: %w", err)
	}
	output := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(output) != len(input) {
		return fmt.Errorf("interactive.diffFilter wrote %s for %d", text.Count(len(output), "line"), len(input))
	}
	for _, file := range files {
		output = output[len(file.header):]
		for i := range file.lines {
			file.lines[i].filtered = keepTextAndStyles(output[i])
		}
		output = output[len(file.lines):]
	}
	return nil
}

// gitStyle is git's default colour for a kind of line.
func gitStyle(kind lineKind) style {
	return map[lineKind]style{hunkHeader: "36", removedLine: "31", addedLine: "32"}[kind]
}

// keepTextAndStyles drops every control sequence but those that set a style.
func keepTextAndStyles(line string) string {
	var b strings.Builder
	for line != "" {
		piece, width, n, _ := ansi.DecodeSequence(line, ansi.NormalState, nil)
		line = line[max(n, 1):]
		parameters, isCSI := strings.CutPrefix(piece, "\x1b[")
		switch {
		case piece == "\x1b[0m":
			b.WriteString(resetStyle) // renderStyled knows only this spelling.
		case isCSI && strings.TrimLeft(parameters, "0123456789;:") == "m":
			b.WriteString(piece)
		case width > 0:
			b.WriteString(text.Escape(piece))
		}
	}
	return b.String() + resetStyle
}
