package worktree

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// interruption is a landing whose git runs a script once, after it has written the first files and before the last.
type interruption struct {
	repo        *Repo
	user        *gittest.Repo
	tip, commit string
}

func interrupt(t *testing.T, script string) interruption {
	t.Helper()
	repo, user, tree := fork(t, "a", "1", "gone", "1", "m", "1", "z", "1", "draft", "1")
	tree.Remove("gone")
	commit := tree.Commit("Work", "a", "2", "b/new", "2", "m", "2", "z", "2")
	user.Write("draft", "mine", "untracked", "mine",
		".git/info/attributes", "m filter=interrupt\n",
		".git/interrupt.sh", "if mkdir .git/interrupted 2>/dev/null; then\n"+script+"\nfi\nexec cat\n")
	user.Git("config", "filter.interrupt.smudge", "exec sh .git/interrupt.sh")
	user.Git("config", "filter.interrupt.clean", "cat")
	user.Git("config", "filter.interrupt.required", "true")
	return interruption{repo, user, user.Head(), commit}
}

func (i interruption) fastForward(t *testing.T) error {
	return i.repo.FastForward(t.Context(), "main", i.tip, i.commit, FastForwardOptions{})
}

// expectWhole checks that the checkout matches its HEAD, but for the user's own two files.
func (i interruption) expectWhole(t *testing.T) {
	t.Helper()
	equal(t, i.user.Has(".git/interrupted"), true)
	equal(t, strings.Join(strings.Fields(i.user.Git("status", "--short")), " "), "M draft ?? untracked")
	equal(t, i.user.Read("draft")+i.user.Read("untracked"), "minemine")
	equal(t, i.user.Has(".git/index.lock"), false)
}

func TestAnInterruptedUpdateIsUndoneAndCanRunAgain(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a file cannot be written": "exit 1",
		"git is killed":            `kill -KILL $PPID; exit 1`,
		"git is terminated":        `kill -TERM $PPID; exit 1`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			i := interrupt(t, script)
			if err := i.fastForward(t); err == nil || !strings.Contains(err.Error(), "is as it was") {
				t.Fatalf("got: %v", err)
			}
			equal(t, i.user.Head(), i.tip)
			equal(t, i.user.Has("b"), false)
			i.expectWhole(t)

			ok(i.fastForward(t))
			equal(t, i.user.Head(), i.commit)
			i.expectWhole(t)
		})
	}
}

func TestACommitByTheUserDuringAnUpdateStands(t *testing.T) {
	t.Parallel()
	i := interrupt(t, `git update-ref refs/heads/main "$(git commit-tree -p HEAD -m Theirs 'HEAD^{tree}' </dev/null)"`)
	equal(t, errors.Is(i.fastForward(t), ErrMoved), true)
	equal(t, i.user.Git("log", "-1", "--format=%s"), "Theirs")
	i.expectWhole(t)
}

func TestAnEditByTheUserDuringAFailedUpdateIsKept(t *testing.T) {
	t.Parallel()
	i := interrupt(t, "echo mine >a; exit 1")
	equal(t, i.fastForward(t) != nil, true)
	equal(t, i.user.Read("a"), "mine\n")
	equal(t, i.user.Read("gone")+i.user.Read("m"), "11")
}

func TestAnUpdateThatDiedWithItsLandingIsRepairedLater(t *testing.T) {
	t.Parallel()
	i := interrupt(t, `kill -KILL $PPID; exit 1`)
	ok(os.WriteFile(i.user.Path(".git/"+journalFile), []byte(i.tip+" "+i.commit+"\n"), 0o600))
	_, err := i.user.Try("merge", "--ff-only", i.commit)
	equal(t, err != nil && i.user.Read("a") == "2" && i.user.Has(".git/index.lock"), true)

	ok(i.repo.RepairCheckout(t.Context(), "main", nil))
	equal(t, i.user.Head(), i.tip)
	i.expectWhole(t)
}

func TestFilesThatAPowerCutTookFromAFinishedUpdateComeBack(t *testing.T) {
	t.Parallel()
	user := gittest.New(t)
	tip := user.Head()
	commit := user.Commit("Landed", "empty", "abc", "zeros", "abc", "edited", "abc", "deleted", "abc")
	user.Write(".git/"+journalFile, tip+" "+commit+"\n")
	user.Write("empty", "")
	user.Write("zeros", "\x00\x00\x00")
	user.Write("edited", "ab")
	user.Remove("deleted")

	ok(must(Open(t.Context(), user.Dir)).RepairCheckout(t.Context(), "main", nil))
	equal(t, user.Read("empty")+user.Read("zeros")+user.Read("edited"), "abcabcab")
	equal(t, user.Has("deleted") || user.Has(".git/"+journalFile), false)
}
