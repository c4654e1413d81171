package worktree

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
)

// mergeAction is how MergeInto is named in reflogs.
const mergeAction = "wavedeck merge"

// MergeInto brings the commit onto into the worktree at path, whose files are those of the snapshot and whose own change
// is counted from the commit from. It commits the snapshot, and then a merge. Conflicts stay in that merge as markers, so
// no git operation is left paused. It returns the paths that conflict.
func (r *Repo) MergeInto(ctx context.Context, path string, s Snapshot, from, onto string) (conflicts []string, err error) {
	tree, err := r.Merge(ctx, onto, from, s.Tree)
	if conflict, ok := errors.AsType[*Conflict](err); ok {
		tree, conflicts = conflict.Tree, conflict.Paths
	} else if err != nil {
		return nil, err
	}
	merge, err := r.Commit(ctx, tree, "Merge the base", s.Commit, onto)
	if err != nil {
		return nil, err
	}
	// Each call leaves a whole worktree. The second refuses to overwrite a file that has changed since the snapshot.
	ctx = context.WithoutCancel(ctx)
	g := r.in(path, r.adminDir(path)).synced().with("GIT_REFLOG_ACTION=" + mergeAction)
	if _, err := g.run(ctx, "reset", "--quiet", "--refresh", s.Commit, "--"); err != nil {
		return nil, err
	}
	crashpoint.Hit("commit before merge")
	defer crashpoint.Hit("merge")
	_, err = g.run(ctx, "-c", "merge.autoStash=false",
		"merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", merge)
	return conflicts, err
}

// CommitsTouching lists, newest first, up to limit commits of tip that change any of the paths, and that other lacks.
func (r *Repo) CommitsTouching(ctx context.Context, tip, other string, limit int, paths []string) ([]LoggedCommit, error) {
	const mostPaths = 100
	var pathspecs []string
	for _, path := range paths[:min(len(paths), mostPaths)] {
		pathspecs = append(pathspecs, ":(top,literal)"+path)
	}
	commits, err := r.logOfPaths(ctx, []string{"--no-merges", tip, "^" + other}, pathspecs)
	return commits[:min(len(commits), limit)], err
}
