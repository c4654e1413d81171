package worktree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// writeNew makes a file in root that does not exist yet.
func writeNew(root *os.Root, name string, perm fs.FileMode, write func(*os.File) error) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// copyToNew is writeNew for the content of a reader.
func copyToNew(root *os.Root, name string, perm fs.FileMode, content io.Reader) error {
	return writeNew(root, name, perm, func(file *os.File) error {
		_, err := io.Copy(file, content)
		return err
	})
}

// realPath resolves the symlinks in path, if it exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// samePath reports whether a and b name the same place, which need not exist. One folder can have several spellings:
// through symlinks, through bind mounts, and in another letter case on macOS.
func samePath(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	return filepath.Base(a) == filepath.Base(b) && samePath(filepath.Dir(a), filepath.Dir(b))
}
