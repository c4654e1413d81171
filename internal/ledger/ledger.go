// Package ledger reads and writes wavedeck's files on disk. It is the only package that knows their format.
//
// A file that is visible is complete: each is published by fsync and rename, and changed under a lock. Reading takes no
// exclusive lock and needs no write access. A damaged record makes one worker unknown, and hides no other.
//
// # The order of locks
//
// A process that holds one of these locks may wait only for locks further down the list:
//
//  1. A worker's prune lock (LockPrune).
//  2. The land lock (LockLand) or the repository lock (LockRepo). No process holds both.
//  3. An owner's lock (UpdateOwner). A host holds it while it types that owner's events.
//  4. In a host, the mutex that guards what a person has typed.
//  5. A worker's record lock (WorkerDir.Update). No process holds two.
//
// A worker's host lock and verify lock, and the lease of a block of ports, are held for as long as a process runs, and
// any lock above may be taken meanwhile. They are only tried (TryHost, TryVerify), and whoever waits for one to become
// free holds none of the locks above.
package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// format is the version of the stored files. See Migrate for earlier ones.
const format = 3

// ErrFormat marks a state folder that this build cannot open.
var ErrFormat = apperr.New(apperr.Machine, "unreadable state folder")

// A Ledger is one repository's folder in the state home. The folder need not exist until Init.
type Ledger struct {
	Home     string // the state home
	Key      string // the folder's name, by which other ledgers refer to this one
	Checkout string // the repository's main checkout, or its git folder if it has none

	gitDir string // the repository's git folder; set only by Open

	mu          sync.Mutex
	workerNames []string // the sorted names of the workers' folders when Get last listed them

	unpruned folderCache[WorkerDir]
	index    folderCache[string]
}

// Open returns the ledger of the repository whose shared git folder is gitDir. It writes nothing.
// With ErrOldFormat, Open and At return a ledger that may be read and migrated.
func Open(home, gitDir, checkout string) (*Ledger, error) {
	l := &Ledger{Home: home, Key: findKey(home, gitDir, checkout), Checkout: checkout, gitDir: gitDir}
	// One checkout keeps one spelling, so that every process names it alike.
	if stored := l.readPath(checkoutFile); SameFolder(stored, checkout) {
		l.Checkout = stored
	}
	return l, l.CheckFormat()
}

// At returns the existing ledger in the folder dir.
func At(dir string) (*Ledger, error) {
	l := &Ledger{Home: filepath.Dir(dir), Key: filepath.Base(dir)}
	formatErr := l.CheckFormat()
	if exceptOld(formatErr) != nil {
		return nil, formatErr
	}
	checkout, err := os.ReadFile(l.path(checkoutFile))
	l.Checkout = string(checkout)
	// The user may have removed the worktree that served as a bare repository's main checkout.
	if !exists(l.Checkout) {
		if gitDir := l.readPath(gitDirFile); exists(gitDir) {
			l.Checkout = gitDir
		}
	}
	return l, cmp.Or(err, formatErr)
}

func exceptOld(err error) error {
	if errors.Is(err, ErrOldFormat) {
		return nil
	}
	return err
}

// Peer returns the ledger with the given key in the same home, to be read.
func (l *Ledger) Peer(key string) (*Ledger, error) {
	if key == l.Key {
		return l, nil
	}
	peer, err := At(filepath.Join(l.Home, key))
	return peer, exceptOld(err)
}

// All returns every ledger in home that opens, and an error that names each one that does not.
// Some may have an older format.
func All(home string) ([]*Ledger, error) {
	names, err := readNames(home)
	errs := []error{err}
	var all []*Ledger
	for _, name := range names {
		if !exists(filepath.Join(home, name, "format")) {
			continue
		}
		l, err := At(filepath.Join(home, name))
		if exceptOld(err) != nil {
			errs = append(errs, err)
			continue
		}
		all = append(all, l)
	}
	return all, errors.Join(errs...)
}

// CheckFormat returns nil if this build may read and change the ledger.
func (l *Ledger) CheckFormat() error {
	path := l.path("format")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrFormat, err)
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(data)))
	if err != nil || version < 1 {
		return apperr.Errorf("%w: %s is damaged", ErrFormat, path).
			WithHint("if no newer wavedeck has used this folder, write the line 2 to that file")
	}
	if version > format {
		return apperr.Errorf("%w: %s has format %d, and this wavedeck reads up to %d",
			ErrFormat, l.Dir(), version, format).WithHint("upgrade wavedeck")
	}
	if version < format || exists(l.path(migratingMark)) {
		return apperr.Errorf("%w: %s", ErrOldFormat, l.Dir()).WithHint(`"wavedeck ls --all-repos" converts it`)
	}
	return nil
}

func (l *Ledger) writeFormat() error { return publish(l.path("format"), fmt.Appendln(nil, format)) }

// Init makes the ledger's folders, closed to other users. It is safe to repeat.
func (l *Ledger) Init() error {
	if !exists(l.path("format")) {
		if err := l.create(); err != nil {
			return err
		}
	}
	recordSpelling(l.Home)
	l.RestoreReserve()
	return l.recordLocation()
}

func (l *Ledger) create() error {
	// Only an empty home is ours to close. One that holds other things (WAVEDECK_HOME=/tmp) is not.
	if names, _ := readNames(l.Home); len(names) == 0 {
		_ = os.Chmod(l.Home, 0o700)
	}
	for _, dir := range []string{"workers", "closed", "trees", "owners"} {
		if err := os.MkdirAll(l.path(dir), 0o700); err != nil {
			return err
		}
	}
	if err := l.recordLocation(); err != nil {
		return err
	}
	// The format file comes last, because it is what marks the folder as a ledger.
	if err := l.writeFormat(); err != nil {
		return err
	}
	return syncPath(l.Home)
}

// Dir is the ledger's folder.
func (l *Ledger) Dir() string { return filepath.Join(l.Home, l.Key) }

// TreesDir holds the workers' worktrees, each under its worker's name.
func (l *Ledger) TreesDir() string { return l.path("trees") }

// ChecksDir holds the clean checkouts in which checks run. It may not exist yet.
func (l *Ledger) ChecksDir() string { return l.path("checks") }

func (l *Ledger) path(parts ...string) string {
	return filepath.Join(append([]string{l.Home, l.Key}, parts...)...)
}
