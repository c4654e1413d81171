package prune

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestARunKeepsWhatWasGivenUpAndForgetsTheRest(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	landed := x.Done("landed", checked("true"), "a", "1\n")
	landed.Tree.Commit("Its own commit")
	x.Must(landIt(t, landed))
	stop(x.Done("closed", checked("true"), "b", "unlanded\n"))
	x.Done("open", checked("true"), "c", "3\n")
	stop(x.File("last", worker.Spec{}))
	result := prune(x, Options{Apply: true, ByRun: true})
	equal(t, summary(result), "landed closed last | open: it is done, and not accepted, landed or stopped")
	equal(t, x.Ledger.GetOrNil(2).DidItsBrief(), false)

	left := func(later time.Duration, mayForget bool) string {
		x.Must(Expire(t.Context(), x.Repo, x.Ledger, time.Now().Add(later), func(*ledger.Worker) bool { return mayForget }))
		workers, err := x.Ledger.List()
		x.Must(err)
		return fmt.Sprint(ledger.Names(workers), len(strings.Fields(x.User.Git("for-each-ref", "--format=%(refname)", "refs/wavedeck/pruned"))))
	}
	equal(t, left(KeptFor-time.Hour, true), "[landed closed open last] 2")
	equal(t, left(KeptFor+time.Hour, false), "[landed closed open last] 2")
	equal(t, left(KeptFor+time.Hour, true), "[open last] 1")
	equal(t, x.User.Git("show", result.Removed[1].Ref+":b"), "unlanded")
	markers, _ := filepath.Glob(x.Ledger.Dir() + "/*/[12]-*")
	entries, _ := filepath.Glob(x.Ledger.Dir() + "/index/*.[12]")
	equal(t, fmt.Sprint(markers, entries), "[] []")
}

func TestARunFinishesAPruneThatWasCutShort(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "a", "1\n")
	stop(w)
	o := Options{Names: []string{"1"}, Apply: true, ByRun: true}
	prune(x, o)
	x.Must(os.MkdirAll(filepath.Join(w.Trash(), "left"), 0o700))
	prune(x, o)
	equal(t, hasTrash(w.WorkerDir), false)

	// The trash of a worker that is not recorded as pruned tells the next prune where the last one stopped.
	unrecorded := x.Done("unrecorded", checked("true"), "b", "2\n")
	x.Must(os.Rename(unrecorded.Worktree(), unrecorded.Trash()))
	x.Must(os.MkdirAll(filepath.Join(w.Trash(), "left"), 0o700))
	x.Must(FinishInterrupted(t.Context(), x.Ledger))
	equal(t, hasTrash(w.WorkerDir), false)
	equal(t, hasTrash(unrecorded.WorkerDir), true)
}

func TestARunKeepsNothingForAMachineThatIsAway(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "a", "1\n")
	stop(w)
	stop(x.File("w-review", worker.Spec{Subject: w.Number}))
	x.Must(os.WriteFile(w.Path("far.json"), []byte(`{"machine":"alpha","sent":true,"hosted":true}`), 0o600))

	result, err := Run(t.Context(), x.Ledger, Options{Names: []string{"w"}, Apply: true, ByRun: true})
	equal(t, errors.Is(err, link.ErrUnreachable), true)
	equal(t, summary(result), "|")
}
