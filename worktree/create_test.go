package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// fork makes a repository and a worktree of it on wave/w.
func fork(t testing.TB, files ...string) (repo *Repo, user, tree *gittest.Repo) {
	user = gittest.New(t, files...)
	repo = must(Open(t.Context(), user.Dir))
	tree = gittest.At(t, filepath.Join(gittest.TempDir(t), "trees", "w"))
	ok(repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()))
	return repo, user, tree
}

func TestCreateAgain(t *testing.T) {
	repo, user, tree := fork(t)
	own := tree.Commit("Mine", "mine", "1")
	again := func() {
		t.Helper()
		ok(repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()))
		equal(t, tree.Head(), own)
		equal(t, tree.Read("mine"), "1")
		list := user.Git("worktree", "list")
		equal(t, strings.Count(list, "\n") == 1 && !strings.Contains(list, "locked"), true)
	}
	tree.Write("draft", "x")
	again()
	equal(t, tree.Has("draft"), true)

	tree.Git("switch", "-qd")
	adrift := tree.Commit("Adrift")
	tree.Remove("")
	again()
	equal(t, user.Git("for-each-ref", "--format=%(objectname)", pins), adrift)

	user.Git("worktree", "lock", "--reason", unfinished, tree.Dir)
	tree.Remove("mine")
	again()

	user.Git("worktree", "remove", tree.Dir)
	ok(os.Mkdir(tree.Dir, 0o700))
	again()
}

func TestCreateRollsBack(t *testing.T) {
	user := gittest.New(t, ".gitattributes", "*.md filter=broken\n")
	user.Git("config", "filter.broken.smudge", "false")
	user.Git("config", "filter.broken.required", "true")
	repo, tree := must(Open(t.Context(), user.Dir)), gittest.At(t, filepath.Join(t.TempDir(), "w"))
	equal(t, repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()) != nil, true)
	equal(t, tree.Has(""), false)
	equal(t, user.Git("branch", "--list", "wave/*"), "")

	tree.Write("precious", "x")
	equal(t, strings.Contains(repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()).Error(), "in the way"), true)
	equal(t, tree.Read("precious"), "x")
}

func TestAFailedCreateKeepsABranchThatItDidNotMake(t *testing.T) {
	repo, user, tree := fork(t)
	moved := gittest.At(t, tree.Dir+".moved")
	user.Git("worktree", "move", tree.Dir, moved.Dir)
	equal(t, repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()) != nil, true)
	equal(t, moved.Head(), user.Head())
}

func TestCreateWaitsForALockOnItsBranch(t *testing.T) {
	repo, user, _ := fork(t)
	if repo.usesReftable() {
		t.Skip("reftable has one lock for all refs")
	}
	const lock = ".git/refs/heads/next.lock"
	user.Write(lock, "")
	ended, end := context.WithCancel(t.Context())
	end()
	equal(t, outwaitLock(ended, user.Path(lock)) || !user.Has(lock), false)

	left := time.Now().Add(-9500 * time.Millisecond)
	ok(os.Chtimes(user.Path(lock), left, left))
	ok(repo.Create(t.Context(), filepath.Join(t.TempDir(), "next"), "next", user.Head()))
	equal(t, time.Since(left) >= 10*time.Second, true)
}

func TestCopyIncluded(t *testing.T) {
	repo, user, tree := fork(t, ".gitignore", "*.env\nbuild/\n", ".worktreeinclude", "\ufeff*.env\r\nbuild/keep\r\nloose\r\n")
	user.Write(".env", "secret", ":odd.env", "2", "build/keep", "#!3", "build/other", "x", "loose", "not ignored", "../outside", "4")
	ok(os.Symlink("../outside", user.Path("link.env")))
	ok(repo.CopyIncluded(t.Context(), tree.Dir))
	equal(t, tree.Read(".env")+tree.Read(":odd.env")+tree.Read("build/keep")+tree.Read("link.env"), "secret2#!34")
	equal(t, must(os.Stat(tree.Path("build/keep"))).Mode()&0o100 != 0, true)
	equal(t, tree.Has("build/other") || tree.Has("loose"), false)
	tree.Write(".env", "edited")
	ok(repo.CopyIncluded(t.Context(), tree.Dir))
	equal(t, tree.Read(".env"), "edited")
}

func TestAWorktreeThatAPowerCutToreIsMadeAgain(t *testing.T) {
	const admin = ".git/worktrees/w/"
	for name, c := range map[string]struct{ emptied, removed []string }{
		"late":            {emptied: []string{witnessFile}},
		"soon after":      {emptied: []string{witnessFile, "gitdir", "commondir", "index", "HEAD"}},
		"as it was begun": {[]string{"locked", "gitdir", "commondir"}, []string{witnessFile, "index"}},
	} {
		t.Run(name, func(t *testing.T) {
			repo, user, tree := fork(t, "a", "1")
			own := tree.Commit("Mine", "mine", "1")
			equal(t, repo.IsLost(tree.Dir), false)
			tree.Write("a", "")
			for _, file := range c.emptied {
				user.Write(admin+file, "")
			}
			for _, file := range c.removed {
				user.Remove(admin + file)
			}
			if len(c.emptied) > 1 {
				tree.Write(".git", "")
			}
			_, err := repo.Capture(t.Context(), tree.Dir)
			equal(t, errors.Is(err, ErrMissing), true)

			ok(repo.Create(t.Context(), tree.Dir, "wave/w", user.Head()))
			equal(t, tree.Head()+tree.Read("a")+tree.Git("status", "--short"), own+"1")
			equal(t, len(repo.adminNames()), 1)
		})
	}
}

func TestOnlyLocksFromBeforeTheBootAreRemoved(t *testing.T) {
	repo, user, _ := fork(t)
	const lock = ".git/worktrees/w/index.lock"
	user.Write(lock, "")
	ok(os.Chtimes(user.Path(lock), time.Unix(1, 0), time.Unix(1, 0)))
	equal(t, repo.removeLocksOfLastBoot() || !user.Has(lock), false)
	equal(t, repo.removeLocksBefore(time.Now().Add(time.Minute)) && !user.Has(lock), true)
}

func TestOnlyALockOnWavedecksOwnRefIsCleared(t *testing.T) {
	repo, user, _ := fork(t)
	if repo.usesReftable() {
		t.Skip("reftable has one lock for all refs")
	}
	for ref, isCleared := range map[string]bool{pins + "group/a": true, heads + "mine": false} {
		lock, left := ".git/"+ref+".lock", time.Now().Add(-11*time.Second)
		user.Write(lock, "")
		ok(os.Chtimes(user.Path(lock), left, left))
		_, err := repo.git().run(t.Context(), "update-ref", ref, user.Head())
		equal(t, err == nil, isCleared)
		equal(t, user.Has(lock), !isCleared)
	}
}

func TestAWorktreeThatGitLeftHalfMadeDoesNotBreakTheRepository(t *testing.T) {
	repo, user, _ := fork(t)
	user.Write(".git/worktrees/w/locked", unfinished)
	user.Write(".git/worktrees/w/HEAD", strings.Repeat("0", len(user.Head()))+"\n")
	mended.Delete(repo.Common)
	ok(repo.Create(t.Context(), filepath.Join(t.TempDir(), "next"), "wave/next", user.Head()))
	equal(t, user.Read(".git/worktrees/w/HEAD"), "ref: refs/heads/wavedeck-unfinished\n")
	user.Git("gc", "--quiet")
}
