package changes

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// WithSetupFiles returns the commit from, with what setup changed and tree still has just so. Counted from there, those
// files are not the worker's change. Tip is the base's.
func WithSetupFiles(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, from, tree, tip string) (string, error) {
	if w.SetupTree == "" {
		return from, nil
	}
	if isKept, err := repo.HasTree(ctx, w.SetupTree); err != nil || !isKept {
		return from, err
	}
	made, err := repo.Changes(ctx, w.Fork, w.SetupTree)
	if err != nil {
		return "", err
	}
	isTouched, err := differences(ctx, repo, w.SetupTree, tree)
	if err != nil {
		return "", err
	}
	files := slices.DeleteFunc(made, func(c worktree.Change) bool { return isTouched[c.Path] })
	if w.LastLanding() != nil {
		unlanded, err := neverLanded(ctx, repo, w, from, tip)
		if err != nil {
			return "", err
		}
		files = append(files, slices.DeleteFunc(unlanded, func(c worktree.Change) bool { return !isTouched[c.Path] })...)
	}
	withFiles, err := repo.Overlay(ctx, from, files)
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, withFiles, "Origin", from)
}

// neverLanded returns the changes that take setup's files out of a snapshot that landed without them. If the worker
// edits such a file later, all of it is the worker's change.
func neverLanded(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, snapshot, tip string) ([]worktree.Change, error) {
	wasTouched, err := differences(ctx, repo, w.SetupTree, snapshot)
	if err != nil {
		return nil, err
	}
	baseLacks, err := differences(ctx, repo, w.SetupTree, tip)
	if err != nil {
		return nil, err
	}
	undo, err := repo.Changes(ctx, w.SetupTree, w.Fork)
	return slices.DeleteFunc(undo, func(c worktree.Change) bool { return wasTouched[c.Path] || !baseLacks[c.Path] }), err
}

func differences(ctx context.Context, repo *worktree.Repo, a, b string) (map[string]bool, error) {
	changed, err := repo.Changes(ctx, a, b)
	differs := map[string]bool{}
	for _, c := range changed {
		differs[c.Path] = true
	}
	return differs, err
}
