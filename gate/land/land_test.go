package land

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

func TestMain(m *testing.M) { os.Exit(verifytest.MainWith(m, DraftMessage)) }

type (
	world  = verifytest.World
	member = verifytest.Worker
)

func checked(command string) worker.Spec {
	return worker.Spec{TaskKeys: worker.TaskKeys{Check: []string{command}}}
}

func after(w *member) worker.Spec {
	spec := checked("true")
	spec.After = []int{w.Number}
	return spec
}

// Pruned prunes, or says what that would remove. It is set from outside, because package prune imports this one.
var Pruned func(x *world, apply bool) (names string)

// Land is All for one worker.
func Land(ctx context.Context, dir ledger.WorkerDir, o Options) (*ledger.Worker, error) {
	workers, err := All(ctx, []*ledger.Worker{dir.Load()}, o)
	return workers[0], err
}

func land(t *testing.T, w *member) error {
	_, err := Land(t.Context(), w.WorkerDir, Options{})
	return err
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func refused(t *testing.T, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(apperr.Text(err), why) || errors.Is(err, verify.ErrRejected) || errors.Is(err, verify.ErrInconclusive) {
		t.Fatalf("want a refusal with %q, got: %v", why, err)
	}
}

func log(x *world, branch string) string {
	return strings.ReplaceAll(x.User.Git("log", "--reverse", "--format=%s", branch, "--"), "\n", ", ")
}

func TestUncommittedWorkLandsOnceAsChecked(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, "old", "1")
	w := x.Done("w", checked("test -e new && touch litter"), "new", "1")
	w.Tree.Remove("old")
	x.User.Write("README.md", "the user's draft")
	status := w.Tree.Git("status", "--short")
	for range 2 {
		x.Must(land(t, w))
		equal(t, log(x, "main"), "Start, Do w")
		equal(t, w.Verify().Result, worker.Pass)
	}
	equal(t, x.User.Git("log", "-1", "--format=%an %T"), "Test "+w.Load().Verdict().Merged)
	equal(t, x.User.Git("status", "--short"), "M README.md")
	equal(t, x.User.Has("new") && !x.User.Has("old") && !x.User.Has("litter"), true)
	equal(t, w.Tree.Git("status", "--short"), status)
	equal(t, w.Load().State(), worker.Landed)
}

func TestTwoLandingsAtOnce(t *testing.T) {
	t.Parallel()
	for check, landings := range map[string]int{"true": 2, "! test -e a || ! test -e b": 1} {
		x := verifytest.New(t)
		pause := x.Pause()
		workers := []*member{x.Done("a", checked(pause.Command+";"+check), "a", ""), x.Done("b", checked(pause.Command+";"+check), "b", "")}
		errs := make(chan error)
		for _, w := range workers {
			go func() { errs <- land(t, w) }()
		}
		pause.Await(2)
		pause.Release(4) // the loser is checked again, and if that fails, so is the base
		err := errors.Join(<-errs, <-errs)
		equal(t, strings.Count(log(x, "main"), "Do"), landings)
		equal(t, x.User.Git("status", "--short"), "")
		if landings == 2 {
			x.Must(err)
			continue
		}
		equal(t, errors.Is(err, verify.ErrRejected), true)
		equal(t, workers[0].Load().State() == worker.Rejected || workers[1].Load().State() == worker.Rejected, true)
	}
}

func TestChangesDuringTheCheck(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		do        func(*world, *member)
		log, head string
		content   string
	}{
		"the user commits":  {func(x *world, _ *member) { x.User.Commit("Mine", "mine", "") }, "Start, Mine, Do w", "Start, Mine, Do w", "1"},
		"the user switches": {func(x *world, _ *member) { x.User.Git("switch", "-qc", "other") }, "Start, Do w", "Start", "1"},
		"the worker edits":  {func(_ *world, w *member) { w.Tree.Write("n", "2") }, "Start, Do w", "Start, Do w", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t)
			pause := x.Pause()
			w := x.Done("w", checked(pause.Command), "n", "1")
			done := make(chan error)
			go func() { done <- land(t, w) }()
			pause.Await(1)
			c.do(x, w)
			pause.Release(2)
			x.Must(<-done)
			equal(t, log(x, "main"), c.log)
			equal(t, log(x, "HEAD"), c.head)
			equal(t, x.User.Git("show", "main:n"), c.content)
			equal(t, x.User.Git("rev-parse", "main^{tree}"), w.Load().Verdict().Merged)
			equal(t, x.User.Git("status", "--short"), "")
		})
	}
}

