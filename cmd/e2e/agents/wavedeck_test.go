//go:build agents

package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/wavedeck/wavedeck/internal/testkit/model"
)

// patience only ends a test that hangs. On a loaded machine, opencode takes over 90 s for one scripted turn.
const patience = "5m"

// answer is the part of wavedeck's JSON that these tests read.
type answer struct {
	Error, Outcome, Text string
	Report               struct{ Status, Note, File string }
	Worker               workerDoc
	Workers              []workerDoc
	Messages             []struct{ Kind, Worker string }
}

type workerDoc struct {
	Name, State, Delivery, Branch, Worktree string
	Live                                    bool
	PID                                     int
	Usage                                   *struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command("wavedeck", args...)
	cmd.Dir, cmd.Env = u.repo, u.env
	return cmd
}

// wavedeck runs a command that must end with the given exit code.
func (u *user) wavedeck(code int, args ...string) (a answer) {
	u.Helper()
	var stderr bytes.Buffer
	cmd := u.command(append([]string{"--json"}, args...)...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &a); err != nil || cmd.ProcessState.ExitCode() != code {
		u.Fatalf("wavedeck %.300q: %v, want exit %d (%v)\n%s%s", args, cmd.ProcessState, code, err, out, &stderr)
	}
	return a
}

// dispatch starts the worker "w", whose brief must be seen to start a turn.
func (u *user) dispatch(agent, brief string, flags ...string) {
	u.Helper()
	a := u.wavedeck(0, append([]string{"dispatch", u.write("w.md", brief), "--agent", agent, "--wait", patience},
		flags...)...)
	if a.Workers[0].Delivery != "started" {
		u.Fatalf("delivery is %q", a.Workers[0].Delivery)
	}
}

// gate waits for "w". Any dialog on the way ends it as stalled.
func (u *user) gate(outcome string) answer {
	u.Helper()
	code := map[string]int{"blocked": 3, "stalled": 3, "worker_gone": 4, "silent": 4}[outcome]
	a := u.wavedeck(code, "gate", "w", "--timeout", patience, "--stall", "2s")
	if a.Outcome != outcome {
		u.Fatalf("the gate gave %s, want %s: %s", a.Outcome, outcome, a.Error)
	}
	return a
}

// eventually waits for what an agent does in its own time, and tells nobody of.
func (u *user) eventually(what string, ok func() bool) {
	u.Helper()
	for end := time.Now().Add(time.Minute); !ok(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (u *user) awaitText(words string, read ...string) {
	u.Helper()
	u.eventually(words, func() bool {
		out, _ := u.command(append([]string{"read", "w"}, read...)...).Output()
		return strings.Contains(string(out), words)
	})
}

func (u *user) kill() {
	u.Helper()
	pid := u.wavedeck(0, "show", "w").Worker.PID
	if pid <= 1 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		u.Fatalf("cannot kill the agent, pid %d", pid)
	}
	u.eventually("the agent's end", func() bool { return !u.wavedeck(0, "show", "w").Worker.Live })
}

// press attaches to "w" as a person would, and presses each key once the words before it are on the screen.
func (u *user) press(wordsAndKeys ...string) {
	u.Helper()
	terminal := u.attachTerminal()
	for i := 0; i < len(wordsAndKeys); i += 2 {
		u.awaitText(wordsAndKeys[i])
		u.typeKeys(terminal, wordsAndKeys[i+1])
	}
}

// runSlashCommand attaches to "w", runs a command of the agent's own, and leaves once the words are off the screen.
func (u *user) runSlashCommand(command, clearedWords string) {
	u.Helper()
	terminal := u.attachTerminal()
	defer terminal.Close()
	u.typeKeys(terminal, command)
	u.awaitText(command)
	time.Sleep(time.Second) // an agent takes an Enter that follows other keys closely as part of a paste
	u.typeKeys(terminal, "\r")
	u.eventually("an empty screen", func() bool {
		out, _ := u.command("read", "w").Output()
		return !strings.Contains(string(out), clearedWords)
	})
}

func (u *user) typeKeys(terminal *os.File, keys string) {
	u.Helper()
	if _, err := terminal.WriteString(keys); err != nil {
		u.Fatal(err)
	}
}

// attachTerminal runs "wavedeck attach w" until the test ends or the terminal is closed.
func (u *user) attachTerminal() *os.File {
	u.Helper()
	cmd := u.command("attach", "w")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	if err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() { terminal.Close(); _ = cmd.Process.Kill(); _ = cmd.Wait() })
	if _, err := terminal.Read(make([]byte, 1)); err != nil {
		u.Fatal(err)
	}
	go io.Copy(io.Discard, terminal) //nolint:errcheck // it ends when the terminal closes
	return terminal
}

func (u *user) lastRequest() model.Request {
	u.Helper()
	requests := u.model.Requests()
	if len(requests) == 0 {
		u.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

// sent checks how often the conversation, as last sent to the model, holds a text.
func (u *user) sent(times int, text string) {
	u.Helper()
	messages := u.lastRequest().Messages
	if n := strings.Count(strings.Join(messages, "\n"), text); n != times {
		u.Errorf("the model was sent %.60q %d times, want %d: %.400q", text, n, times, messages)
	}
}

func (u *user) stopAll() {
	for _, w := range u.wavedeck(0, "ls").Workers {
		if u.Failed() {
			for _, verb := range []string{"show", "read"} {
				out, _ := u.command(verb, w.Name).CombinedOutput()
				u.Logf("%s %s:\n%s", verb, w.Name, out)
			}
		}
		if w.Live {
			u.wavedeck(0, "stop", "--force", w.Name)
		}
	}
}
