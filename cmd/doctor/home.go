package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// lowDisk is the free space below which a worktree or a check is likely to fail.
const lowDisk = 256 << 20

// checkHome returns the path of the state home, or "" if there is none.
func (f *findings) checkHome() string {
	const useAnother = "set WAVEDECK_HOME to a folder of your own"
	home, err := ledger.Home()
	if err != nil {
		f.addError("state", problem, err, useAnother)
		return ""
	}
	nearest, info, err := nearestExisting(home)
	if err == nil {
		err = unix.Access(nearest, unix.W_OK)
	}
	var disk unix.Statfs_t
	if err == nil {
		err = unix.Statfs(nearest, &disk)
	}
	switch {
	case err != nil:
		f.add("state", problem, fmt.Sprintf("%s cannot be written: %v", nearest, err), useAnother)
	case !info.IsDir():
		f.add("state", problem, nearest+" is not a folder", useAnother)
	case nearest == home && info.Mode().Perm()&0o077 != 0:
		f.add("state", warning, home+" is open to other users", "chmod 700 that folder")
	case disk.Bavail*uint64(disk.Bsize) < lowDisk:
		f.add("state", warning, "the disk of "+home+" is nearly full",
			`free some space, as with "wavedeck prune --apply"`)
	default:
		f.ok("state", home)
	}
	return home
}

// nearestExisting returns path if it exists, and otherwise the folder in which it would be made.
func nearestExisting(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nearestExisting(filepath.Dir(path))
	}
	return path, info, err
}

func (f *findings) checkWatching() {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		f.add("watching", warning, fmt.Sprintf("no file watcher is left (%v), so gates will poll", err),
			"raise fs.inotify.max_user_instances")
		return
	}
	watcher.Close()
}
