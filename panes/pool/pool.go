// Package pool makes checkouts from the folders of earlier ones, and installs their dependencies from stored results.
//
// A checkout from the pool holds what a new one would. Nothing that a worker or a check could write is believed: each
// checkout has a folder of notes, outside it and outside any sandbox, with a listing of its files as they were prepared.
// Whatever differs from that is deleted and written again, and git's folder for the checkout is always new.
//
// An item enters and leaves the pool by one rename, so a kill leaves none half made. Any of it may be deleted at any time.
package pool

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/worktree"
	"golang.org/x/sys/unix"
)

// A shelf is a folder of items of one kind. A check never gets the folder of a worker.
type shelf string

const (
	checkFolders  shelf = "checks"
	workerFolders shelf = "workers"
	results       shelf = "deps"
	trash         shelf = "trash"
)

// The pool's bounds. What was used longest ago goes first.
const (
	maxOnShelf = 8
	maxBytes   = 10 << 30
	maxIdle    = 14 * 24 * time.Hour
	minFree    = 2 << 30 // on a disk with less room, nothing is kept
)

// sizeFile is in each item. Its time is that of the item's last use.
const sizeFile = "size"

func (s shelf) dir(l *ledger.Ledger) string { return filepath.Join(l.PoolDir(), string(s)) }

type item struct {
	path  string
	shelf shelf
	size  int64
	used  time.Time
}

// items lists what is on the shelves, with the last used first.
func items(l *ledger.Ledger, shelves ...shelf) (all []item) {
	for _, s := range shelves {
		entries, _ := os.ReadDir(s.dir(l)) // it is made on demand
		for _, entry := range entries {
			it := item{path: filepath.Join(s.dir(l), entry.Name()), shelf: s}
			if info, err := os.Stat(filepath.Join(it.path, sizeFile)); err == nil {
				size, _ := os.ReadFile(filepath.Join(it.path, sizeFile))
				it.size, _ = strconv.ParseInt(string(size), 10, 64)
				it.used = info.ModTime()
			}
			all = append(all, it)
		}
	}
	slices.SortFunc(all, func(a, b item) int { return b.used.Compare(a.used) })
	return all
}

// Size returns about how many bytes the repository's pool takes on disk.
func Size(l *ledger.Ledger) (bytes int64) {
	for _, it := range items(l, checkFolders, workerFolders, results) {
		bytes += it.size
	}
	return bytes
}

// Empty deletes all that is not in use.
func Empty(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) error {
	return errors.Join(RemoveAbandoned(ctx, repo, l), trim(l, 0))
}

// room is how many bytes the pool may hold now.
func room(l *ledger.Ledger) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(l.Dir(), &disk) != nil || disk.Bavail*uint64(disk.Bsize) < minFree {
		return 0
	}
	return maxBytes
}

// put moves a folder onto the shelf, under a name.
func (s shelf) put(l *ledger.Ledger, folder, name string, size int64) error {
	err := errors.Join(os.MkdirAll(s.dir(l), 0o700), os.WriteFile(filepath.Join(folder, sizeFile), strconv.AppendInt(nil, size, 10), 0o600))
	if err == nil {
		err = os.Rename(folder, filepath.Join(s.dir(l), name))
	}
	crashpoint.Hit("pool")
	return errors.Join(err, trim(l, room(l)))
}

func trim(l *ledger.Ledger, room int64) (err error) {
	count := map[shelf]int{}
	for _, it := range items(l, checkFolders, workerFolders, results) {
		if count[it.shelf] < maxOnShelf && it.size < room && time.Since(it.used) < maxIdle {
			count[it.shelf]++
			room -= it.size
		} else {
			err = errors.Join(err, discard(l, it.path))
		}
	}
	for _, it := range items(l, trash) {
		err = errors.Join(err, listing.RemoveAll(it.path))
	}
	return err
}

// discard moves an item to the trash, so that nobody takes it while it is being deleted.
func discard(l *ledger.Ledger, path string) error {
	_ = os.Mkdir(trash.dir(l), 0o700)
	err := os.Rename(path, filepath.Join(trash.dir(l), rand.Text()))
	if errors.Is(err, fs.ErrNotExist) { // somebody has taken it
		return nil
	} else if err != nil { // a full disk may have no room for the trash
		return listing.RemoveAll(path)
	}
	return nil
}
