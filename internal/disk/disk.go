// Package disk makes files survive a power cut. A system writes a file's name to the disk up to half a minute before its
// content, so a file that was not synced can come back empty, or as zeros.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// manyFiles is the number from which one sync of the file system costs less than a sync of each.
const manyFiles = 64

// Sync waits until the disk has these files and folders, which are on one file system. It passes over links, and over
// what does not exist.
func Sync(paths ...string) error {
	if len(paths) >= manyFiles {
		return SyncAll(paths[0])
	}
	var syncs errgroup.Group
	for _, path := range paths {
		syncs.Go(func() error {
			f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENOTDIR) {
				return nil
			} else if err != nil {
				return err
			}
			return errors.Join(f.Sync(), f.Close())
		})
	}
	return syncs.Wait()
}

// WriteFile is os.WriteFile, for a private file, and waits for the disk.
func WriteFile(path, content string) error {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return Sync(path)
}

// ChangedBefore reports whether a file was last changed before t. It reads the time that no program can set.
func ChangedBefore(path string, t time.Time) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && time.Unix(stat.Ctim.Unix()).Before(t)
}
