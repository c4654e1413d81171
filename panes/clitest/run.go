package clitest

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A Result is how a command ended. Code is -1 if a signal ended it.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// A Running command has started.
type Running struct {
	Cmd            *exec.Cmd
	world          *World
	stdout, stderr bytes.Buffer
}

// Command returns wavedeck with the arguments, ready to start, in a pty for example.
func (w *World) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience)
	w.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, w.Bin, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, w.Env, 10*time.Second
	return cmd
}

// Start starts wavedeck.
func (w *World) Start(args ...string) *Running {
	w.T.Helper()
	r := &Running{Cmd: w.Command(args...), world: w}
	r.Cmd.Stdin, r.Cmd.Stdout, r.Cmd.Stderr = strings.NewReader(w.Stdin), &r.stdout, &r.stderr
	if err := r.Cmd.Start(); err != nil {
		w.T.Fatal(err)
	}
	return r
}

// Wait waits for the command to end.
func (r *Running) Wait() Result {
	_ = r.Cmd.Wait() // the exit code tells what happened
	return Result{r.Cmd.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String()}
}

// Expect waits for the command to end, and fails the test on any other exit code.
func (r *Running) Expect(code int) Result {
	r.world.T.Helper()
	result := r.Wait()
	if result.Code != code {
		r.world.T.Fatalf("wavedeck %.300q: exit %d, want %d\n%.4000s\n%.4000s",
			r.Cmd.Args[1:], result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}

// Doc is Expect for a command that was given --json, and checks the fields that every document has.
func (r *Running) Doc(code int) Doc {
	r.world.T.Helper()
	result := r.Expect(code)
	doc := Doc{ExitCode: -1, Stderr: result.Stderr}
	if err := json.Unmarshal([]byte(result.Stdout), &doc); err != nil {
		r.world.T.Fatalf("wavedeck %.300q: stdout is not one document: %v\n%s", r.Cmd.Args[1:], err, result.Stdout)
	}
	if doc.ExitCode != code || (doc.Error != "") != (code != 0) {
		r.world.T.Fatalf("wavedeck %.300q exited %d, and its document says %d, %q",
			r.Cmd.Args[1:], code, doc.ExitCode, doc.Error)
	}
	return doc
}

// Run runs wavedeck to its end.
func (w *World) Run(args ...string) Result { return w.Start(args...).Wait() }

// Expect runs wavedeck, and fails the test on any other exit code.
func (w *World) Expect(code int, args ...string) Result {
	w.T.Helper()
	return w.Start(args...).Expect(code)
}

// JSON runs wavedeck with --json, and fails the test on any other exit code.
func (w *World) JSON(code int, args ...string) Doc {
	w.T.Helper()
	return w.Start(slices.Insert(slices.Clone(args), 0, "--json")...).Doc(code)
}

// A Doc is any command's JSON. It does not use the product's types, so that renaming a field fails a test.
type Doc struct {
	ExitCode int    `json:"exit_code"`
	Error    string `json:"error"`
	Workers  []Worker
	Worker   Worker
	Outcome  string
	Target   Worker
	Waiting  []Worker
	Report   *Report
	Verdict  *Verdict
	Text     string
	Removed  []string
	Kept     []struct{ Name, Reason string }
	Messages []struct {
		ID, Kind, Worker, Subject string
		Report                    *Report
	}
	Stderr string `json:"-"`
}

// A Worker is a worker in a Doc.
type Worker struct {
	Name, State, Agent, Weight, Branch, Worktree, Base, Delivery, Brief, Machine, Detail string

	Number, Round, PID int
	HostPID            int `json:"host_pid"`
	Live, Sandbox      bool
	RefusedHosts       []string `json:"refused_hosts"`
	Report             *Report
	Verdict            *Verdict
	Changes            *struct {
		Added, Removed int
		Overlaps       []struct{ With string }
	}
	Usage *struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

// A Report is a report in a Doc.
type Report struct {
	Status, Note, File string
	PR                 int
}

// A Verdict is a verdict in a Doc.
type Verdict struct {
	Result, Commit string
	Stale          bool
	Steps          []struct{ Name, Result, Detail string }
}
