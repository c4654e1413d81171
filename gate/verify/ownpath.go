package verify

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// ownPath finds work that names its own worktree. A check would read the worktree through that path and pass, and the
// base would break when the worker is pruned.
func (e *verifier) ownPath(ctx context.Context, otherwise stepResult) (stepResult, error) {
	// The last folders name the repository and the worker, whether the path starts with ~, with .. or with a link.
	const lastFolders = 3
	folders := strings.Split(e.w.WorktreeOnMachine(), "/")
	ending := strings.Join(folders[max(0, len(folders)-lastFolders):], "/")
	files, err := e.repo.AddedText(ctx, e.origin.From, e.snapshot.Tree, ending)
	if len(files) == 0 {
		return otherwise, err
	}
	return resultf(worker.Inconclusive, "the work adds the path of its own worktree to %s\n"+
		"that folder is deleted after the work lands; use a path that is relative to the repository", text.QuoteList(files))
}
