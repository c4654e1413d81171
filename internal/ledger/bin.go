package ledger

import (
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// BinPath is where the home keeps its copy of wavedeck. The path never changes, so a permission that an agent was
// given for it holds across upgrades.
func (l *Ledger) BinPath() string { return filepath.Join(l.Home, "bin", "wavedeck") }

// Bin makes BinPath a copy of the running binary, which may be a `go run` about to be deleted, and returns it.
// Processes that run the old copy keep it.
func (l *Ledger) Bin() (string, error) {
	path := l.BinPath()
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	kept, keptErr := os.Stat(path)
	from, err := os.Open(self)
	if err != nil {
		if keptErr == nil {
			return path, nil // this binary was deleted while it ran
		}
		return "", err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return "", err
	}
	if keptErr == nil && kept.Size() == info.Size() && kept.ModTime().Unix() == info.ModTime().Unix() {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// A file that is open for writing cannot be run, and a child forked meanwhile would hold it open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	to, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o700))
	if err != nil {
		return "", err
	}
	defer func() { _ = to.Cleanup() }()
	if _, err := io.Copy(to.File, from); err != nil {
		return "", err
	}
	if err := os.Chtimes(to.Name(), info.ModTime(), info.ModTime()); err != nil {
		return "", err
	}
	return path, to.CloseAtomicallyReplace()
}
