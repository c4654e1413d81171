package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// unfinished is the reason on git's lock of a worktree while it is being made.
// Git writes it first and Create removes it last, so a worktree that still has
// it was cut short, and was never handed to anyone.
const unfinished = "wavedeck is creating this worktree"

// Create makes a worktree at path on a new branch that starts at commit. The
// caller holds the repository's lock.
//
// It may be run again after a kill at any point. A finished worktree is left
// alone; a half-made or deleted one is made anew, with the commits its branch
// has. On failure, nothing that this call made is left.
func (r *Repo) Create(ctx context.Context, path, branch, commit string) error {
	if exists(path) {
		admin := r.adminDir(path)
		if admin != "" && !isUnfinished(admin) && exists(filepath.Join(path, ".git")) {
			return nil
		}
		if !isUnfinished(admin) && os.Remove(path) != nil {
			return apperr.Errorf("%q is in the way: it is not a worktree of this repository", path).
				WithHint("move it elsewhere")
		}
	} else if r.add(ctx, path, "--no-track", "-b", branch, path, commit) == nil {
		return nil
	}
	// Commits made on a detached HEAD would go with git's record of a deleted worktree.
	if admin := r.adminDir(path); detachedHead(admin) != "" && !isUnfinished(admin) {
		if _, err := r.Pin(ctx, "detached", detachedHead(admin)); err != nil {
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
	// Only a git that was killed while making this branch can have left this.
	_ = os.Remove(filepath.Join(r.Common, heads, branch+".lock"))
	if tip == "" {
		err = r.add(ctx, path, "--no-track", "-b", branch, path, commit)
	} else {
		err = r.add(ctx, path, path, branch)
	}
	if err != nil {
		_ = r.erase(path)
		// The old value makes git keep a branch that has commits of its own.
		_, _ = r.git().run(ctx, "update-ref", "-d", heads+branch, commit)
	}
	return err
}

func (r *Repo) add(ctx context.Context, path string, args ...string) error {
	if _, err := r.git().run(ctx, append([]string{"worktree", "add", "--quiet", "--lock", "--reason", unfinished}, args...)...); err != nil {
		return err
	}
	return os.Remove(filepath.Join(r.adminDir(path), "locked"))
}

func isUnfinished(admin string) bool {
	reason, _ := os.ReadFile(filepath.Join(admin, "locked"))
	return admin != "" && strings.HasPrefix(string(reason), unfinished)
}

// adminDir returns the folder in which git keeps the index and HEAD of the
// linked worktree at path, or "". The worktree itself may be gone.
func (r *Repo) adminDir(path string) string {
	link := filepath.Join(realPath(path), ".git")
	owns := func(admin string) bool { return readLink(filepath.Join(admin, "gitdir"), "") == link }
	all := filepath.Join(r.Common, "worktrees")
	if admin := filepath.Join(all, filepath.Base(readLink(link, "gitdir: "))); owns(admin) {
		return admin
	}
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		if admin := filepath.Join(all, entry.Name()); owns(admin) {
			return admin
		}
	}
	return ""
}

// realPath resolves the symlinks in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// erase deletes a worktree and git's record of it, whatever they hold. Unlike
// "git worktree prune", it leaves the user's other missing worktrees alone.
func (r *Repo) erase(path string) error {
	admin := r.adminDir(path)
	if err := removeAll(path); err != nil || admin == "" {
		return err
	}
	return os.RemoveAll(admin)
}

// removeAll also removes read-only folders, such as a Go module cache.
func removeAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
