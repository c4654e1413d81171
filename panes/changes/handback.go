package changes

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Merged says what merging the base into a worktree has left for its worker.
type Merged struct {
	Conflicts []string // paths
	Others    []string // the messages of the base's commits that changed those paths
}

// MergeBase merges the worker's merge target into its worktree, and leaves any conflicts in the files. The worker must
// not be at work. After a kill it may be called again, and then finds the markers that it left.
func MergeBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (merged Merged, err error) {
	now, err := machine.TreeOf(repo, w).Snapshot(ctx)
	if err != nil {
		return merged, err
	}
	target, err := MergeTargetOf(ctx, repo, w)
	if err != nil {
		return merged, err
	}
	origin, err := OriginOf(ctx, repo, w, now.Head, target.Base.Commit)
	if err != nil {
		return merged, err
	}
	if now.Paused != "" || len(now.Unmerged) > 0 || origin.Unrelated {
		return merged, apperr.Errorf("the base cannot be merged into %q: its worktree has an unfinished git operation, "+
			"or is on another history", w.Name).WithHint(`"wavedeck verify %s" says which`, w.Name)
	}
	hasTarget, err := repo.Contains(ctx, now.Head, target.Commit)
	if err == nil && hasTarget {
		merged.Conflicts, err = repo.AddedMarkers(ctx, target.Commit, now.Tree)
	} else if err == nil {
		merged.Conflicts, err = machine.TreeOf(repo, w).MergeInto(ctx, now, origin.From, target.Commit)
	}
	if err != nil || len(merged.Conflicts) == 0 {
		return merged, err
	}
	const mostCommits = 5
	commits, _ := repo.CommitsTouching(ctx, target.Commit, w.Fork, mostCommits, merged.Conflicts) // it is only context
	for _, commit := range slices.Backward(commits) {
		merged.Others = append(merged.Others, commit.Message)
	}
	return merged, nil
}
