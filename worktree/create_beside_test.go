package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestCreateBesideAWorktreeOfTheSameName(t *testing.T) {
	for name, config := range map[string][]string{
		"plain":               {"core.abbrev", "12"},
		"a config for each":   {"extensions.worktreeConfig", "true"},
		"shared with a group": {"core.sharedRepository", "group"},
	} {
		t.Run(name, func(t *testing.T) {
			user := gittest.New(t)
			user.Git("config", config[0], config[1])
			repo, trees := must(Open(t.Context(), user.Dir)), gittest.TempDir(t)
			// The user's worktree has the name that the worker's would get.
			theirs, ours := gittest.At(t, filepath.Join(trees, "theirs", "w")), gittest.At(t, filepath.Join(trees, "our trees", "w"))
			user.Git("worktree", "add", "-q", "-b", "topic", theirs.Dir)
			ok(repo.Create(t.Context(), ours.Dir, "wave/w", user.Head()))

			equal(t, theirs.Git("branch", "--show-current"), "topic")
			equal(t, ours.Git("status", "--short", "--branch"), "## wave/w")
			equal(t, user.Git("worktree", "prune", "--dry-run", "--verbose"), "")
			equal(t, strings.Contains(user.Git("worktree", "list", "--porcelain"), "worktree "+ours.Dir+"\n"), true)
			equal(t, ours.Git("log", "--walk-reflogs", "--format=%H"), theirs.Git("log", "--walk-reflogs", "--format=%H"))
			_, err := user.Try("switch", "wave/w")
			equal(t, err != nil, true)

			equal(t, ours.Commit("Work", "a", "1"), user.Git("rev-parse", "wave/w"))
			user.Git("fsck")
			user.Git("worktree", "remove", ours.Dir)
			equal(t, len(must(os.ReadDir(filepath.Join(repo.Common, "worktrees")))), 1)
		})
	}
}
