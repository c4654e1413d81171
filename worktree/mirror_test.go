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
