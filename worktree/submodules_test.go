package worktree

import (
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestAMergeLeavesNoSubmoduleAsTheWorkersChange(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"moved", "removed", "cannot fetch", "edited"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lib := gittest.New(t, "v", "1")
			repo, user, tree := fork(t, "f", "1")
			const allow = "protocol.file.allow=always"
			user.Git("-c", allow, "submodule", "add", lib.Dir, "lib")
			from := user.Commit("Add lib")
			tree.Git("merge", "--ff-only", from)
			tree.Git("-c", allow, "submodule", "update", "--init")
			lib.Commit("Two", "v", "2")
			user.Git("-C", "lib", "pull", "origin", "main")
			switch name {
			case "moved":
				tree.Git("-C", "lib", "fetch")
			case "removed":
				user.Git("rm", "-f", "lib")
			case "cannot fetch":
				tree.Git("-C", "lib", "remote", "set-url", "origin", lib.Path("missing"))
			case "edited":
				tree.Write("lib/v", "mine")
			}
			onto := user.Commit("Change lib")
			tree.Write("f", "2")
			must(repo.MergeInto(t.Context(), tree.Dir, must(repo.Snapshot(t.Context(), tree.Dir, "s")), from, onto))

			now := must(repo.Capture(t.Context(), tree.Dir))
			equal(t, len(now.Uncaptured) > 0, name == "edited")
			equal(t, len(must(repo.Changes(t.Context(), onto, now.Tree))), 1)
			if equal(t, tree.Has("lib"), name != "removed"); name != "removed" {
				equal(t, tree.Read("lib/v"), map[string]string{"moved": "2", "cannot fetch": "1", "edited": "mine"}[name])
			}
		})
	}
}