func TestARefusedLandingCanBeRepeated(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "n", "the worker's")
	x.User.Write("n", "the user's")
	refused(t, land(t, w), `would overwrite`)
	equal(t, x.User.Read("n"), "the user's")
	equal(t, w.Load().Landing == nil && w.Load().State() == worker.Accepted, true)
	x.User.Remove("n")
	x.Must(land(t, w))
}

func TestSecondRound(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "kept", "1\n", "dropped", "1\n", "theirs", "1\n")
	x.Must(land(t, w))
	x.User.Commit("Mine", "theirs", "2\n")
	w.NextRound()
	w.Report(worker.StatusDone, "")
	equal(t, errors.Is(land(t, w), verify.ErrRejected), true)
	w.Tree.Write("kept", "2\n")
	w.Tree.Remove("dropped")
	x.Must(land(t, w))
	equal(t, x.User.Git("show", "--format=", "--name-status"), "D\tdropped\nM\tkept")
	equal(t, x.User.Read("theirs"), "2\n")
}

func TestDependants(t *testing.T) {
	t.Parallel()
	for _, byHand := range []bool{false, true} {
		x := verifytest.New(t)
		accepted := func(w *member) {
			w.Verify()
			_, err := Accept(t.Context(), w.WorkerDir, Options{})
			x.Must(err)
		}
		a := x.Done("a", checked("true"), "edited", "a\n", "deleted", "a\n")
		spec := worker.Spec{After: []int{a.Number}, TaskKeys: worker.TaskKeys{Check: []string{"test -e edited"}}}
		_, err := changes.Fork(t.Context(), x.File("early", spec).Load())
		refused(t, err, "not accepted")
		accepted(a)
		b := x.Done("b", spec, "edited", "b\n")
		b.Tree.Remove("deleted")
		x.User.Commit("Mine", "mine", "")
		accepted(b)
		c := x.Done("c", worker.Spec{
			After:    []int{b.Number},
			TaskKeys: worker.TaskKeys{Check: []string{"grep c edited"}, Owns: []string{"edited"}},
		})
		equal(t, c.Tree.Read("edited"), "b\n")
		c.Tree.Commit("Committed", "edited", "c\n")
		refused(t, land(t, c), "wavedeck land a b c")

		workers := []*ledger.Worker{c.Load(), a.Load(), b.Load()}
		if byHand {
			x.User.Commit("Do a", "edited", "a\n", "deleted", "a\n")
			workers = []*ledger.Worker{c.Load(), b.Load()}
		}
		_, err = All(t.Context(), workers, Options{})
		x.Must(err)
		equal(t, log(x, "main"), "Start, Mine, Do a, Do b, Committed")
		equal(t, x.User.Read("edited"), "c\n")
		equal(t, x.User.Has("deleted"), false)
	}
}

func TestAControllersWorkersLandOnItsBranch(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	boss := x.Done("boss", checked("test -e part"), "plan", "uncommitted")
	part := x.Done("part", worker.Spec{BaseBranch: "wave/boss", TaskKeys: worker.TaskKeys{Check: []string{"true"}}}, "part", "1")
	_, err := Land(t.Context(), part.WorkerDir, Options{Caller: &boss.WorkerDir})
	x.Must(err)
	equal(t, part.Load().Current().Accepted.By, "boss")
	x.Must(land(t, boss))
	equal(t, x.User.Git("show", "--format=", "--name-only"), "part\nplan")
	equal(t, Pruned(x, true), "boss part")
}

