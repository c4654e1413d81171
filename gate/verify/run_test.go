package verify_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// counter returns a command, and a function that says how often it has run.
func counter(t *testing.T) (string, func() int) {
	path := filepath.Join(t.TempDir(), "runs")
	return fmt.Sprintf("echo >>'%s'", path), func() int {
		data, _ := os.ReadFile(path)
		return len(data)
	}
}

func TestCallersShareOneRun(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	pause := x.Pause()
	tick, runs := counter(t)
	w := x.DoneTask("w", task{Check: list(tick + "; " + pause.Command)}, "n", "1")

	ctx, cancel := context.WithCancel(t.Context())
	errs := make(chan error)
	run := func(ctx context.Context) {
		v, err := verify.Run(ctx, w.Load(), verify.Options{})
		if err == nil {
			err = verify.Err("w", v)
		}
		errs <- err
	}
	go run(ctx)
	pause.Await(1)
	cancel()
	if err := <-errs; !errors.Is(err, context.Canceled) || w.Load().State() != worker.Checking {
		t.Fatalf("after cancelling: %v, %s", err, w.Load().State())
	}
	go run(t.Context())
	go run(t.Context())
	pause.Release(3)
	x.Must(errors.Join(<-errs, <-errs))
	if runs() != 1 || w.Load().State() != worker.Verified {
		t.Fatalf("%d runs, %s", runs(), w.Load().State())
	}
}

func TestVerdictsAreKeptByTreeBaseAndCheck(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	tick, runs := counter(t)
	w := x.DoneTask("w", task{Check: list(tick)}, "n", "1")
	var o verify.Options
	for i, step := range []struct {
		do   func()
		runs int
	}{
		{func() {}, 1},
		{func() {}, 1},
		{func() { w.Tree.Commit("The same tree") }, 1},
		{func() { w.Tree.Write("n", "2") }, 2},
		{func() { w.Tree.Write("n", "1") }, 2},
		{func() { x.User.Commit("Newer", "other", "") }, 3},
		{func() { o.Check = list(tick + " ") }, 4},
		{func() { o = verify.Options{Again: true} }, 5},
	} {
		step.do()
		v, err := verify.Run(t.Context(), w.Load(), o)
		x.Must(err)
		if expect(t, v, "pass"); runs() != step.runs {
			t.Fatalf("step %d: %d runs, want %d", i, runs(), step.runs)
		}
	}
}

func TestASlowGateDoesNotCheckTheNextRound(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	tick, runs := counter(t)
	w := x.DoneTask("w", task{Check: list(tick + "; false")}, "n", "1")
	seen, first := w.Load(), w.Verify()
	w.NextRound()
	w.Tree.Write("n", "half of a rework")
	v, err := verify.Run(t.Context(), seen, verify.Options{})
	if err != nil || v.Key != first.Key || runs() != 1 || w.Load().Current().Verdict != nil {
		t.Fatalf("%+v, %v, %d runs", v, err, runs())
	}
}

func TestAKilledVerifierIsAnErrorAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	pause := x.Pause()
	w := x.DoneTask("w", task{Check: list("test ! -e litter && touch litter && { " + pause.Command + "; }")}, "n", "1")
	ended := verifyInBackground(t, w)
	pause.Await(1)
	// The test finds the verifier by this worker's folder. A check's $PPID could be a process that it did not start.
	running, err := verify.Verifier(w.WorkerDir).Find()
	x.Must(err)
	x.Must(syscall.Kill(running[0].PID, syscall.SIGKILL))
	if got := <-ended; got.err == nil || w.Load().State() != worker.Done {
		t.Fatalf("%v, %s", got.err, w.Load().State())
	}
	ended = verifyInBackground(t, w)
	pause.Await(1)
	pause.Release(1)
	got := <-ended
	x.Must(got.err)
	expect(t, got.verdict, "pass")
}

type outcome struct {
	verdict *worker.Verdict
	err     error
}

func verifyInBackground(t *testing.T, w *member) <-chan outcome {
	ended := make(chan outcome, 1)
	go func() {
		v, err := verify.Run(t.Context(), w.Load(), verify.Options{})
		ended <- outcome{v, err}
	}()
	return ended
}

