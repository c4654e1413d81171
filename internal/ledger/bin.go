package ledger

import (
	"debug/buildinfo"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/mod/semver"
)

// BinPath is where the home keeps its copy of wavedeck. The path never changes, so a permission that an agent was
// given for it holds across upgrades.
func (l *Ledger) BinPath() string { return filepath.Join(l.Home, "bin", "wavedeck") }

// Bin makes BinPath a copy of the running binary, and returns that path. Workers need a copy because the binary may be
// one that "go run" is about to delete. A copy of a newer version is kept. Running processes are not affected.
func (l *Ledger) Bin() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return l.BinPath(), updateCopy(l.BinPath(), self)
}

// StandIn keeps a script under a program's name, in a folder beside BinPath. It returns that folder.
func (l *Ledger) StandIn(name, script string) (folder string, err error) {
	folder = filepath.Join(filepath.Dir(l.BinPath()), "wavedeck-stand-ins")
	if kept, _ := os.ReadFile(filepath.Join(folder, name)); string(kept) == script {
		return folder, nil
	}
	return folder, installBinary(filepath.Join(folder, name), strings.NewReader(script), time.Now())
}

// updateCopy copies the binary self to path, unless path holds the same binary or a newer version.
func updateCopy(path, self string) error {
	kept, keptErr := os.Stat(path)
	from, err := os.Open(self)
	if err != nil && keptErr == nil {
		return nil // this binary was deleted while it ran
	} else if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	isSame := keptErr == nil && kept.Size() == info.Size() && kept.ModTime().Unix() == info.ModTime().Unix()
	if isSame || isNewer(versionOf(path), versionOf(self)) {
		return nil
	}
	if err := linkOtherBuilds(filepath.Dir(path), self); err != nil {
		return err
	}
	return installBinary(path, from, info.ModTime())
}

// linkOtherBuilds puts into dir a link to each build for Linux that a release has beside its binary, self. It removes
// the links to another release's.
func linkOtherBuilds(dir, self string) error {
	self, err := filepath.EvalSymlinks(self)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	for _, name := range []string{"wavedeck-linux-amd64", "wavedeck-linux-arm64"} {
		build, link := filepath.Join(filepath.Dir(self), name), filepath.Join(dir, name)
		if !exists(build) {
			_ = os.Remove(link)
		} else if err := renameio.Symlink(build, link); err != nil {
			return err
		}
	}
	return nil
}

// versionOf returns the module version that Go recorded in the binary at path, or "". For a build in a git checkout,
// Go derives it from the tags and the commit's time.
func versionOf(path string) string {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return ""
	}
	return info.Main.Version
}

// isNewer reports whether both versions are known, and a is the later one.
func isNewer(a, b string) bool {
	return semver.IsValid(a) && semver.IsValid(b) && semver.Compare(a, b) > 0
}

func installBinary(path string, from io.Reader, modTime time.Time) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A file that is open for writing cannot be run, and a child forked meanwhile would hold it open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	to, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = to.Cleanup() }()
	if _, err := io.Copy(to.File, from); err != nil {
		return err
	}
	if err := os.Chtimes(to.Name(), modTime, modTime); err != nil {
		return err
	}
	return to.CloseAtomicallyReplace()
}
