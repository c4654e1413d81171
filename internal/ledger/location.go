package ledger

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// These files in a ledger's folder say where its repository is.
const (
	checkoutFile = "checkout"   // the main checkout
	gitDirFile   = "repository" // the git folder; format 1 may lack it, and must be found before it can be migrated
)

// findKey returns the name of a repository's folder in the state home.
//
// The name is normally derived from the path of the git folder. But a repository keeps the ledger that it already has
// when it is reached by another spelling, or has been moved.
func findKey(home, gitDir, checkout string) string {
	usual := &Ledger{Home: home, Key: keyFor(gitDir, 0)}
	if exists(usual.Dir()) && !usual.followedAnother(gitDir) {
		return usual.Key
	}
	all, _ := All(home) // a ledger that does not open cannot be matched
	for _, l := range all {
		if l.belongsTo(gitDir, checkout) {
			return l.Key
		}
	}
	for _, l := range all {
		if l.movedTo(gitDir) {
			return l.Key
		}
	}
	for attempt := 0; ; attempt++ {
		unused := &Ledger{Home: home, Key: keyFor(gitDir, attempt)}
		if !unused.followedAnother(gitDir) {
			return unused.Key
		}
	}
}

// keyFor returns a label and a hash of the path. An attempt above 0 gives another name for the same path.
func keyFor(gitDir string, attempt int) string {
	const maxLabel = 24
	name := strings.ToLower(filepath.Base(strings.TrimSuffix(gitDir, "/.git")))
	label := strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789", r) {
			return r
		}
		return '-'
	}, name)
	label = label[:min(len(label), maxLabel)]
	sum := sha256.Sum256([]byte(gitDir + strings.Repeat("\x00", attempt)))
	return strings.TrimLeft(fmt.Sprintf("%s-%x", label, sum[:5]), "-")
}

// followedAnother reports whether the ledger belongs to a repository that was at gitDir, and now is somewhere else.
func (l *Ledger) followedAnother(gitDir string) bool {
	stored := l.readPath(gitDirFile)
	return stored != "" && !SameFolder(stored, gitDir) && exists(stored)
}

// belongsTo reports whether the ledger's files name this repository, in any spelling.
func (l *Ledger) belongsTo(gitDir, checkout string) bool {
	if stored := l.readPath(gitDirFile); stored != "" {
		return SameFolder(stored, gitDir)
	}
	return SameFolder(l.Checkout, checkout) || SameFolder(l.Checkout, gitDir)
}

// movedTo reports whether the ledger's repository is gone from its place, and the one at gitDir has its worktrees.
// A copy of a repository has them too, but then the original is still there.
func (l *Ledger) movedTo(gitDir string) bool {
	_, err := os.Stat(cmp.Or(l.readPath(gitDirFile), l.Checkout))
	if !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if id, _ := os.ReadFile(filepath.Join(gitDir, idOnMachinesMark)); len(id) > 0 && string(id) == l.StoredIDOnMachines() {
		return true
	}
	// Git records the path of each worktree's .git file in worktrees/NAME/gitdir.
	names, _ := readNames(filepath.Join(gitDir, "worktrees"))
	for _, name := range names {
		link, _ := os.ReadFile(filepath.Join(gitDir, "worktrees", name, "gitdir"))
		worktree := filepath.Dir(strings.TrimSpace(string(link)))
		if SameFolder(filepath.Dir(worktree), l.TreesDir()) {
			return true
		}
	}
	return false
}

// recordLocation stores where Open found the repository, if the ledger's files say otherwise.
func (l *Ledger) recordLocation() error {
	if l.gitDir == "" {
		return nil // it was opened from those files
	}
	for _, file := range []struct{ name, path string }{{checkoutFile, l.Checkout}, {gitDirFile, l.gitDir}} {
		if SameFolder(l.readPath(file.name), file.path) {
			continue
		}
		if err := publish(l.path(file.name), []byte(file.path)); err != nil {
			return err
		}
	}
	return nil
}

// readPath returns the path in one of the ledger's files, or "" if the file cannot be read.
func (l *Ledger) readPath(name string) string {
	path, _ := os.ReadFile(l.path(name))
	return string(path)
}
