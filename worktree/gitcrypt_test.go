package worktree

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// forkEncrypted is fork for an unlocked git-crypt repository, in which the file "vault" is encrypted.
func forkEncrypted(t *testing.T) (repo *Repo, user, tree *gittest.Repo) {
	if _, err := exec.LookPath("git-crypt"); err != nil {
		t.Skip("this needs git-crypt")
	}
	t.Parallel()
	user = gittest.New(t)
	user.Git("crypt", "init")
	user.Commit("Encrypt", ".gitattributes", "vault filter=git-crypt diff=git-crypt\n", "vault", "secret")
	repo = must(Open(t.Context(), user.Dir))
	tree = gittest.At(t, filepath.Join(gittest.TempDir(t), "w"))
	ok(repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()))
	return repo, user, tree
}

func TestGitCryptFilesAreDecryptedInAWorktree(t *testing.T) {
	_, _, tree := forkEncrypted(t)
	equal(t, tree.Read("vault"), "secret")
	equal(t, tree.Git("status", "--short"), "")
}

func TestGitCryptFilesAreEncryptedInASnapshotAndDecryptedForACheck(t *testing.T) {
	repo, user, tree := forkEncrypted(t)
	tree.Write("vault", "new secret")
	snapshot := must(repo.Snapshot(t.Context(), tree.Dir, "test"))
	equal(t, strings.HasPrefix(user.Git("cat-file", "blob", snapshot.Tree+":vault"), "\x00GITCRYPT"), true)

	clean := gittest.At(t, filepath.Join(gittest.TempDir(t), "check"))
	noLock := func(_ context.Context, do func() error) error { return do() }
	ok(repo.Checkout(t.Context(), clean.Dir, snapshot.Commit, noLock))
	equal(t, clean.Read("vault"), "new secret")
}

func TestNoSnapshotIsTakenAfterGitCryptIsLocked(t *testing.T) {
	repo, user, tree := forkEncrypted(t)
	tree.Write("vault", "new secret")
	user.Git("crypt", "lock")
	_, err := repo.Capture(t.Context(), tree.Dir)
	equal(t, err != nil && strings.Contains(err.Error(), "git-crypt is locked"), true)
}
