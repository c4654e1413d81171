package prune

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

func TestAPruneThatGitFailsIsAnErrorAndCanRunAgain(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "n", "1")
	x.Must(landIt(t, w))
	lock := x.User.RefLock("refs/heads/wave/w")
	x.Must(os.WriteFile(lock, nil, 0o600))

	result, err := Run(t.Context(), x.Ledger, Options{Apply: true})
	refused(t, err, `pruning worker "w" failed`)
	equal(t, apperr.KindOf(err), apperr.Machine)
	equal(t, summary(result), "|")

	x.Must(os.Remove(lock))
	equal(t, summary(prune(x, Options{Apply: true})), "w |")
	equal(t, x.User.Git("branch", "--list", "wave/*"), "")
}

func TestAFailureToCompareWithTheBaseIsNotAReasonToKeep(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "n", "1")
	stop(w)
	x.User.Commit("Newer", "other", "1")
	tree := x.User.Git("rev-parse", "HEAD^{tree}")
	x.Must(os.Remove(filepath.Join(x.Repo.Common, "objects", tree[:2], tree[2:])))

	result, err := Run(t.Context(), x.Ledger, Options{Apply: true})
	refused(t, err, `pruning worker "w" failed`)
	equal(t, summary(result), "|")
	equal(t, w.Tree.Read("n"), "1")
}

func TestPruneKeepsTheDetachedCommitsOfADeletedWorktree(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"))
	w.Tree.Git("switch", "--quiet", "--detach")
	commit := w.Tree.Commit("Detached", "n", "1")
	w.Tree.Remove("")
	stop(w)
	equal(t, summary(prune(x, Options{Apply: true})), "| w: it has commits on a detached HEAD")

	result := prune(x, Options{Names: []string{"w"}, Discard: true, Apply: true})
	equal(t, strings.Contains(x.User.Git("rev-list", result.Removed[0].Ref), commit), true)
}

func TestPruneKeepsAPausedCherryPick(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"))
	_, err := w.Tree.Try("cherry-pick", x.User.Commit("Empty")) // git pauses on a commit that changes nothing
	equal(t, err != nil, true)
	stop(w)
	equal(t, summary(prune(x, Options{Apply: true})), "| w: a cherry-pick is paused in it")
}

func TestAPruneThatIsRunAgainNamesTheRefWithAllTheWork(t *testing.T) {
	t.Parallel()
	for _, hasCommit := range []bool{false, true} {
		x := verifytest.New(t)
		w := x.Done("w", checked("true"))
		if hasCommit {
			w.Tree.Commit("Part", "committed", "1")
		}
		w.Tree.Write("untracked", "2")
		lock := x.User.RefLock("refs/heads/wave/w")
		o := Options{Names: []string{"w"}, Discard: true, Apply: true}
		x.Must(os.WriteFile(lock, nil, 0o600))
		if _, err := Run(t.Context(), x.Ledger, o); err == nil {
			t.Fatal("the branch was deleted in spite of its lock")
		}
		x.Must(os.Remove(lock))

		ref := prune(x, o).Removed[0].Ref
		equal(t, x.User.Git("for-each-ref", "--format=%(refname)", "refs/wavedeck/pruned"), ref)
		equal(t, x.User.Git("show", ref+":untracked"), "2")

		x.Must(os.Mkdir(w.Trash(), 0o700)) // as after a kill while the files were being deleted
		equal(t, prune(x, o).Removed[0].Ref, ref)
		equal(t, summary(prune(x, o)), "|")
	}
}
