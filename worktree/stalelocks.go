package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/disk"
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
	for _, path := range r.lockFiles() {
		if info, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
			found[path] = info
			wait = max(wait, usualLockTime-time.Since(info.ModTime()))
		}
	}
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

func (r *Repo) lockFiles() (paths []string) {
	_ = filepath.WalkDir(r.Common, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // a folder that cannot be read hides only its own locks
		case entry.IsDir() && filepath.Dir(path) == r.Common && slices.Contains(stores, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, ".lock"):
			paths = append(paths, path)
		}
		return nil //nolint:nilerr // see the first case
	})
	return paths
}

// clearLock reports whether the lock that a git has complained of may be gone now. It clears those of the last boot, and
// those on wavedeck's own refs.
func (r *Repo) clearLock(ctx context.Context, complaint string) bool {
	if r.removeLocksOfLastBoot() {
		return true
	}
	before, _, _ := strings.Cut(complaint, ".lock': File exists")
	at := strings.LastIndex(before, "/"+pins)
	if at < 0 || strings.Contains(before[at:], "..") || strings.ContainsAny(before[at:], " \n") {
		return false
	}
	return outwaitLock(ctx, r.Common+before[at:]+".lock")
}

// outwaitLock waits for a lock to go, and removes it once it is too old to be a running git's. It reports whether the lock
// is gone. Git leaves one if it is killed, or its repository is moved.
func outwaitLock(ctx context.Context, lock string) bool {
	const oldestInUse = 10 * time.Second
	for {
		info, err := os.Lstat(lock)
		if err != nil {
			return true
		}
		if time.Since(info.ModTime()).Abs() > oldestInUse {
			return os.Remove(lock) == nil
		}
		if async.Sleep(ctx, 50*time.Millisecond) != nil {
			return false
		}
	}
}

// removeLocksOfLastBoot removes the locks that a power cut has left, and reports whether there were any.
func (r *Repo) removeLocksOfLastBoot() bool { return r.removeLocksBefore(disk.BootTime()) }

func (r *Repo) removeLocksBefore(t time.Time) (removed bool) {
	root, err := os.OpenRoot(r.Common) // a sandbox can put links in its part
	if err != nil {
		return false
	}
	defer root.Close()
	for _, path := range r.lockFiles() {
		if disk.ChangedBefore(path, t) && root.Remove(strings.TrimPrefix(path, r.Common+"/")) == nil {
			removed = true
		}
	}
	return removed
}
