package land

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

type checkout = *gittest.Repo

const longFile = "1\n2\n3\n4\n5\n6\n7\n8\n"

// forkAfterRelease makes a worker that has written own.txt. Its fork has one commit more than the branch "release",
// and the branch "feature" has a commit that main lacks.
func forkAfterRelease(t *testing.T) (*world, *member) {
	x := verifytest.New(t, "shared.txt", longFile)
	x.User.Git("branch", "release")
	x.User.Git("switch", "-qc", "feature")
	x.User.Commit("Unfinished feature", "feature.txt", "feature\n")
	x.User.Git("switch", "-q", "main")
	x.User.Commit("Before the fork", "before.txt", "before\n")
	return x, x.Done("w", checked("true"), "own.txt", "own\n")
}

func TestOnlyTheWorkersOwnChangeLands(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(user, tree checkout){
		"it switches to an older branch": func(_, tree checkout) { tree.Git("switch", "-q", "release") },
		"it resets to an older commit":   func(_, tree checkout) { tree.Git("reset", "-q", "--hard", "HEAD~"); tree.Commit("Own") },
		"it squashes past its fork": func(_, tree checkout) {
			tree.Commit("Own")
			tree.Git("reset", "-q", "--soft", "release")
			tree.Commit("Squashed")
		},
		"it commits on a branch of its own": func(_, tree checkout) { tree.Git("switch", "-qc", "mine"); tree.Commit("Own") },
		"it only looks at another branch": func(_, tree checkout) {
			tree.Git("switch", "-q", "feature")
			tree.Git("switch", "-q", "wave/w")
		},
		"the user drops the commit that it forked from": func(user, tree checkout) {
			tree.Commit("Own")
			user.Git("reset", "-q", "--hard", "HEAD~")
		},
		"it amends the user's commit, which the user then drops": func(user, tree checkout) {
			tree.Git("add", "--all")
			tree.Git("commit", "-q", "--amend", "-m", "Amended")
			tree.Git("commit", "-q", "--amend", "-m", "Amended again")
			user.Git("reset", "-q", "--hard", "HEAD~")
		},
		"it merges a commit that the user then drops": func(user, tree checkout) {
			tree.Commit("Own")
			user.Commit("Dropped", "dropped.txt", "dropped\n")
			tree.Git("merge", "-q", "--no-edit", "main")
			user.Git("reset", "-q", "--hard", "HEAD~")
		},
		"its rebase copies a commit that the user has dropped": func(user, tree checkout) {
			tree.Commit("Own")
			user.Git("reset", "-q", "--hard", "HEAD~")
			user.Commit("Instead", "instead.txt", "instead\n")
			tree.Git("rebase", "-q", "main")
		},
		"it merges the base's upstream, which is ahead": func(user, tree checkout) {
			user.Git("branch", "-q", "--set-upstream-to=feature", "main")
			tree.Commit("Own")
			tree.Git("merge", "-q", "--no-edit", "feature")
		},
		"there are no reflogs": func(user, tree checkout) {
			tree.Commit("Own")
			user.Commit("Newer", "newer.txt", "newer\n")
			tree.Git("merge", "-q", "--no-edit", "main")
			user.Git("reflog", "expire", "--expire=now", "--all")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x, w := forkAfterRelease(t)
			play(x.User, w.Tree)
			x.Must(land(t, w))
			equal(t, x.User.Git("show", "--format=", "--name-status"), "A\town.txt")
		})
	}
}

