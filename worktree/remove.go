package worktree

import (
	"context"
	"os"
	"slices"
	"strings"
)

// Preserve pins one commit in group that has the tree of h and, as parents,
// all its history and the given commits. It returns the ref. Only what is
// Unheld or Ignored is then lost by removing the worktree.
func (r *Repo) Preserve(ctx context.Context, h Inventory, group string, more ...string) (string, error) {
	parents := slices.Concat([]string{h.Head}, h.tips, more)
	if len(h.staged) > 0 {
		tree, err := r.Overlay(ctx, h.Tree, h.staged)
		if err != nil {
			return "", err
		}
		index, err := r.Commit(ctx, tree, "Staged files", h.Head)
		if err != nil {
			return "", err
		}
		parents = append(parents, index)
	}
	commit, err := r.Commit(ctx, h.Tree, "Last snapshot of a removed worktree", parents...)
	if err != nil {
		return "", err
	}
	return r.Pin(ctx, group, commit)
}

// MoveToTrash takes the worktree at path out of git in two steps, the first of
// which moves its folder to trash: a kill never leaves half its files. It
// checks nothing, so Inspect comes first. The caller holds the repository's lock.
func (r *Repo) MoveToTrash(path, trash string) error {
	if exists(path) {
		if err := removeAll(trash); err != nil {
			return err
		}
		if err := os.Rename(path, trash); err != nil {
			return err
		}
	}
	return r.erase(path)
}

// DeleteTrash deletes a folder that Retire has filled.
func DeleteTrash(trash string) error { return removeAll(trash) }

// DeleteBranch deletes the branch that h was taken from. It leaves one that has
// moved since, or that some checkout is on.
func (r *Repo) DeleteBranch(ctx context.Context, branch string, h Inventory) error {
	out, err := r.git().run(ctx, "for-each-ref", "--format=%(objectname)%(worktreepath)", heads+branch)
	if err != nil || h.branchTip == "" || strings.TrimSpace(out) != h.branchTip {
		return err
	}
	_, err = r.git().run(ctx, "update-ref", "-d", heads+branch, h.branchTip)
	return err
}
