package e2e_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// converse runs wavedeck at a terminal. A question that contains a key of answers gets that answer. Any other question
// gets an empty line.
func (w world) converse(answers map[string]string, args ...string) (code int, shown string) {
	w.T.Helper()
	cmd := w.Command(args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 30})
	w.must(err)
	defer terminal.Close()
	for buf := make([]byte, 4096); ; {
		n, err := terminal.Read(buf)
		shown += string(buf[:n])
		if err != nil {
			break
		}
		line := shown[strings.LastIndexByte(shown, '\n')+1:]
		if !strings.HasSuffix(line, "? ") && !strings.HasSuffix(line, "] ") {
			continue
		}
		answer := ""
		for word, itsAnswer := range answers {
			if strings.Contains(line, word) {
				answer = itsAnswer
			}
		}
		_, err = io.WriteString(terminal, answer+"\n")
		w.must(err)
	}
	_ = cmd.Wait() // the exit code tells what happened
	return cmd.ProcessState.ExitCode(), shown
}

func TestStrictAsksPreviewsAndConfirms(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "strict = true")
	dir := w.brief("a", "owns: file\ncheck: true", done)
	w.contains(w.JSON(exitUsage, "dispatch", dir).Error, "weight", "notify")
	w.contains(w.JSON(exitUsage, "dispatch", dir, "--weight=cheap-ok", "--notify=me").Error, "--yes")

	code, shown := w.converse(map[string]string{"Go ahead": "n"}, "dispatch", dir)
	w.contains(shown, "ritical", "interns", "push", "kills", "break", "The goal of a", "a-review", "declined")
	if _, err := os.Stat(w.Home); code != exitUsage || err == nil {
		t.Fatalf("declining gave exit %d, and made the state folder: %v", code, err == nil)
	}
	code, shown = w.converse(map[string]string{"Go ahead": "y", "interns": "yes"}, "dispatch", dir)
	if code != exitOK || !w.Worker("a").Spec.Interns || w.Worker("a-review").Spec.Subject != 1 {
		t.Fatalf("exit %d:\n%s", code, shown)
	}
}

func TestRunShowsLiveProgressAtATerminal(t *testing.T) {
	w := newWorld(t)
	dir := w.brief("a", "kind: ops\nweight: needs-human", done)
	code, shown := w.converse(map[string]string{"Go ahead": "y"}, "run", dir)
	equal(w, "exit", code, exitOK)
	w.contains(shown, "needs-human", "\x1b[2K1 needs you", "a ready (accepted)")
}
