package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// copiesFile, in a worktree's admin folder, lists what CopyIncluded put there.
const copiesFile = "wavedeck-copies"

// CopyIncluded copies into the worktree at path the files of the main checkout
// that git ignores and .worktreeinclude lists (in .gitignore's syntax). It
// overwrites nothing, so it may be run again. The copies never enter a
// snapshot, whatever becomes of .gitignore. With no such list it calls no git.
func (r *Repo) CopyIncluded(ctx context.Context, path string) error {
	list := filepath.Join(r.Main, ".worktreeinclude")
	if r.Main == "" || !exists(list) {
		return nil
	}
	admin := r.adminDir(path)
	if admin == "" {
		return missing(path)
	}
	listed, err := r.git().list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+list)
	if err != nil || len(listed) == 0 {
		return err
	}
	for i, name := range listed {
		listed[i] = "./" + name // or a leading colon would be read as pathspec magic
	}
	names, err := r.git().input(joinNUL(listed)).list(ctx, "check-ignore", "-z", "--stdin", "--no-index")
	if err != nil && !exited(err, 1) {
		return err
	}
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "./")
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasSuffix(name, "/") || exists(filepath.Join(path, name))
	})
	if len(names) == 0 {
		return nil
	}
	// The list comes first, so that no kill leaves a secret that is not on it.
	earlier, err := copies(admin)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(admin, copiesFile), []byte(joinNUL(slices.Concat(earlier, names))), 0o600); err != nil {
		return err
	}
	// A root keeps a symlinked folder in the worktree from leading a copy out of it.
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := copyInto(root, name, filepath.Join(r.Main, name)); err != nil {
			return fmt.Errorf(".worktreeinclude: %w", err)
		}
	}
	return nil
}

func copies(admin string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(admin, copiesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return splitNUL(string(data)), err
}

// partial ends the name of a copy that is still being written.
const partial = ".wavedeck-partial"

func copyInto(root *os.Root, name, source string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(source); err == nil {
		// A relative link out of the checkout would dangle from the worktree.
		if !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			target = relativeTo(filepath.Dir(source), target)
		}
		return root.Symlink(target, name)
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	_ = root.Remove(name + partial)
	out, err := root.OpenFile(name+partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		_ = root.Remove(name + partial)
		return err
	}
	return root.Rename(name+partial, name)
}

// ErrMissing means that a worktree is gone, or is no longer known to git.
var ErrMissing = errors.New("the worktree is missing")

func missing(path string) error { return fmt.Errorf("%w: %q", ErrMissing, path) }
