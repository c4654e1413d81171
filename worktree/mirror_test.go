package worktree

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestAMirrorGetsTheIgnoreRulesThatGitReads(t *testing.T) {
	config := gittest.At(t, gittest.TempDir(t))
	config.Write("git/ignore", "*.secret\n")
	t.Setenv("XDG_CONFIG_HOME", config.Dir)
	repo := must(Open(t.Context(), gittest.New(t).Dir))
	equal(t, strings.Contains(must(repo.Traits(t.Context())).Exclude, "*.secret\n"), true)
}

func TestALockThatGitLeftDoesNotStopAStateFromBeingKept(t *testing.T) {
	repo, user, _ := fork(t)
	if repo.usesReftable() {
		t.Skip("reftable has one lock for all refs, which may be anyone's")
	}
	user.Write(".git/"+pins+"group/look.lock", "")
	ok(repo.KeepState(t.Context(), TreeState{Carrier: user.Head()}, "group", "wave/w", ""))
	equal(t, user.Git("rev-parse", pins+"group/look"), user.Head())
}
