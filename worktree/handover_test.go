package worktree

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestFilesThatWereHandedOverGiveWayOnlyIfNothingIsLost(t *testing.T) {
	t.Parallel()
	type checkout = *gittest.Repo
	for name, c := range map[string]struct {
		since   func(user checkout)
		refusal string
	}{
		"as they were":   {func(checkout) {}, ""},
		"staged":         {func(user checkout) { user.Git("add", "a", "new", "gone") }, ""},
		"partly undone":  {func(user checkout) { user.Git("checkout", "a") }, ""},
		"edited":         {func(user checkout) { user.Write("a", "later") }, `: "a"`},
		"new and edited": {func(user checkout) { user.Write("new/f", "later") }, `: "new/f"`},
		"another edited": {func(user checkout) { user.Write("z", "later") }, `: "z"`},
		"only in the index": {func(user checkout) {
			user.Write("a", "later")
			user.Git("add", "a")
			user.Write("a", "begun")
		}, `: "a"`},
		"ignored, where one was deleted": {func(user checkout) {
			user.Git("rm", "-q", "--cached", "gone")
			user.Write(".git/info/exclude", "gone\n", "gone", "later")
		}, `: "gone"`},
		"git refuses": {func(user checkout) {
			user.Git("update-index", "--assume-unchanged", "z")
			user.Write("z", "later")
		}, `: "z"`},
		"git is killed": {func(user checkout) {
			user.Write(".git/info/attributes", "z filter=kill\n", ".git/kill.sh", "mkdir .git/killed && kill -KILL $PPID; exec cat")
			user.Git("config", "filter.kill.smudge", "exec sh .git/kill.sh")
		}, "is as it was"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, user, tree := fork(t, "a", "1", "gone", "1", "z", "1")
			tip := user.Head()
			user.Write("a", "begun", "new/f", "begun", "other", "mine")
			user.Remove("gone")
			own := must(captureCheckout(t.Context(), git{dir: user.Dir}, func(path string) bool { return path == "other" }))
			seed := must(repo.Commit(t.Context(), own, "Seed", tip))
			tree.Remove("gone")
			commit := tree.Commit("Work", "a", "rewritten", "new/f", "begun", "z", "2")
			c.since(user)
			files := func() string {
				return user.Git("status", "--short") + user.Git("diff") + user.Read("new/f") + user.Read("z")
			}
			before := files()

			err := repo.FastForward(t.Context(), "main", tip, commit, FastForwardOptions{Seeds: []string{seed}})
			equal(t, user.Has(".git/"+asideFile), false)
			if c.refusal == "" {
				ok(err)
				equal(t, user.Read("a")+user.Git("status", "--short"), "rewritten?? other")
				equal(t, user.Git("show", handedOverRef+":a"), "begun")
				return
			}
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got: %v", err)
			}
			equal(t, user.Head(), tip)
			equal(t, files(), before)
		})
	}
}

func TestFilesThatAKilledLandingSetAsideComeBack(t *testing.T) {
	t.Parallel()
	repo, user, _ := fork(t, "a", "1", "b", "1")
	user.Write("a", "begun", "b", "begun", "new", "begun")
	own := must(captureCheckout(t.Context(), git{dir: user.Dir}, func(string) bool { return false }))
	seed := must(repo.Commit(t.Context(), own, "Seed", user.Head()))
	update := must(repo.newCheckoutUpdate(t.Context(), user.Dir, "main", nil))
	ok(update.setAside(t.Context(), user.Head(), seed, []string{"a", "b", "new"}))
	equal(t, user.Git("status", "--short"), "")

	user.Write("b", "later")
	ok(repo.RepairCheckout(t.Context(), "main", nil))
	equal(t, user.Read("a")+user.Read("b")+user.Read("new"), "begunlaterbegun")
}
