package worktree

import (
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// forkWithClone is fork for a repository whose included folder holds a git clone, deps/cloned.
func forkWithClone(t *testing.T) (repo *Repo, clone, tree *gittest.Repo) {
	t.Parallel()
	repo, user, tree := fork(t, ".gitignore", "deps/\n", ".worktreeinclude", "deps/\n")
	user.Write("deps/plain/lib", "plain")
	user.Git("clone", "--quiet", gittest.New(t, "lib", "cloned").Dir, "deps/cloned")
	ok(repo.CopyIncluded(t.Context(), tree.Dir))
	return repo, gittest.At(t, user.Path("deps/cloned")), tree
}

func TestAnIncludedCloneIsCopiedWhole(t *testing.T) {
	_, clone, tree := forkWithClone(t)
	equal(t, tree.Read("deps/plain/lib"), "plain")
	equal(t, tree.Read("deps/cloned/lib"), "cloned")
	equal(t, tree.Git("-C", "deps/cloned", "rev-parse", "HEAD"), clone.Head())
}

func TestAnIncludedCloneStaysOutOfSnapshots(t *testing.T) {
	repo, _, tree := forkWithClone(t)
	tree.Write(".gitignore", "")
	snapshot := must(repo.Capture(t.Context(), tree.Dir))
	equal(t, len(snapshot.Uncaptured), 0)
	equal(t, described(must(repo.Changes(t.Context(), tree.Head(), snapshot.Tree))), "m:.gitignore")
}

func TestAnEditInAnIncludedCloneChangesTheDigest(t *testing.T) {
	repo, clone, tree := forkWithClone(t)
	digest := func() string { return must(must(repo.Included(t.Context(), tree.Dir)).Digest()) }
	before := digest()
	equal(t, digest(), before)
	clone.Write("lib", "edited")
	equal(t, digest() != before, true)
}
