package worktree

import (
	"strings"
	"testing"
)

func TestTheReportFolderIsListedAsIgnoredOnlyIfItHoldsAText(t *testing.T) {
	t.Parallel()
	repo, _, tree := fork(t)
	ok(MakeReportFolder(tree.Dir))
	ignored := func() string { return strings.Join(must(repo.Inspect(t.Context(), tree.Dir, "wave/w")).Ignored, " ") }
	equal(t, ignored(), "")
	tree.Write(ReportFile, "never handed in")
	equal(t, ignored(), ReportFolder+"/")
}
