// Package ledger reads and writes wavedeck's files on disk. It is the only package that knows their format.
//
// A file that is visible is complete: each is published by fsync and rename, and changed under a lock. Reading takes no
// exclusive lock and needs no write access. A damaged record makes one worker unknown, and hides no other.
//
// # The order of locks
//
// A process that holds one of these locks may wait only for locks further down the list:
//
//  1. The land lock (LockLand) or the repository lock (LockRepo). No process holds both.
//  2. An owner's lock (UpdateOwner). A host holds it while it types that owner's events.
//  3. In a host, the mutex that guards what a person has typed.
//  4. A worker's record lock (WorkerDir.Update). No process holds two.
//
// A worker's host lock and verify lock, and the lease of a block of ports, are held for as long as a process runs, and
// any lock above may be taken meanwhile. They are only tried (TryHost, TryVerify), and whoever waits for one to become
// free holds none of the locks above.
package ledger

import (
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

// The versions of the stored files. A ledger keeps the first until it gets a sandboxed or a far worker.
const (
	firstFormat  = 1
	newestFormat = 2
)

// ErrFormat marks a state folder that this build cannot open.
var ErrFormat = apperr.New(apperr.Machine, "unreadable state folder")

// A Ledger is one repository's folder in the state home. The folder need not exist until Init.
type Ledger struct {
	Home     string // the state home
	Key      string // the folder's name, by which other ledgers refer to this one
	Checkout string // the repository's main checkout, or its git folder if it has none

	gitDir string // the repository's git folder; set only by Open

	observedLinks sync.Map // from a Link to its observedLink

	mu          sync.Mutex
	workerNames []string // the sorted names of the workers' folders when Get last listed them
}

// Open returns the ledger of the repository whose shared git folder is gitDir. It writes nothing.
func Open(home, gitDir, checkout string) (*Ledger, error) {
	l := &Ledger{Home: home, Key: findKey(home, gitDir, checkout), Checkout: checkout, gitDir: gitDir}
	// One checkout keeps one spelling, so that every process names it alike.
	if stored := l.readPath(checkoutFile); sameFolder(stored, checkout) {
		l.Checkout = stored
	}
	return l, l.checkFormat()
}

// At returns the existing ledger in the folder dir.
func At(dir string) (*Ledger, error) {
	l := &Ledger{Home: filepath.Dir(dir), Key: filepath.Base(dir)}
	if err := l.checkFormat(); err != nil {
		return nil, err
	}
	checkout, err := os.ReadFile(l.path(checkoutFile))
	l.Checkout = string(checkout)
	// The user may have removed the worktree that served as a bare repository's main checkout.
	if !exists(l.Checkout) {
		if gitDir := l.readPath(gitDirFile); exists(gitDir) {
			l.Checkout = gitDir
		}
	}
	return l, err
}

// Peer returns the ledger with the given key in the same home.
func (l *Ledger) Peer(key string) (*Ledger, error) {
	if key == l.Key {
		return l, nil
	}
	return At(filepath.Join(l.Home, key))
}

// All returns every ledger in home that opens, and an error that names each one that does not.
func All(home string) ([]*Ledger, error) {
	names, err := readNames(home)
	errs := []error{err}
	var all []*Ledger
	for _, name := range names {
		if !exists(filepath.Join(home, name, "format")) {
			continue
		}
		l, err := At(filepath.Join(home, name))
		if err != nil {
			errs = append(errs, err)
			continue
		}
		all = append(all, l)
	}
	return all, errors.Join(errs...)
}

func (l *Ledger) checkFormat() error {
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
			WithHint("if no newer wavedeck has used this folder, write the line %d to that file", newestFormat)
	}
	if version > newestFormat {
		return apperr.Errorf("%w: %s has format %d, and this wavedeck reads up to %d",
			ErrFormat, l.Dir(), version, newestFormat).WithHint("upgrade wavedeck")
	}
	return nil
}

// raiseFormat makes a release that would run a worker here and unconfined refuse the ledger.
func (l *Ledger) raiseFormat() error {
	if l.readPath("format") == fmt.Sprintln(newestFormat) {
		return nil
	}
	return publish(l.path("format"), fmt.Appendln(nil, newestFormat))
}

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
	if err := publish(l.path("format"), fmt.Appendln(nil, firstFormat)); err != nil {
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
