package worktree

import (
	"context"
)

// Locked runs a function while holding the repository's lock.
type Locked func(context.Context, func() error) error

const notSparse = "core.sparseCheckout=false"

// Checkout makes a throwaway worktree at path, in place of whatever was there. It holds all of commit and nothing else.
// The lock is not held while the files are written.
func (r *Repo) Checkout(ctx context.Context, path, commit string, locked Locked) error {
	if err := r.RemoveCheckout(ctx, path, locked); err != nil {
		return err
	}
	var admin string
	err := locked(ctx, func() (err error) {
		admin, err = r.register(ctx, path, "--detach", path, commit)
		return err
	})
	if err != nil {
		return err
	}
	return r.fill(ctx, path, admin, "-c", notSparse, "read-tree", "--reset", "-u", "HEAD")
}

// RemoveCheckout deletes what Checkout made, if it is there.
func (r *Repo) RemoveCheckout(ctx context.Context, path string, locked Locked) error {
	admin := r.adminDir(path)
	if err := removeAll(path); err != nil || admin == "" {
		return err
	}
	return locked(ctx, func() error { return removeAll(admin) })
}

// Move puts a reviewer's worktree and its branch on another commit. It first pins a snapshot of the worktree in group.
func (r *Repo) Move(ctx context.Context, path, branch, commit, group string) error {
	if _, err := r.Snapshot(ctx, path, group); err != nil {
		return err
	}
	err := r.changeCheckout(ctx, path, func() error {
		return r.in(path, r.adminDir(path)).runAll(ctx,
			[]string{"checkout", "--quiet", "--force", "--no-track", "-B", branch, commit, "--"},
			[]string{"clean", "--quiet", "--force", "-d"},
		)
	})
	if err != nil {
		return err
	}
	return r.CopyIncluded(ctx, path)
}
