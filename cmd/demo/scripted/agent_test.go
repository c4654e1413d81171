package scripted

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/wavedeck/wavedeck/panes/chat"
	"github.com/wavedeck/wavedeck/panes/screen"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "_agent" {
		os.Exit(Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// running is the agent on a real pty, with its log and transcript in dir.
type running struct {
	*testing.T
	dir    string
	cmd    *exec.Cmd
	pty    *os.File
	output chan []byte
	screen *screen.Screen
}

func start(t *testing.T, dir string, args ...string) *running {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r := &running{T: t, dir: dir, output: make(chan []byte, 4096), screen: screen.New(60, 16)}
	r.cmd = exec.Command(self, append([]string{"_agent", "--log", "log", "--transcript", "transcript"}, args...)...)
	r.cmd.Dir, r.cmd.Env = dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	if r.pty, err = pty.StartWithSize(r.cmd, &pty.Winsize{Cols: 60, Rows: 16}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.kill)
	go func() {
		defer close(r.output)
		for {
			b := make([]byte, 4096)
			n, err := r.pty.Read(b)
			if err != nil {
				return
			}
			r.output <- b[:n]
		}
	}()
	return r
}

func (r *running) kill() {
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
	r.pty.Close()
}

// await waits for a state together with words on the screen.
func (r *running) await(state screen.State, words string) {
	r.Helper()
	timeout := time.After(20 * time.Second)
	for r.screen.Signals().Status.State != state || r.screen.Signals().Syncing || !strings.Contains(r.screen.Text(), words) {
		select {
		case b, open := <-r.output:
			if open {
				_, _ = r.screen.Write(b)
				continue
			}
		case <-timeout:
		}
		r.Fatalf("want %q with %q, have %+v\n%s", state, words, r.screen.Signals().Status, r.screen.Text())
	}
}

func (r *running) keys(s string)   { _, _ = r.pty.WriteString(s) }
func (r *running) submit(s string) { r.keys(chat.PasteStart + s + chat.PasteEnd + "\r") }

func (r *running) logged(event string, want ...string) {
	r.Helper()
	b, _ := os.ReadFile(filepath.Join(r.dir, "log"))
	var got []string
	for line := range strings.Lines(string(b)) {
		var e struct{ Event, Text string }
		if json.Unmarshal([]byte(line), &e) == nil && e.Event == event {
			got = append(got, e.Text)
		}
	}
	if !slices.Equal(got, want) {
		r.Errorf("logged %s %.200q, want %.200q", event, got, want)
	}
}

func TestDirectives(t *testing.T) {
	r := start(t, t.TempDir())
	r.await(screen.Idle, "scripted agent")
	r.submit("Do it.\nRUN: echo $((6*7))\nSLEEP: 0.01\nASK: push?\nSAY: pushed")
	r.await(screen.Blocked, "Permission needed")
	if s := r.screen.Signals().Status; s.Msg != "push?" || !strings.Contains(r.screen.Text(), "⎿ 42") {
		t.Errorf("status %+v\n%s", s, r.screen.Text())
	}
	r.keys("y")
	r.await(screen.Done, "● pushed")
	r.submit("ASK: again?\nSAY: never")
	r.await(screen.Blocked, "again?")
	r.keys(chat.Esc)
	r.await(screen.Done, "Permission denied")
	r.logged("dialog-input", "y", chat.Esc)
	r.submit("RUN: sleep 100")
	r.await(screen.Working, "Working")
	r.keys(chat.Esc)
	r.await(screen.Idle, "Interrupted")
	r.submit("FAIL: overloaded")
	r.await(screen.Error, "✗ overloaded")
	r.submit("EXIT: 7")
	if _ = r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("ended with %v", r.cmd.ProcessState)
	}
}

func TestKeptLinesSurviveAResume(t *testing.T) {
	r := start(t, t.TempDir())
	r.await(screen.Idle, "")
	r.submit("SAY: one\nNEXT: SAY: two\nNEXT: NEXT: SAY: three")
	r.await(screen.Done, "● one")
	r.submit("go on")
	r.await(screen.Done, "● two")
	r.kill()
	r = start(t, r.dir, "--resume", "--pass-over", "reminder")
	r.await(screen.Idle, "● two")
	r.submit("a reminder")
	r.await(screen.Done, "nothing for that")
	r.submit("go on")
	r.await(screen.Done, "● three")
}

func TestEditingAndResizing(t *testing.T) {
	r := start(t, t.TempDir())
	r.await(screen.Idle, "")
	r.keys("junk\x15SAY: 世界x\x7f wrong\x17b\x1b[Da\r")
	r.await(screen.Done, "● 世界 ab")
	r.screen.Resize(30, 12)
	if err := pty.Setsize(r.pty, &pty.Winsize{Cols: 30, Rows: 12}); err != nil {
		t.Fatal(err)
	}
	r.await(screen.Done, "╭"+strings.Repeat("─", 28)+"╮")
}

func TestMisbehaviour(t *testing.T) {
	r := start(t, t.TempDir(), "--unknown", "--dialog", "Trust it?", "--drop-enter")
	r.await("", "any key")
	r.keys(" ")
	r.await(screen.Blocked, "Trust it?")
	r.submit("blind")
	r.await(screen.Idle, "")
	r.logged("dialog-input", " ", chat.PasteStart+"blind"+chat.PasteEnd, "\r")
	long := strings.Repeat("!世界 \"q\"\n", 10000) + "SAY: whole"
	r.submit(long)
	r.keys("!\r")
	r.await(screen.Done, "● whole!")
	r.logged("message", long+"!")

	r = start(t, t.TempDir(), "--ignore", "1")
	r.await("", "Starting")
	r.keys("x")
	r.await(screen.Idle, "Type a message")
	r.logged("ignored", "x")

	r = start(t, t.TempDir(), "--ignore", "100", "--idle")
	r.await(screen.Idle, "Type a message")

	r = start(t, t.TempDir(), "--unread", "0.3")
	r.await(screen.Idle, "")
	r.submit("SAY: late")
	r.await(screen.Done, "● late")

	r = start(t, t.TempDir(), "--exit", "no licence")
	r.await("", "no licence")
	if _ = r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("ended with %v", r.cmd.ProcessState)
	}
}
