// Package ledger is the files on disk, and the one place that knows their format.
//
// A visible file is complete: each is published by fsync and rename, and changed under a lock. Reading takes no
// exclusive lock and needs no write access. A damaged record is one unknown worker, and hides no other.
package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// format is the version of the stored files that this build reads and writes.
const format = 1

// ErrFormat marks a state folder that this build cannot open.
var ErrFormat = apperr.New(apperr.Machine, "unreadable state folder")

// A Ledger is one repository's folder in the state home. The folder need not exist until Init.
type Ledger struct {
	Home     string // the state home
	Key      string // the folder's name, by which other ledgers refer to this one
	Checkout string // the repository's main checkout, or the repository itself if it is bare
}

// Home returns the real path of the state home, which need not exist.
func Home() (string, error) {
	home := os.Getenv("WAVEDECK_HOME")
	if state := os.Getenv("XDG_STATE_HOME"); home == "" && filepath.IsAbs(state) {
		home = filepath.Join(state, "wavedeck")
	}
	if home == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", apperr.Errorf("%w: %w", ErrFormat, err).WithHint("set WAVEDECK_HOME")
		}
		home = filepath.Join(user, ".local", "state", "wavedeck")
	}
	home, err := filepath.Abs(home)
	return realPath(home), err
}

// realPath resolves links in as much of path as exists. Agents and git both name a worktree by its real path.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return real
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// Open returns the ledger of the repository whose git common directory is gitDir. It writes nothing.
func Open(home, gitDir, checkout string) (*Ledger, error) {
	label := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(filepath.Base(strings.TrimSuffix(gitDir, "/.git"))))
	label = strings.TrimLeft(label[:min(len(label), 24)], "-")
	sum := sha256.Sum256([]byte(gitDir))
	l := &Ledger{Home: home, Key: strings.TrimLeft(fmt.Sprintf("%s-%x", label, sum[:5]), "-"), Checkout: checkout}
	return l, l.checkFormat()
}

// At returns the existing ledger in the folder dir.
func At(dir string) (*Ledger, error) {
	l := &Ledger{Home: filepath.Dir(dir), Key: filepath.Base(dir)}
	if err := l.checkFormat(); err != nil {
		return nil, err
	}
	checkout, err := os.ReadFile(l.path("checkout"))
	l.Checkout = string(checkout)
	return l, err
}

// Peer returns the ledger with the given key in the same home.
func (l *Ledger) Peer(key string) (*Ledger, error) {
	if key == l.Key {
		return l, nil
	}
	return At(filepath.Join(l.Home, key))
}

// All returns every ledger in home that opens, and an error naming each that does not.
func All(home string) ([]*Ledger, error) {
	names, err := readNames(home)
	errs := []error{err}
	var all []*Ledger
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(home, name, "format")); err != nil {
			continue
		}
		l, err := At(filepath.Join(home, name))
		if errs = append(errs, err); err == nil {
			all = append(all, l)
		}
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
	switch version, err := strconv.Atoi(strings.TrimSpace(string(data))); {
	case err != nil || version < 1:
		return apperr.Errorf("%w: %s is damaged", ErrFormat, path).
			WithHint("if no newer wavedeck has used this folder, write the line %d to that file", format)
	case version > format:
		return apperr.Errorf("%w: %s has format %d, and this wavedeck reads up to %d", ErrFormat, l.Dir(), version, format).
			WithHint("upgrade wavedeck")
	}
	return nil
}

// Init makes the ledger's folders, closed to other users. It is safe to repeat.
func (l *Ledger) Init() error {
	if checkout, _ := os.ReadFile(l.path("checkout")); string(checkout) == l.Checkout && exists(l.path("format")) {
		return nil
	}
	// An empty home is ours to close. One that holds other things (WAVEDECK_HOME=/tmp) is not.
	if names, _ := readNames(l.Home); len(names) == 0 {
		_ = os.Chmod(l.Home, 0o700)
	}
	for _, dir := range []string{"workers", "closed", "trees", "owners"} {
		if err := os.MkdirAll(l.path(dir), 0o700); err != nil {
			return err
		}
	}
	if err := publish(l.path("checkout"), []byte(l.Checkout)); err != nil {
		return err
	}
	if err := publish(l.path("format"), fmt.Appendln(nil, format)); err != nil {
		return err
	}
	return syncPath(l.Home)
}

// Dir is the ledger's folder.
func (l *Ledger) Dir() string { return filepath.Join(l.Home, l.Key) }

// TreesDir holds the workers' worktrees, each under its worker's name.
func (l *Ledger) TreesDir() string { return l.path("trees") }

// ChecksDir holds the clean checkouts in which checks run. Whoever uses it makes it.
func (l *Ledger) ChecksDir() string { return l.path("checks") }

func (l *Ledger) path(parts ...string) string {
	return filepath.Join(append([]string{l.Home, l.Key}, parts...)...)
}