// A kill leaves the intent on record, with the base moved or not.
func TestLandAfterAKill(t *testing.T) {
	t.Parallel()
	for _, moved := range []bool{true, false} {
		x := verifytest.New(t)
		w := x.Done("w", checked("true"), "n", "1")
		x.Must(land(t, w))
		w.Edit(func(e ledger.Edit) { e.Landing, e.Current().Landed = e.Current().Landed, nil })
		want := "Start, Do w, Mine"
		if !moved {
			x.User.Git("reset", "-q", "--hard", "HEAD~")
			want = "Start, Mine, Do w"
		}
		x.User.Commit("Mine", "mine", "")
		equal(t, w.Verify().Result, worker.Pass)
		x.Must(land(t, w))
		equal(t, log(x, "main"), want)
		equal(t, w.Load().Landing == nil && w.Load().State() == worker.Landed, true)
	}
}

func TestAccept(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", worker.Spec{TaskKeys: worker.TaskKeys{Protect: []string{"no"}}}, "n", "1", "no", "1")
	accept := func(o Options) error { _, err := Accept(t.Context(), w.WorkerDir, o); return err }
	refused(t, accept(Options{}), "has not been verified")
	w.Verify()
	equal(t, errors.Is(accept(Options{Unchecked: true}), verify.ErrRejected), true)
	w.Tree.Remove("no")
	refused(t, accept(Options{Unchecked: true}), "has changed since")
	w.Verify()
	equal(t, errors.Is(accept(Options{}), verify.ErrInconclusive), true)
	equal(t, errors.Is(land(t, w), verify.ErrInconclusive), true)
	refused(t, accept(Options{Unchecked: true, Caller: &w.WorkerDir}), "its own work")
	x.Must(accept(Options{Unchecked: true}))
	equal(t, w.Load().Current().Accepted.Unchecked, true)
	x.Must(land(t, w))
	equal(t, x.User.Git("log", "-1", "--format=%(trailers:key=Wavedeck-Unchecked,valueonly)"), "true")

	w.NextRound()
	host, err := w.TryHost()
	x.Must(err)
	defer host.Unlock()
	refused(t, land(t, w), "still working")

	x.User.Git("tag", "v1")
	refused(t, land(t, x.Done("tagged", worker.Spec{
		FixedKeys: worker.FixedKeys{Base: "refs/tags/v1"},
		TaskKeys:  worker.TaskKeys{Check: []string{"true"}},
	}, "t", "")), "--onto BRANCH")
}

func TestAReviewApprovesOneSnapshot(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", worker.Spec{TaskKeys: worker.TaskKeys{Check: []string{"true"}, Review: true}}, "n", "1")
	refused(t, land(t, w), "needs its review's approval")
	review := x.Done("w-review", worker.Spec{Subject: w.Number, TaskKeys: worker.TaskKeys{Kind: "review"}})
	show := func() {
		v := w.Verify()
		x.Must(x.Repo.Move(t.Context(), review.Worktree(), "wave/w-review", v.Commit, review.SnapshotRefs()))
		review.Edit(func(e ledger.Edit) { e.Reviewing, e.SubjectRound = &v.Snapshot, 1 })
		equal(t, review.Tree.Read("n"), w.Tree.Read("n"))
	}
	show()
	w.Tree.Write("n", "2")
	refused(t, land(t, w), "has not seen this work")
	show()
	review.NextRound()
	review.Report(worker.StatusFailed, "no")
	refused(t, land(t, w), "is failed")
	review.NextRound()
	review.Report(worker.StatusDone, "")
	equal(t, review.Verify().Result, worker.Pass)
	_, err := Accept(t.Context(), w.WorkerDir, Options{})
	x.Must(err)
	equal(t, review.Load().Closed(), true)
	equal(t, Pruned(x, false), "")
	x.Must(land(t, w))
	equal(t, Pruned(x, true), "w-review w")
}
