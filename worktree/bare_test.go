package worktree

import (
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// newBare returns a folder that holds a bare clone named bare.git.
func newBare(t *testing.T) *gittest.Repo {
	top := gittest.At(t, gittest.TempDir(t))
	top.Git("clone", "--quiet", "--bare", gittest.New(t).Dir, "bare.git")
	return top
}

func TestTheMainCheckoutOfABareRepositoryIsOnItsDefaultBranch(t *testing.T) {
	t.Parallel()
	top := newBare(t)
	top.Git("-C", "bare.git", "worktree", "add", "--quiet", "../feature")
	top.Git("-C", "bare.git", "worktree", "add", "--quiet", "../trunk", "main")
	for _, from := range []string{"bare.git", "feature", "trunk"} {
		equal(t, must(Open(t.Context(), top.Path(from))).Main, top.Path("trunk"))
	}
}

func TestAWorkersWorktreeIsNeverTheMainCheckout(t *testing.T) {
	t.Parallel()
	top := newBare(t)
	top.Write("state/format", "1\n", "state/checkout", "", "state/workers/1-w/worker.json", "{}")
	top.Git("-C", "bare.git", "worktree", "add", "--quiet", "../state/trees/w", "main")
	equal(t, must(Open(t.Context(), top.Path("state/trees/w"))).Main, "")

	top.Git("-C", "bare.git", "worktree", "add", "--quiet", "../feature")
	equal(t, must(Open(t.Context(), top.Path("state/trees/w"))).Main, top.Path("feature"))
}

func TestTheMainCheckoutOfABareRepositoryCanBeCaptured(t *testing.T) {
	t.Parallel()
	top := newBare(t)
	top.Git("-C", "bare.git", "worktree", "add", "--quiet", "../trunk", "main")
	top.Write("trunk/popped", "from the stash")
	ok(must(Open(t.Context(), top.Path("trunk"))).ReadOnly(func(view *Repo) error {
		equal(t, must(view.Read(t.Context(), must(view.CaptureMain(t.Context())), "popped")), "from the stash")
		return nil
	}))
}
