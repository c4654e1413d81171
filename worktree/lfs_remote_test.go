package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPointersAreNotPushedWithoutGitLFS(t *testing.T) {
	onlyGit := t.TempDir()
	equal(t, os.Symlink(must(exec.LookPath("git")), filepath.Join(onlyGit, "git")), nil)
	t.Setenv("PATH", onlyGit)
	for _, storage := range []string{"lfs", "elsewhere"} {
		repo, user, _ := fork(t, ".gitattributes", "*.bin filter=lfs\n")
		user.Git("config", "lfs.storage", storage)
		user.Write(".git/"+storage+"/objects/ab/cd/abcd", "content")
		if err := repo.pushLFS(t.Context(), "origin", "main", "HEAD"); err == nil || !strings.Contains(err.Error(), "without git-lfs") {
			t.Errorf("with the store in %s: %v", storage, err)
		}
	}
}
