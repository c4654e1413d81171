package tui

import (
	"io/fs"
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// maxCombed bounds a comb. In a larger worktree, git's look is not much dearer.
const maxCombed = 2000

// combs holds the last comb of each worktree: a look at every file's time, for a worker that edits and prints nothing.
type combs map[int]glimpse

// find reports whether a file of a working worker is newer than since. It takes at most a thousandth of a core.
func (c combs) find(worker *ledger.Worker, since time.Time, workers int) (found bool) {
	began, last := time.Now(), c[worker.Number]
	if worker.State() != ledger.Working || began.Sub(last.at) < last.cost*time.Duration(int(nothing)*workers) {
		return false
	}
	left := maxCombed
	_ = filepath.WalkDir(worker.Worktree(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			info, err := entry.Info()
			found = err == nil && info.ModTime().After(since.Add(-fileClock))
		}
		if left--; found || left == 0 {
			return fs.SkipAll
		}
		return nil
	})
	c[worker.Number] = glimpse{began, time.Since(began)}
	return found
}
