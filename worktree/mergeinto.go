package worktree

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/text"
)

// mergeAction is how MergeInto is named in reflogs.
const mergeAction = "wavedeck merge"

const mergeSubject = "Merge the base"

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
	if len(conflicts) > 0 {
		if tree, conflicts, err = r.markAll(ctx, tree, conflicts, onto, s.Commit); err != nil {
			return nil, err
		}
	}
	merge, err := r.Commit(ctx, tree, mergeSubject, s.Commit, onto)
	if err != nil {
		return nil, err
	}
	// Each call leaves a whole worktree. The second refuses to overwrite a file that has changed since the snapshot.
	ctx = context.WithoutCancel(ctx)
	g := r.in(path, r.adminDir(path)).synced().with("GIT_REFLOG_ACTION=" + mergeAction)
	return conflicts, r.changeCheckout(ctx, path, func() error {
		if _, err := g.run(ctx, "reset", "--quiet", "--refresh", s.Commit, "--"); err != nil {
			return err
		}
		crashpoint.Hit("commit before merge")
		defer crashpoint.Hit("merge")
		_, err := g.run(ctx, "-c", "merge.autoStash=false",
			"merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", merge)
		if err == nil {
			r.followSubmodules(ctx, path, s, tree)
		}
		return err
	})
}

// ConflictsFile describes the conflicts that git cannot mark, such as those in a binary or a deleted file.
const ConflictsFile = "UNRESOLVED-CONFLICTS.txt"

// markAll adds ConflictsFile to the result of a merge, if it is needed. That file has conflict markers itself, so the work
// cannot pass until someone has seen to it. markAll returns the tree, and the conflicts with that file among them.
func (r *Repo) markAll(ctx context.Context, tree string, conflicts []string, theirs, own string) (string, []string, error) {
	marked, err := r.AddedMarkers(ctx, theirs, tree)
	unmarked := slices.DeleteFunc(slices.Clone(conflicts), func(path string) bool { return slices.Contains(marked, path) })
	if err != nil || len(unmarked) == 0 {
		return tree, conflicts, err
	}
	lines := []string{
		"<<<<<<< Conflicts with no markers of their own",
		"Each of these paths is binary, or one side has deleted it, renamed it or put a folder in its place.",
		"The worktree has git's guess. A name with a ~ in it is git's, and must not stay.",
		"The other side's version: git show " + theirs + ":PATH",
		"Your version: git show " + own + ":PATH",
		"Decide each one, and then delete this file.",
		"=======",
	}
	for _, path := range unmarked {
		lines = append(lines, text.Escape(path))
	}
	content := strings.Join(append(lines, ">>>>>>> End\n"), "\n")
	tree, err = r.WithFiles(ctx, tree, map[string][]byte{ConflictsFile: []byte(content)})
	return tree, append(conflicts, ConflictsFile), err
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
