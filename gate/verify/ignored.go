package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// checkAndNameIgnored adds to a failed check the files that the worker wrote and git ignores. With those, the check
// passes in the worktree, and the worker cannot see why it fails here.
func (e *verifier) checkAndNameIgnored(ctx context.Context) (stepResult, error) {
	found, err := e.check(ctx)
	if err != nil || found.result != worker.Fail {
		return found, err
	}
	inventory, _ := machine.TreeOf(e.repo, e.w).Inspect(ctx, e.w.Fork) // the failure stands without it
	files := slices.DeleteFunc(inventory.Written, func(file string) bool {
		return slices.Contains(inventory.LikelyOutput, file) && !mentionsSourceFolder(e.verdict.Output, file)
	})
	if len(files) > 0 {
		note := "\n[wavedeck: git ignores " + text.QuoteList(files) + " in the worktree, and ignored files are not part of the work]"
		found.detail += note
		if e.verdict.Output != "" {
			e.verdict.Output += note
		}
	}
	return found, nil
}

// mentionsSourceFolder reports whether the output names a folder such as src/build, which a pattern that was meant for
// build output has caught. Stack traces name installed packages all the time, so those do not count.
func mentionsSourceFolder(output, file string) bool {
	folders := strings.Split(path.Dir(file), "/")
	if len(folders) < 2 || slices.Contains(folders, "node_modules") || slices.Contains(folders, "site-packages") {
		return false
	}
	parent, last := folders[len(folders)-2], folders[len(folders)-1]
	return slices.Contains([]string{"build", "dist", "out", "target", "coverage", "vendor"}, last) &&
		(strings.Contains(output, parent+"/"+last) || strings.Contains(output, parent+"."+last))
}
