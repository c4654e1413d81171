// Package verifytest makes workers that have real worktrees and reports but no
// agent, for the tests of verifying and landing.
package verifytest

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

var home string

// Main runs the tests, or plays the detached verifier: os.Exit(verifytest.Main(m)).
func Main(m *testing.M) int { return MainWith(m, nil) }

// MainWith is Main for tests in which the verifier runs the commit-msg hook.
func MainWith(m *testing.M, draft verify.Drafter) int {
	if len(os.Args) > 1 && os.Args[1] == ledger.VerifyVerb {
		if err := verify.Serve(context.Background(), os.Args[2:], draft); err != nil {
			panic(err)
		}
		return 0
	}
	// The race detector would make each verifier linger for a second.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	dir, err := os.MkdirTemp("", "verifytest")
	if err == nil {
		home, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	return gittest.Main(m)
}

// A World is a user's checkout and its ledger.
type World struct {
	User   *gittest.Repo
	Repo   *worktree.Repo
	Ledger *ledger.Ledger
	t      testing.TB
	filed  int
}

// New makes a repository as gittest.New does, and its ledger.
func New(t testing.TB, files ...string) *World {
	t.Helper()
	x := &World{t: t, User: gittest.New(t, files...)}
	var err error
	x.Repo, err = worktree.Open(t.Context(), x.User.Dir)
	x.Must(err)
	x.Ledger, err = ledger.Open(home, x.Repo.Common, x.Repo.Main)
	x.Must(err)
	x.Must(x.Ledger.Init())
	x.ApproveSettings()
	return x
}

// Must fails the test on an error.
func (x *World) Must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatal(err)
	}
}

// A Worker is a record and its worktree.
type Worker struct {
	ledger.WorkerDir
	Tree *gittest.Repo
	x    *World
}

// File adds a waiting worker. Its base is main and its kind impl, unless spec says otherwise.
func (x *World) File(name string, spec worker.Spec) *Worker {
	x.t.Helper()
	if spec.Base == "" {
		spec.BaseBranch = cmp.Or(spec.BaseBranch, "main")
		spec.Base = spec.BaseBranch
	}
	spec.Title, spec.Kind, spec.Output = "Do "+name, cmp.Or(spec.Kind, "impl"), 1<<16
	x.filed++
	ref, err := x.Ledger.CreateWorker(x.filed, name, "", spec, "brief")
	x.Must(err)
	return &Worker{WorkerDir: ref, Tree: gittest.At(x.t, ref.Worktree()), x: x}
}

// Done adds a worker that has written the given files, committed nothing, reported done and exited.
func (x *World) Done(name string, spec worker.Spec, files ...string) *Worker {
	x.t.Helper()
	w := x.File(name, spec)
	fork, err := changes.Fork(context.Background(), w.Load())
	x.Must(err)
	x.Must(x.Repo.Create(context.Background(), w.Worktree(), "wave/"+name, fork))
	x.Must(x.Repo.CopyIncluded(context.Background(), w.Worktree()))
	w.Edit(func(e ledger.Edit) {
		e.Fork, e.Branch, e.Launch = fork, "wave/"+name, &worker.Launch{Activity: worker.Idle}
		x.Must(e.BeginTyping())
		x.Must(e.OpenRound())
	})
	w.Tree.Write(files...)
	w.Report(worker.StatusDone, "")
	return w
}

// DoneTask is Done for a worker on main that is after no other.
func (x *World) DoneTask(name string, task worker.TaskKeys, files ...string) *Worker {
	x.t.Helper()
	return x.Done(name, worker.Spec{TaskKeys: task}, files...)
}

// Edit changes the worker's record.
func (w *Worker) Edit(edit func(ledger.Edit)) {
	w.x.t.Helper()
	_, err := w.Update(context.Background(), func(e ledger.Edit) error { edit(e); return nil })
	w.x.Must(err)
}

// NextRound opens a round that has no report yet.
func (w *Worker) NextRound() {
	w.x.t.Helper()
	w.Edit(func(e ledger.Edit) {
		_, err := e.Enqueue(worker.MessageSend, "more", worker.Effects{})
		w.x.Must(err)
		w.x.Must(e.BeginTyping())
		w.x.Must(e.OpenRound())
	})
}

// Report writes a report, with findings as its file if there are any.
func (w *Worker) Report(status worker.Status, findings string) {
	w.x.t.Helper()
	name, drop := fmt.Sprint(time.Now().UnixNano()), gittest.At(w.x.t, w.ReportsDir())
	slots := worker.ReportFields{Status: status, Note: "all tests pass"}
	if findings != "" {
		slots.File = name + ".md"
		drop.Write(slots.File, findings)
	}
	data, err := json.Marshal(slots)
	w.x.Must(err)
	drop.Write(name+".json", string(data))
}

// Verify returns the worker's verdict.
func (w *Worker) Verify() *worker.Verdict {
	w.x.t.Helper()
	v, err := verify.Run(w.x.t.Context(), w.Load(), verify.Options{})
	w.x.Must(err)
	return v
}

// A Pause holds up each run of a check until the test lets it go.
type Pause struct {
	// Command is the shell command that waits.
	Command       string
	arrive, leave *os.File
	x             *World
}

// Pause returns a new Pause.
func (x *World) Pause() *Pause {
	dir := x.t.TempDir()
	open := func(name string) *os.File {
		x.Must(syscall.Mkfifo(filepath.Join(dir, name), 0o600))
		f, err := os.OpenFile(filepath.Join(dir, name), os.O_RDWR, 0)
		x.Must(err)
		x.t.Cleanup(func() { f.Close() })
		return f
	}
	p := &Pause{x: x, arrive: open("arrive"), leave: open("leave")}
	p.Command = fmt.Sprintf("echo >'%s'; read line <'%s'", p.arrive.Name(), p.leave.Name())
	return p
}

// Await returns when n checks are waiting.
func (p *Pause) Await(n int) {
	p.x.t.Helper()
	_ = p.arrive.SetReadDeadline(time.Now().Add(time.Minute))
	_, err := bufio.NewReader(p.arrive).Discard(n)
	p.x.Must(err)
}

// Release lets n checks go on, now or when they come.
func (p *Pause) Release(n int) {
	for range n {
		_, err := p.leave.WriteString("\n")
		p.x.Must(err)
	}
}
