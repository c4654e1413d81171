package worktree

import (
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestRefsReadFromFilesAgreeWithGit(t *testing.T) {
	t.Parallel()
	for taken, want := range map[string]string{
		"other": "wave/a", "wave/ab": "wave/a", "wave/a": "wave/a.2", "wave/A": "wave/a.2", "Wave/a": "wave/a.2",
		"wave/a/b": "wave/a.2", "wave": "wave-a", "WAVE": "wave-a",
	} {
		user := gittest.New(t)
		repo := must(Open(t.Context(), user.Dir))
		user.Git("switch", "-qc", taken)
		for _, loose := range []bool{!user.Has(".git/reftable"), false} {
			_, fromFiles := repo.looseHead()
			equal(t, fromFiles, loose)
			equal(t, must(repo.Resolve(t.Context(), "")), must(repo.Resolve(t.Context(), "HEAD")))
			equal(t, must(repo.FreeBranch(t.Context(), "wave/"+"a")), want)
			user.Git("pack-refs", "--all")
		}
	}
}
