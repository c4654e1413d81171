package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// usualLockTime is longer than git holds a lock, unless it waits for a person or works on a large checkout.
const usualLockTime = time.Second

// stores are the folders in a git folder that are too large to search.
var stores = []string{"objects", "lfs", "modules"}

// StaleLocks lists git's lock files in the repository that last longer than a running git usually keeps them. A git
// that was killed leaves such files. If it finds a new one, it waits a second to see whether that goes away.
func (r *Repo) StaleLocks(ctx context.Context) []string {
	var paths []string
	found := map[string]fs.FileInfo{}
	var wait time.Duration
	_ = filepath.WalkDir(r.Common, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // a folder that cannot be read hides only its own locks
		}
		isStore := filepath.Dir(path) == r.Common && slices.Contains(stores, entry.Name())
		if entry.IsDir() && isStore {
			return fs.SkipDir
		}
		if entry.IsDir() || !strings.HasSuffix(path, ".lock") {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			paths = append(paths, path)
			found[path] = info
			wait = max(wait, usualLockTime-time.Since(info.ModTime()))
		}
		return nil
	})
	select {
	case <-time.After(min(wait, usualLockTime)):
	case <-ctx.Done():
		return nil
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		now, err := os.Stat(path)
		return err != nil || !now.ModTime().Equal(found[path].ModTime())
	})
}
