package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/listing"
)

// unfinished is the reason on git's lock of a worktree while it is being made. The lock is written first and
// removed last. So a worktree that still has it was interrupted, and was never given to anyone.
const unfinished = "wavedeck is creating this worktree"

// Create makes a worktree at path, on a new branch that starts at commit. The caller holds the repository's lock.
//
// It may be run again after a kill at any point. A finished worktree is kept. A half-made or deleted one is made again,
// with the commits that its branch has. On failure no worktree is left, and a branch that was there before stays.
func (r *Repo) Create(ctx context.Context, path, branch, commit string) error {
	if !exists(path) {
		// This fails if an earlier call left a branch or an admin folder, which recreate deals with.
		if r.add(ctx, path, branch, commit) == nil {
			return nil
		}
		return r.recreate(ctx, path, branch, commit)
	}
	r.removeLocksOfLastBoot()
	admin := r.adminDir(path)
	hasGitFile := exists(filepath.Join(path, ".git"))
	switch {
	case isUnfinished(admin):
		return r.recreate(ctx, path, branch, commit)
	case admin != "" && hasGitFile:
		return r.repairLink(path, admin)
	case hasGitFile:
		return r.missing(path)
	}
	if os.Remove(path) != nil { // only an empty folder can be removed
		return apperr.Errorf("%q is in the way: it is not a worktree of this repository", path).
			WithHint("move it elsewhere")
	}
	return r.recreate(ctx, path, branch, commit)
}

// repairLink points the worktree's .git file at its admin folder again, if the repository has moved.
func (r *Repo) repairLink(path, admin string) error {
	if !r.NeedsRepair(path) {
		return nil
	}
	return os.WriteFile(filepath.Join(path, ".git"), []byte("gitdir: "+admin+"\n"), 0o666)
}

// recreate makes the worktree in place of whatever an earlier one left.
func (r *Repo) recreate(ctx context.Context, path, branch, commit string) error {
	_ = r.SyncPrivateGit(ctx, path) // a sandbox's git folder that cannot be read has nothing to save
	// Commits on a detached HEAD would be lost with the admin folder.
	head, err := r.readHead(ctx, r.adminDir(path))
	if err != nil {
		return err
	}
	if head.detached {
		if _, err := r.Pin(ctx, "detached", head.commit); err != nil {
			return err
		}
	}
	if err := r.erase(path); err != nil {
		return err
	}
	tip, err := r.git().lookup(ctx, heads+branch)
	if err != nil {
		return err
	}
	// A git that was killed while making this branch has left this file. With reftable there is one lock for all branches,
	// which may be anyone's, so that is left for the user.
	outwaitLock(ctx, filepath.Join(r.Common, heads, branch+".lock"))
	if tip != "" {
		commit = ""
	}
	if err = r.add(ctx, path, branch, commit); err != nil {
		_ = r.erase(path)
	}
	return err
}

// add registers a worktree on a branch, as register does, and writes its files. If they cannot be written, it deletes a
// branch that it has made. Any other may be in use.
func (r *Repo) add(ctx context.Context, path, branch, commit string) error {
	admin, err := r.register(ctx, path, branch, commit)
	if err != nil {
		return err
	}
	if err = r.fill(ctx, path, admin, "reset", "--hard", "--quiet"); err != nil && commit != "" {
		_ = r.erase(path)
		_, _ = r.git().run(context.WithoutCancel(ctx), "update-ref", "-d", heads+branch, commit)
	}
	return err
}

// fill writes a new worktree's files with the given git command, and marks the worktree as finished.
func (r *Repo) fill(ctx context.Context, path, admin string, command ...string) error {
	// With git-crypt, the files can be written only once the admin folder has the keys.
	if err := r.copyKeys(admin); err != nil {
		return err
	}
	if err := cmp.Or[Filler](r.filler, fromGit{}).Fill(ctx, EmptyCheckout{r, path, admin, command}); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(admin, witnessFile), []byte(witness), 0o600); err != nil {
		return err
	}
	return os.Remove(filepath.Join(admin, "locked"))
}

func isUnfinished(admin string) bool {
	if admin == "" {
		return false
	}
	reason, _ := os.ReadFile(filepath.Join(admin, "locked"))
	return strings.HasPrefix(string(reason), unfinished) || isTorn(admin)
}

// Syncing a new worktree would cost more than making it. Instead, witnessFile is written last, in the admin folder, and is
// not synced either. The system writes files out in the order of their age, so if a power cut took some, it took this one.
const (
	witnessFile = "wavedeck-written"
	witness     = "whole\n"
)

// isTorn reports whether the power was cut before a new worktree had reached the disk. Its worker had made no report,
// because a report syncs everything.
func isTorn(admin string) bool {
	if content, err := os.ReadFile(filepath.Join(admin, witnessFile)); err == nil {
		return string(content) != witness
	}
	isEmpty := func(name string) bool {
		info, err := os.Stat(filepath.Join(admin, name))
		return err == nil && info.Size() == 0
	}
	return isEmpty("locked") && isEmpty("gitdir") // the cut came while it was being made
}

// IsLost reports whether the worktree at path was deleted, was never finished, or was torn by a power cut.
func (r *Repo) IsLost(path string) bool { return !exists(path) || isUnfinished(r.adminDir(path)) }

// erase deletes a worktree and its admin folder, whatever they hold. Unlike "git worktree prune", it leaves the user's
// other missing worktrees alone.
func (r *Repo) erase(path string) error {
	admin := r.adminDir(path)
	if err := listing.RemoveAll(path); err != nil || admin == "" {
		return err
	}
	return listing.RemoveAll(admin)
}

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
		admin, err = r.register(ctx, path, "", commit)
		return err
	})
	if err != nil {
		return err
	}
	// Unlike reset and read-tree, checkout uses every core to compare the files of a reused folder with its index.
	return r.fill(ctx, path, admin, "-c", notSparse, "checkout", "--quiet", "--force")
}

// RemoveCheckout deletes what Checkout made, if it is there.
func (r *Repo) RemoveCheckout(ctx context.Context, path string, locked Locked) error {
	admin := r.adminDir(path)
	if err := listing.RemoveAll(path); err != nil || admin == "" {
		return err
	}
	return locked(ctx, func() error { return listing.RemoveAll(admin) })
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
