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

// copiesFile, in a worktree's admin folder, lists what Copy put in the worktree. Snapshots leave those names out.
const copiesFile = "wavedeck-copies"

// partial ends the name of a copy that is still being written.
const partial = ".wavedeck-partial"

// CopyIncluded copies the included files into the worktree at path.
func (r *Repo) CopyIncluded(ctx context.Context, path string) error {
	included, err := r.Included(ctx, path)
	if err != nil {
		return err
	}
	return r.Copy(included, path)
}

// Copy copies included files into the worktree at path. It overwrites nothing, so it may be run again. The copies never
// enter a snapshot, whatever becomes of .gitignore.
func (r *Repo) Copy(included Included, path string) error {
	included.names = slices.DeleteFunc(slices.Clone(included.names), func(name string) bool {
		return exists(filepath.Join(path, name))
	})
	if len(included.names) == 0 {
		return nil
	}
	admin := r.adminDir(path)
	if admin == "" {
		return missing(path)
	}
	// The list is written first, so that a kill cannot leave a secret that is not on it.
	if err := recordCopies(admin, included); err != nil {
		return fmt.Errorf("%s: %w", IncludeFile, err)
	}
	// Writing through a root keeps a symlinked folder in the worktree from leading a copy out of it.
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range included.names {
		if err := copyAtomically(root, filepath.Clean(name), filepath.Join(included.root, name)); err != nil {
			return fmt.Errorf("%s: %w", IncludeFile, err)
		}
	}
	return nil
}

// copies returns the names that Copy has put in the worktree of an admin folder.
func copies(admin string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(admin, copiesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return splitNUL(string(data)), err
}

func recordCopies(admin string, included Included) error {
	names, err := copies(admin)
	if err != nil {
		return err
	}
	for _, name := range included.names {
		files, err := included.files(name)
		if err != nil {
			return err
		}
		names = append(names, files...)
		// Git names a clone with a slash while it is untracked, and without one once it has been added. If its git
		// folder is deleted, git names each of its files.
		if isClone(name) {
			names = append(names, name, strings.TrimSuffix(name, "/"))
		}
	}
	return renameio.WriteFile(filepath.Join(admin, copiesFile), []byte(joinNUL(names)), 0o600)
}

// copyAtomically copies the file, link or folder at source to name in root. The copy gets its name once it is whole.
func copyAtomically(root *os.Root, name, source string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := root.RemoveAll(name + partial); err != nil {
		return err
	}
	if err := copyTree(root, name+partial, source); err != nil {
		_ = root.RemoveAll(name + partial)
		return err
	}
	return root.Rename(name+partial, name)
}

func copyTree(root *os.Root, name, source string) error {
	return filepath.WalkDir(source, func(from string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := name + strings.TrimPrefix(from, source)
		switch {
		case entry.IsDir():
			return root.Mkdir(to, 0o777)
		case entry.Name() == ".git":
			return nil // this names a git folder elsewhere, which the copy must not share with the original
		case entry.Type() == fs.ModeSymlink:
			return copyLink(root, to, from)
		case entry.Type().IsRegular():
			return copyFile(root, to, from)
		}
		return nil // a socket or a pipe has no content
	})
}

func copyLink(root *os.Root, name, source string) error {
	target, err := os.Readlink(source)
	if err != nil {
		return err
	}
	// A relative link that leads out of the checkout would dangle in the worktree.
	if !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		target = relativeTo(filepath.Dir(source), target)
	}
	return root.Symlink(target, name)
}

func copyFile(root *os.Root, name, source string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
