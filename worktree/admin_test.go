package worktree

import (
	"errors"
	"os"
	"testing"
)

func TestAWorktreeOfAMovedRepositoryIsReadAndRepaired(t *testing.T) {
	t.Parallel()
	_, user, tree := fork(t)
	start := user.Head()
	ok(os.Rename(user.Dir, user.Dir+"-moved"))
	repo := must(Open(t.Context(), user.Dir+"-moved"))
	equal(t, repo.NeedsRepair(tree.Dir), true)
	equal(t, must(repo.Capture(t.Context(), tree.Dir)).Head, start)

	ok(repo.Create(t.Context(), tree.Dir, "wave/w", start))
	equal(t, tree.Head(), start)
}

func TestAWorktreeThatGitForgotIsNotCalledMissing(t *testing.T) {
	t.Parallel()
	repo, user, tree := fork(t)
	tree.Write("work", "1")
	user.Remove(".git/worktrees")
	_, err := repo.Capture(t.Context(), tree.Dir)
	equal(t, errors.Is(err, ErrUnlinked), true)
	equal(t, errors.Is(repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()), ErrUnlinked), true)
	equal(t, tree.Read("work"), "1")
}

func TestAWorktreeIsFoundByAnotherSpelling(t *testing.T) {
	t.Parallel()
	repo, user, tree := fork(t)
	ok(os.Symlink(tree.Path(".."), user.Path("../link")))
	equal(t, repo.CheckLink(user.Path("../link/w")), nil)
}
