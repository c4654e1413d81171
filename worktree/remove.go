package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/listing"
)

// Preserve pins one commit in group, and returns its ref. The commit has the inventory's tree. Its parents are the
// inventory's own commits and those in more. Removing the worktree then loses only what is Uncaptured or Ignored.
func (r *Repo) Preserve(ctx context.Context, inv Inventory, group string, more ...string) (string, error) {
	commit, err := r.commitInventory(ctx, inv, more)
	if err != nil {
		return "", err
	}
	return r.Pin(ctx, group, commit)
}

// Preserved returns the newest ref that Preserve has made in a group, of those that hold the inventory's branch. It returns
// "" if there is none.
func (r *Repo) Preserved(ctx context.Context, inv Inventory, group string) (string, error) {
	args := []string{"for-each-ref", "--format=%(refname)", "--sort=-committerdate", "--count=1"}
	if inv.branchTip != "" {
		args = append(args, "--contains", inv.branchTip)
	}
	return r.git().line(ctx, append(args, pins+group+"/*")...)
}

func (r *Repo) commitInventory(ctx context.Context, inv Inventory, more []string) (string, error) {
	parents := slices.Concat([]string{inv.Head}, inv.tips, more)
	if len(inv.staged) > 0 {
		tree, err := r.Overlay(ctx, inv.Tree, inv.staged)
		if err != nil {
			return "", err
		}
		index, err := r.Commit(ctx, tree, "Staged files", inv.Head)
		if err != nil {
			return "", err
		}
		parents = append(parents, index)
	}
	return r.Commit(ctx, inv.Tree, "Last snapshot of a removed worktree", parents...)
}

// MoveToTrash renames the worktree at path to trash, and then deletes its admin folder. A kill therefore never leaves a
// worktree with half its files. It checks nothing, so call Inspect first. The caller holds the repository's lock.
func (r *Repo) MoveToTrash(path, trash string) error {
	if exists(path) {
		if err := listing.RemoveAll(trash); err != nil {
			return err
		}
		if err := os.Rename(path, trash); err != nil {
			return err
		}
	}
	return r.erase(path)
}

// EmptyTrash deletes the files in a folder that MoveToTrash made, and keeps the folder.
func EmptyTrash(trash string) error {
	entries, err := os.ReadDir(trash)
	for _, entry := range entries {
		err = errors.Join(err, listing.RemoveAll(filepath.Join(trash, entry.Name())))
	}
	return err
}

// DeleteBranch deletes the branch that the inventory was made of. It keeps a branch that has moved since, or that some
// checkout is on.
func (r *Repo) DeleteBranch(ctx context.Context, branch string, inv Inventory) error {
	if inv.branchTip == "" {
		return nil
	}
	if unused, err := r.isUnusedAt(ctx, branch, inv.branchTip); err != nil || !unused {
		return err
	}
	_, err := r.git().run(ctx, "update-ref", "-d", heads+branch, inv.branchTip)
	return err
}

// DeleteRef deletes a ref, if it exists.
func (r *Repo) DeleteRef(ctx context.Context, ref string) error {
	_, err := r.git().run(ctx, "update-ref", "--no-deref", "-d", ref)
	return err
}

// isUnusedAt reports whether the branch is at commit, and no checkout is on it.
func (r *Repo) isUnusedAt(ctx context.Context, branch, commit string) (bool, error) {
	out, err := r.git().run(ctx, "for-each-ref", "--format=%(objectname)%(worktreepath)", heads+branch)
	return strings.TrimSpace(out) == commit, err
}
