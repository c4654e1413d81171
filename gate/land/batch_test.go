package land

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// batch is a repository whose workers share a check. The check fails on a file named "bad", and logs each tree that
// it sees and each that it passes.
type batch struct {
	*world
	t       *testing.T
	log     string
	workers []*ledger.Worker
}

func newBatch(t *testing.T) *batch {
	return &batch{world: verifytest.New(t), t: t, log: filepath.Join(t.TempDir(), "log")}
}

func (b *batch) check() string {
	return fmt.Sprintf("echo run >>'%s' && test ! -e bad && git rev-parse 'HEAD^{tree}' >>'%[1]s'", b.log)
}

func (b *batch) add(name string, files ...string) *member {
	return b.addSpec(name, checked(b.check()), files...)
}

func (b *batch) addSpec(name string, spec worker.Spec, files ...string) *member {
	w := b.Done(name, spec, files...)
	b.workers = append(b.workers, w.Load())
	return w
}

// land lands the batch, and checks that the base only ever moved to a tree that passed.
func (b *batch) land() (runs int, err error) {
	moves := func() []string { return strings.Fields(b.User.Git("log", "--walk-reflogs", "--format=%T", "main")) }
	before := len(moves())
	_, err = All(b.t.Context(), b.workers, Options{Batch: true})
	log, _ := os.ReadFile(b.log)
	after := moves()
	for _, tree := range after[:len(after)-before] {
		if !strings.Contains(string(log), tree) {
			b.t.Errorf("the base moved to the tree %s, which did not pass", tree)
		}
	}
	return strings.Count(string(log), "run"), err
}

func (b *batch) landed() string {
	out := b.User.Git("log", "--reverse", "--format=%(trailers:key=Wavedeck-Worker,valueonly)")
	return strings.Join(strings.Fields(out), " ")
}

func TestTwentyGoodWorkersRunTheirCheckOnce(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	b := newBatch(t)
	var names []string
	for i := range 20 {
		names = append(names, b.add(fmt.Sprint("w", i), fmt.Sprint("f", i), "1").Name)
	}
	runs, err := b.land()
	b.Must(err)
	equal(t, runs, 1)
	equal(t, b.landed(), strings.Join(names, " "))
	equal(t, b.User.Git("show", "--format=", "--name-only", "HEAD~3"), "f16")
	equal(t, b.workers[7].Load().State(), worker.Landed)
}

func TestOneBadWorkerOfTwentyIsFoundByBisection(t *testing.T) {
	t.Parallel()
	for _, bad := range badPlaces {
		t.Run(fmt.Sprint("at ", bad), func(t *testing.T) {
			t.Parallel()
			b := newBatch(t)
			for i := range 20 {
				file := fmt.Sprint("f", i)
				if i == bad {
					file = "bad"
				}
				b.add(fmt.Sprint("w", i), file, "1")
			}
			runs, err := b.land()
			equal(t, errors.Is(err, verify.ErrRejected), true)
			if runs > 9 { // one of them is on the base alone
				t.Errorf("the check ran %d times", runs)
			}
			equal(t, len(strings.Fields(b.landed())), 19)
			equal(t, b.workers[bad].Load().State(), worker.Rejected)
		})
	}
}

func TestABatchRunsEveryWorkersOwnCheck(t *testing.T) {
	t.Parallel()
	b := newBatch(t)
	b.add("a", "a", "1")
	b.addSpec("b", checked("test -e missing"), "b", "1")
	b.add("c", "c", "1")
	_, err := b.land()
	equal(t, errors.Is(err, verify.ErrRejected), true)
	equal(t, b.landed(), "a c")
}

func TestAConflictLeavesTheBatchAndIsRejected(t *testing.T) {
	t.Parallel()
	b := newBatch(t)
	b.add("a", "same", "a")
	clash := b.add("b", "same", "b")
	b.add("c", "c", "1")
	runs, _ := b.land()
	equal(t, runs, 1)
	equal(t, b.landed(), "a c")
	equal(t, clash.Load().Verdict().Conflicts(), true)
}

func TestADependantLandsInItsPredecessorsBatch(t *testing.T) {
	t.Parallel()
	b := newBatch(t)
	first := b.add("first", "n", "1\n")
	first.Verify()
	_, err := Accept(t.Context(), first.WorkerDir, Options{})
	b.Must(err)
	spec := after(first)
	spec.Check = []string{b.check()}
	b.addSpec("second", spec, "n", "2\n")
	runs, err := b.land()
	b.Must(err)
	equal(t, runs, 2) // one was the verification above
	equal(t, b.landed()+b.User.Read("n"), "first second2\n")
}

func TestABatchStartsOverIfTheBaseMovesDuringItsCheck(t *testing.T) {
	t.Parallel()
	b := newBatch(t)
	once := fmt.Sprintf("if mkdir '%s.once'; then git -C '%s' commit -q --allow-empty -m Empty && touch '%[2]s/theirs' &&"+
		" git -C '%[2]s' add theirs && git -C '%[2]s' commit -qm Theirs; fi", b.log, b.User.Dir)
	b.addSpec("a", checked(once+"; test ! -e theirs -o ! -e b"), "a", "1")
	b.addSpec("b", checked("test ! -e theirs"), "b", "1")
	_, err := All(t.Context(), b.workers, Options{Batch: true})
	equal(t, errors.Is(err, verify.ErrRejected), true)
	equal(t, b.landed(), "a")
}

func TestAPassInABatchIsNoPassAlone(t *testing.T) {
	t.Parallel()
	b := newBatch(t)
	needy := b.addSpec("a", checked("test -e b"), "a", "1")
	b.addSpec("b", checked("true"), "b", "1")
	b.User.Write("b", "in the way")
	_, err := All(t.Context(), b.workers, Options{Batch: true})
	refused(t, err, "commit or move")
	equal(t, errors.Is(land(t, needy), verify.ErrRejected), true)
}
