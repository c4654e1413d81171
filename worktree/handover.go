package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/disk"
)

// A seed is a commit of the uncommitted files that a worker started from. When that worker lands, the user's copies of
// those files give way to the landing, unless the user has changed them since.
const (
	// asideFile, in a checkout's admin folder, has a tip, a seed, and the paths that were cleared for a landing.
	asideFile = "wavedeck-set-aside"
	// handedOverRef keeps each such seed in its reflog, since the worker may have rewritten what the user began.
	handedOverRef = "refs/wavedeck/handed-over"
)

// seedHolding returns the seed that has all that is uncommitted at the paths. If none has, it refuses the landing.
func (u *checkoutUpdate) seedHolding(ctx context.Context, seeds, paths []string) (string, error) {
	blocking := paths
	for _, seed := range seeds {
		lacking, err := u.notHeldBy(ctx, seed, paths)
		if err != nil || len(lacking) == 0 {
			return seed, err
		}
		if len(lacking) < len(blocking) {
			blocking = lacking
		}
	}
	return "", inTheWay(u.git.dir, blocking)
}

// notHeldBy returns those of the paths at which the checkout or its index has something that the seed lacks.
func (u *checkoutUpdate) notHeldBy(ctx context.Context, seed string, paths []string) ([]string, error) {
	files, err := captureCheckout(ctx, git{dir: u.git.dir}, func(path string) bool { return !slices.Contains(paths, path) })
	if err != nil {
		return nil, err
	}
	stagedSince := func(commit string) ([]string, error) {
		return u.git.list(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "-z", commit, "--")
	}
	begun, begunErr := u.repo.Changes(ctx, seed+"^", seed)
	edited, editedErr := u.repo.Changes(ctx, seed, files)
	staged, stagedErr := stagedSince("HEAD")
	unlikeSeed, seedErr := stagedSince(seed)
	if err := errors.Join(begunErr, editedErr, stagedErr, seedErr); err != nil {
		return nil, err
	}
	isHeld := map[string]bool{}
	for _, change := range begun {
		// A capture does not see an ignored file that stands where the seed has none.
		isHeld[change.Path] = change.Status != Deleted || !isFileInside(u.git.dir, change.Path)
	}
	for _, change := range edited {
		delete(isHeld, change.Path)
	}
	for _, path := range staged {
		if slices.Contains(unlikeSeed, path) {
			delete(isHeld, path)
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return isHeld[path] }), nil
}

// setAside gives the paths the tip's version. The seed must hold what they have now. putBack undoes it.
func (u *checkoutUpdate) setAside(ctx context.Context, tip, seed string, paths []string) error {
	if _, err := u.git.run(ctx, "update-ref", "--create-reflog", "-m", landAction, handedOverRef, seed); err != nil {
		return err
	}
	note := joinNUL(append([]string{tip, seed}, paths...))
	if err := disk.WriteFile(filepath.Join(u.admin, asideFile), note); err != nil {
		return err
	}
	for _, path := range paths {
		if isFileInside(u.git.dir, path) {
			if err := os.Remove(filepath.Join(u.git.dir, path)); err != nil {
				return err
			}
		}
	}
	return u.checkOutFromHead(ctx, paths)
}

// putBack returns the files that were set aside, unstaged, unless the checkout has moved on. It leaves a file that has
// been written since.
func (u *checkoutUpdate) putBack(ctx context.Context) error {
	file := filepath.Join(u.admin, asideFile)
	note, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	head, err := u.git.lookup(ctx, "HEAD")
	if err != nil {
		return err
	}
	if fields := splitNUL(string(note)); len(fields) > 2 && fields[0] == head {
		if err := cmp.Or(u.restoreFrom(ctx, fields[1], fields[2:]), disk.SyncAll(u.git.dir)); err != nil {
			return apperr.Errorf("your uncommitted files in %q could not be put back: %w", u.git.dir, err).
				WithHint("commit %.12s has them; fix the cause, then land again", fields[1])
		}
	}
	return os.Remove(file)
}

func (u *checkoutUpdate) restoreFrom(ctx context.Context, seed string, paths []string) error {
	status := []string{"--literal-pathspecs", "status", "-z", "--porcelain", "--no-renames", "--untracked-files=all", "--ignored", "--"}
	dirty, err := u.git.list(ctx, append(status, paths...)...)
	if err != nil {
		return err
	}
	for _, record := range dirty {
		if written := record[len("XY "):]; isFileInside(u.git.dir, written) {
			paths = slices.DeleteFunc(paths, func(path string) bool { return path == written })
		}
	}
	// Git refuses a path that neither the seed nor the index has.
	known, err := u.git.list(ctx, "ls-files", "-z", "--with-tree="+seed)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains(known, path) })
	if err != nil || len(paths) == 0 {
		return err
	}
	_, err = u.git.input(joinNUL(paths)).
		run(ctx, "--literal-pathspecs", "restore", "--worktree", "--source="+seed, "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}
