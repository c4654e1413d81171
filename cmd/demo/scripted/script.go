package scripted

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/panes/chat"
)

type step struct{ verb, arg string }

func parseStep(line string) (step, bool) {
	verb, arg, ok := strings.Cut(strings.TrimSpace(line), ":")
	switch verb {
	case "RUN", "SAY", "SLEEP", "THINK", "ASK", "FAIL", "EXIT", "NEXT", "TOKENS":
		return step{verb, strings.TrimSpace(arg)}, ok
	}
	return step{}, false
}

// script holds the lines that were kept for later turns.
type script struct {
	passOver, otherwise string
	kept                string
}

// take returns the steps that a message calls for.
func (s *script) take(message string) []step {
	now, later := split(message)
	switch {
	case later != "":
		s.kept = later
	case len(now) == 0 && (s.passOver == "" || !strings.Contains(message, s.passOver)):
		now, s.kept = split(s.kept)
	}
	if len(now) == 0 {
		now, _ = split(s.otherwise)
	}
	return now
}

func split(text string) (now []step, later string) {
	for line := range strings.Lines(text) {
		switch s, ok := parseStep(line); {
		case ok && s.verb == "NEXT":
			later += s.arg + "\n"
		case ok:
			now = append(now, s)
		}
	}
	return now, later
}

func readTranscript(path string) ([]chat.Entry, error) {
	b, err := os.ReadFile(path)
	var entries []chat.Entry
	for line := range bytes.Lines(b) {
		if e := (chat.Entry{}); json.Unmarshal(line, &e) == nil && e.Role != "" {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// appendLine adds one line of JSON to the file, if one is named.
func appendLine(path string, v any) error {
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(v), f.Close())
}

// shell runs a command as real agents do, in a session of its own, and
// returns the start of its output.
func shell(ctx context.Context, command string) string {
	var out head
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Stdout, cmd.Stderr = &out, &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 200 * time.Millisecond // a background child may hold the pipe open
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return string(out) + err.Error()
	}
	return string(out)
}

// head keeps the first 64 KiB written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 64<<10-len(*h))]...)
	return len(p), nil
}
