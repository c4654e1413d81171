package verify

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/worktree"
)

// withoutOthersPushes returns the changes, less those to files that are just as they were when the worktree took in
// someone else's commit from the worker's branch. The worker's scope does not bind its colleagues.
func (e *verifier) withoutOthersPushes(ctx context.Context) ([]worktree.Change, error) {
	if e.w.Remote == nil || e.w.Remote.Taken == "" {
		return e.changes, nil
	}
	taken := e.w.Remote.Taken
	base, err := e.repo.MergeBase(ctx, taken, e.onto)
	if err != nil || base == "" {
		return e.changes, err
	}
	theirs, err := e.repo.Merge(ctx, e.onto, base, taken)
	if worktree.IsConflict(err) {
		theirs = taken
	} else if err != nil {
		return nil, err
	}
	since, err := e.repo.Changes(ctx, theirs, e.verdict.Merged)
	own := paths(since)
	return slices.DeleteFunc(slices.Clone(e.changes), func(c worktree.Change) bool { return !slices.Contains(own, c.Path) }), err
}