func TestTheVerifierIsNoDescendantOfItsCaller(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	pause := x.Pause()
	w := x.DoneTask("w", task{Check: list(pause.Command)}, "n", "1")
	ended := verifyInBackground(t, w)
	pause.Await(1)
	running, err := verify.Verifier(w.WorkerDir).Find()
	x.Must(err)
	self, err := proc.Identify(os.Getpid())
	x.Must(err)
	descendants, err := proc.Tree{Root: self}.Find()
	x.Must(err)
	if slices.Contains(descendants, running[0]) {
		t.Error("ending the caller's process tree would end the verifier")
	}
	pause.Release(1)
	x.Must((<-ended).err)
}

func TestStopEndsTheCheckAndNeverPassesIt(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	pause := x.Pause()
	w := x.DoneTask("w", task{Check: list("trap 'exit 0' TERM; " + pause.Command)}, "n", "1")
	ended := verifyInBackground(t, w)
	pause.Await(1)
	running, err := verify.Verifier(w.WorkerDir).Find()
	x.Must(err)
	x.Must(verify.Stop(w.WorkerDir))
	if len(running) < 2 || slices.ContainsFunc(running, proc.Process.Alive) {
		t.Errorf("one of %v is alive", running)
	}
	got := <-ended
	x.Must(got.err)
	expect(t, got.verdict, "inconclusive check: was stopped")
}

func TestACheckThatIsNotUTF8IsRefused(t *testing.T) {
	t.Parallel()
	w := verifytest.New(t).DoneTask("w", task{}, "n", "1")
	_, err := verify.Run(t.Context(), w.Load(), verify.Options{Check: list("echo caf\xe9")})
	if err == nil || !strings.Contains(err.Error(), "not UTF-8") {
		t.Fatal(err)
	}
}

func TestChecksLeaveNoProcess(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	fifo := filepath.Join(t.TempDir(), "held")
	x.Must(syscall.Mkfifo(fifo, 0o600))
	for i, then := range list("true", "wait") {
		w := x.DoneTask(fmt.Sprint("w", i), task{Check: list(fmt.Sprintf("exec 5>'%s'; sleep 600 & %s", fifo, then)), CheckTimeout: time.Second}, "n", "1")
		held, err := os.OpenFile(fifo, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		x.Must(err)
		w.Verify()
		_ = held.SetReadDeadline(time.Now().Add(time.Minute))
		_, err = io.ReadAll(held) // ends when the last writer has
		x.Must(errors.Join(err, held.Close()))
	}
}

func TestOutputIsCappedAndInert(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.DoneTask("w", task{Check: list(`yes filler | head -c 9000000; printf '\033[31mthe end\033[0m\a\n'; false`)}, "n", "1")
	v := w.Verify()
	log, err := os.ReadFile(w.CheckLog())
	x.Must(err)
	if len(log) > 4<<20 || !strings.Contains(string(log), "the end") || len(v.Output) > 8<<10 || !strings.HasSuffix(v.Output, `the end\a`) {
		t.Fatalf("log of %d bytes; output of %d, ending %q", len(log), len(v.Output), v.Output[len(v.Output)-30:])
	}
}

func TestLooking(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, "shared", "1\n2\n")
	a := x.DoneTask("a", task{Check: list("true")}, "shared", "1\nA\nA\n", "own", "x\n")
	b := x.DoneTask("b", task{})
	b.Tree.Commit("Committed", "shared", "B\n2\n")
	x.User.Commit("Newer", "other", "x\n")
	b.Tree.Git("merge", "-q", "main")

	work := map[int]changes.Changes{}
	for _, w := range []*member{a, b} {
		var err error
		work[w.Number], err = changes.Diff(t.Context(), w.Load())
		x.Must(err)
	}
	if got := work[a.Number]; got.Added != 3 || got.Removed != 1 || !strings.Contains(got.Files[1].Patch, "-2\n+A\n") || len(work[b.Number].Files) != 1 {
		t.Fatalf("%+v", work)
	}
	both := []*ledger.Worker{a.Load(), b.Load()}
	if got := fmt.Sprint(changes.Overlaps(both, work)); got != "map[1:[{b [shared]}] 2:[{a [shared]}]]" {
		t.Fatal(got)
	}
	both[1].Spec.After = []int{a.Number}
	if got := changes.Overlaps(both, work); len(got) != 0 {
		t.Fatalf("a dependant overlaps: %v", got)
	}

	v := a.Verify()
	for _, want := range []bool{false, true} {
		if stale, err := changes.Stale(t.Context(), a.Load(), v); err != nil || stale != want {
			t.Fatalf("stale = %v, %v", stale, err)
		}
		a.Tree.Write("own", "y\n")
	}
}
