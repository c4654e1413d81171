package worktree

import (
	"errors"
	"os"
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestFastForwardOverwritesNothing(t *testing.T) {
	type checkout = *gittest.Repo
	for name, prepare := range map[string]func(checkout){
		"nothing in the way": func(user checkout) { user.Write("README.md", "draft", "other.log", "mine") },
		"edited":             func(user checkout) { user.Write("a", "mine") },
		"deleted":            func(user checkout) { user.Remove("a") },
		"staged":             func(user checkout) { user.Write("a", "mine"); user.Git("add", "a"); user.Write("a", "1") },
		"assumed unchanged":  func(user checkout) { user.Git("update-index", "--assume-unchanged", "a"); user.Write("a", "mine") },
		"skipped":            func(user checkout) { user.Git("update-index", "--skip-worktree", "a"); user.Write("a", "mine") },
		"untracked":          func(user checkout) { user.Write("new/f", "mine") },
		"ignored":            func(user checkout) { user.Write("x.log", "mine") },
		"ignored, in a folder that becomes a file": func(user checkout) { user.Write("dir/y.log", "mine") },
		"ignored, where a folder goes": func(user checkout) {
			user.Write(".git/info/exclude", "new\n", "new", "mine")
		},
		"rebasing":          func(user checkout) { _, _ = user.Try("rebase", "--root", "--exec", "false") },
		"stale lock":        func(user checkout) { ok(os.WriteFile(user.RefLock("refs/heads/main"), nil, 0o600)) },
		"checked out twice": func(user checkout) { user.Git("worktree", "add", "-qf", "../second", "main") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, user, tree := fork(t, "a", "1", "dir/f", "1", ".gitignore", "*.log\n")
			tree.Remove("dir")
			tip, commit := user.Head(), tree.Commit("Work", "a", "2", "new/f", "2", "x.log", "2", "dir", "2", ".gitignore", "")
			prepare(user)
			user.Write(".git/config", user.Read(".git/config")+
				"[merge]\nautoStash = true\nff = false\nverifySignatures = true\n[pull]\ntwohead = ours\n"+
				"[branch \"main\"]\nmergeOptions = --squash --autostash --overwrite-ignore\n[status]\nshowUntrackedFiles = no\n")
			files := func() string {
				var print string
				for _, entry := range must(os.ReadDir(user.Dir)) {
					if entry.Name() != ".git" {
						print += fingerprint(user.Path(entry.Name()))
					}
				}
				return print + user.Git("ls-files", "--stage")
			}
			before := files()
			err := repo.FastForward(t.Context(), "main", tip, commit, FastForwardOptions{})
			if name == "nothing in the way" {
				ok(err)
				equal(t, user.Head(), commit)
				equal(t, user.Read("a")+user.Read("README.md")+user.Read("other.log"), "2draftmine")
				return
			}
			if err == nil || len(apperr.Hints(err)) == 0 {
				t.Errorf("want a refusal with a hint, got: %v", err)
			}
			equal(t, user.Git("rev-parse", "main"), tip)
			equal(t, files(), before)
		})
	}
}

func TestFastForwardNoticesAMove(t *testing.T) {
	for _, checkedOut := range []bool{true, false} {
		repo, user, tree := fork(t)
		tip, commit := user.Head(), tree.Commit("Work", "a", "1")
		newer := user.Commit("Newer")
		if !checkedOut {
			user.Git("switch", "-qd")
		}
		equal(t, errors.Is(repo.FastForward(t.Context(), "main", tip, commit, FastForwardOptions{}), ErrMoved), true)
		equal(t, user.Git("rev-parse", "main"), newer)
	}
}

func TestFastForwardInABareRepository(t *testing.T) {
	source, top := gittest.New(t), gittest.At(t, gittest.TempDir(t))
	top.Git("clone", "-q", "--bare", source.Dir, "bare.git")
	repo, tree := must(Open(t.Context(), top.Path("bare.git"))), gittest.At(t, top.Path("w"))
	ok(repo.Create(t.Context(), tree.Dir, "wave/w", source.Head()))
	tree.Write("a", "1")
	commit := must(repo.UserCommit(t.Context(), must(repo.Snapshot(t.Context(), tree.Dir, "w")).Tree, source.Head(), "Work\n"))
	ok(repo.FastForward(t.Context(), "main", source.Head(), commit, FastForwardOptions{}))
	equal(t, must(repo.Read(t.Context(), "main", "a")), "1")
}
