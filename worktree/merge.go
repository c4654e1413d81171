package worktree

import (
	"context"
	"errors"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// Conflict is the error of a merge that is not clean.
type Conflict struct {
	Paths []string
	Tree  string // the result, with conflict markers
}

func (c *Conflict) Error() string { return "merge conflict in " + text.QuoteList(c.Paths) }

// IsConflict reports whether err is a *Conflict.
func IsConflict(err error) bool {
	_, ok := errors.AsType[*Conflict](err)
	return ok
}

// Merge returns the tree that results from making on onto the change that
// leads from the commit from to work. History plays no part: after a squash it
// would conflict falsely, and bring deleted files back. The error may be a *Conflict.
func (r *Repo) Merge(ctx context.Context, onto, from, work string) (string, error) {
	trees, err := r.Trees(ctx, onto, from, work)
	if err != nil {
		return "", err
	}
	ours, base, theirs := trees[0], trees[1], trees[2]
	switch {
	case ours == base:
		return theirs, nil
	case theirs == base || theirs == ours:
		return ours, nil
	}
	// Before 2.40, git can be told the merge base only by being given two commits whose histories part there.
	if r.onlyParent(ctx, work) == from {
		theirs = work
	} else if theirs, err = r.Commit(ctx, theirs, "Theirs", from); err != nil {
		return "", err
	}
	if r.leadsStraightTo(ctx, onto, from, theirs) {
		ours = onto
	} else if ours, err = r.Commit(ctx, ours, "Ours", from); err != nil {
		return "", err
	}
	return r.mergeTree(ctx, ours, theirs)
}

// leadsStraightTo reports whether a few commits lead back from tip to an ancestor, with no merge among them, nor avoid.
func (r *Repo) leadsStraightTo(ctx context.Context, tip, ancestor, avoid string) bool {
	const mostCommits = 32
	if !areObjectIDs(tip, avoid) {
		return false
	}
	for i := 0; i < mostCommits && tip != "" && tip != avoid; i++ {
		if tip = r.onlyParent(ctx, tip); tip == ancestor {
			return true
		}
	}
	return false
}

func (r *Repo) mergeTree(ctx context.Context, ours, theirs string) (string, error) {
	out, err := r.git().list(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	switch {
	case err == nil:
		return out[0], nil
	case exited(err, 1) && len(out) > 0: // a bad argument exits 1 too, but prints no tree
		return "", &Conflict{Paths: out[1:], Tree: out[0]}
	}
	return "", err
}

// MergeBase returns the newest commit that commit shares with any of the others, or "" if there is none.
func (r *Repo) MergeBase(ctx context.Context, commit string, others ...string) (string, error) {
	id, err := r.git().line(ctx, append([]string{"merge-base", commit}, others...)...)
	if exited(err, 1) {
		return "", nil
	}
	return id, err
}

// Contains reports whether commit is tip or one of its ancestors. A commit that
// git has collected is neither.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if has, err := r.HasCommit(ctx, commit); err != nil || !has {
		return false, err
	}
	if !areObjectIDs(tip, commit) {
		return r.git().test(ctx, "merge-base", "--is-ancestor", commit, tip)
	}
	if tip == commit {
		return true, nil
	}
	_, err := r.remembered(ctx, "merge-base", "--is-ancestor", commit, tip)
	if exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// ContainsChange reports whether the change from from to work has reached base in any
// way, a squash included: whether making it changes nothing, on the tip or on a
// commit that came after the commit since. The tip alone would miss work that
// was edited afterwards.
func (r *Repo) ContainsChange(ctx context.Context, base, since, from, work string) (bool, error) {
	changes, err := r.Changes(ctx, from, work)
	if err != nil || len(changes) == 0 {
		return err == nil, err
	}
	// These bounds can only make the answer a cautious no.
	const mostPaths, mostCommits = 100, 200
	args := []string{"--literal-pathspecs", "rev-list", "--reverse", base, "^" + since, "--"}
	for _, change := range changes[:min(len(changes), mostPaths)] {
		args = append(args, change.Path)
	}
	out, err := r.git().run(ctx, args...)
	if err != nil {
		return false, err
	}
	commits := append([]string{base}, strings.Fields(out)...)
	commits = commits[:min(len(commits), mostCommits)]
	trees, err := r.Trees(ctx, commits...)
	if err != nil {
		return false, err
	}
	for _, tree := range trees {
		merged, err := r.Merge(ctx, tree, from, work)
		if err != nil && !IsConflict(err) {
			return false, err
		}
		if merged == tree {
			return true, nil
		}
	}
	return false, nil
}