func TestWorkThatIsUnfinishedOrMixedUpDoesNotLand(t *testing.T) {
	t.Parallel()
	// conflicting commits a change on each side, and runs git in the worktree.
	conflicting := func(args ...string) func(user, tree checkout) {
		return func(user, tree checkout) {
			tree.Commit("Own", "before.txt", "the worker's\n")
			user.Commit("Newer", "before.txt", "the user's\n")
			_, _ = tree.Try(args...)
		}
	}
	for name, c := range map[string]struct {
		play func(user, tree checkout)
		want error
		why  string
	}{
		"a paused rebase":      {conflicting("rebase", "main"), verify.ErrRejected, `a rebase is unfinished, with unresolved conflicts in "before.txt"`},
		"a paused merge":       {conflicting("merge", "main"), verify.ErrRejected, "a merge is unfinished"},
		"a paused cherry-pick": {conflicting("cherry-pick", "main"), verify.ErrRejected, "a cherry-pick is unfinished"},
		"a paused bisection":   {conflicting("bisect", "start"), verify.ErrRejected, "a bisection is unfinished"},
		"a stash that conflicts": {func(_, tree checkout) {
			tree.Write("before.txt", "stashed\n")
			tree.Git("stash", "-q")
			tree.Commit("Own", "before.txt", "committed\n")
			_, _ = tree.Try("stash", "pop")
		}, verify.ErrRejected, `there are unresolved conflicts in "before.txt"`},
		"committed conflict markers": {func(user, tree checkout) {
			conflicting("merge", "main")(user, tree)
			tree.Commit("Merged")
		}, verify.ErrInconclusive, `adds conflict markers to "before.txt"`},
		"a switch to a branch with other commits": {func(_, tree checkout) {
			tree.Git("switch", "-q", "feature")
		}, verify.ErrRejected, `neither its own nor the base's, up to`},
		"a merge of another branch": {func(_, tree checkout) {
			tree.Commit("Own")
			tree.Git("merge", "-q", "--no-edit", "feature")
		}, verify.ErrRejected, `"Unfinished feature"`},
		"another branch, squashed into its own commit": {func(_, tree checkout) {
			tree.Git("switch", "-q", "--detach", "feature")
			tree.Git("reset", "-q", "--soft", "release")
			tree.Commit("Squashed")
		}, verify.ErrInconclusive, `repeats, in "feature.txt"`},
		"a squash of a commit that the user then reverts": {func(user, tree checkout) {
			tree.Git("reset", "-q", "--soft", "release")
			tree.Commit("Squashed")
			user.Git("revert", "--no-edit", "HEAD")
		}, verify.ErrInconclusive, `repeats, in "before.txt"`},
		"a squash onto a base that has moved": {func(user, tree checkout) {
			user.Commit("Newer", "newer.txt", "newer\n")
			tree.Git("reset", "-q", "--soft", "main")
			tree.Commit("Squashed")
		}, verify.ErrRejected, `it undoes, in "newer.txt"`},
		"the same, in a file that it edits too": {func(user, tree checkout) {
			user.Commit("Newer", "shared.txt", "user\n"+longFile)
			tree.Write("shared.txt", longFile+"worker\n")
			tree.Git("reset", "-q", "main")
		}, verify.ErrInconclusive, `it undoes, in "shared.txt"`},
		"a reset onto the user's amendment of its fork": {func(user, tree checkout) {
			user.Write("before.txt", "before\namended\n")
			user.Git("commit", "-q", "--all", "--amend", "--no-edit")
			tree.Git("reset", "-q", "main")
		}, verify.ErrRejected, `it undoes, in "before.txt"`},
		"a merge that drops the other side": {func(user, tree checkout) {
			tree.Commit("Own")
			user.Commit("Newer", "newer.txt", "newer\n")
			tree.Git("merge", "-q", "--no-edit", "--strategy=ours", "main")
		}, verify.ErrRejected, `it undoes, in "newer.txt"`},
		"an orphan branch": {func(_, tree checkout) {
			tree.Git("switch", "-q", "--orphan", "new")
			tree.Commit("Own")
		}, verify.ErrRejected, "shares no history"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x, w := forkAfterRelease(t)
			c.play(x.User, w.Tree)
			tip := x.User.Head()
			err := land(t, w)
			if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.why) {
				t.Fatalf("want %v because %q, got: %v", c.want, c.why, err)
			}
			equal(t, w.Load().Verdict().Conflicts(), false)
			equal(t, x.User.Head(), tip)
		})
	}
}

func TestAWorkerMayDeleteAFileThatItMergedIn(t *testing.T) {
	t.Parallel()
	x, w := forkAfterRelease(t)
	w.Tree.Commit("Own")
	x.User.Commit("Newer", "newer.txt", "newer\n")
	w.Tree.Git("merge", "-q", "--no-edit", "main")
	w.Tree.Remove("newer.txt")
	x.Must(land(t, w))
	equal(t, x.User.Has("newer.txt"), false)
}

func TestMarkersThatTheBaseHasAlreadyAreNoFault(t *testing.T) {
	t.Parallel()
	const example = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
	x := verifytest.New(t, "git.md", example)
	x.Must(land(t, x.Done("w", checked("true"), "git.md", "Title\n=======\n"+example)))
}

func TestLandedWorkThatAResetDroppedIsNotRevertedInSilence(t *testing.T) {
	t.Parallel()
	x, w := forkAfterRelease(t)
	x.Must(land(t, w))
	w.Tree.Git("stash", "-q", "--include-untracked")
	w.Tree.Write("second.txt", "second\n")
	err := land(t, w)
	if !errors.Is(err, verify.ErrInconclusive) || !strings.Contains(err.Error(), "its own work that landed") {
		t.Fatalf("got: %v", err)
	}
}
