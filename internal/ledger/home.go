package ledger

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// spellingFile, in the state home, holds the path by which the home was first used.
const spellingFile = "home-path"

// Home returns the path of the state home, which need not exist.
//
// A folder can have several spellings: through symlinks, through bind mounts, and in another letter case on macOS.
// Home returns the same one for all of them, because git and the agents know a worktree by its path.
func Home() (string, error) {
	home := cmp.Or(os.Getenv("WAVEDECK_HOME"), DefaultHome())
	if home == "" {
		return "", apperr.Errorf("%w: $HOME is not defined", ErrFormat).WithHint("set WAVEDECK_HOME")
	}
	home, err := filepath.Abs(home)
	if err != nil {
		return "", err
	}
	home = realPath(home)
	first, _ := os.ReadFile(filepath.Join(home, spellingFile))
	if SameFolder(string(first), home) {
		return realPath(string(first)), nil
	}
	return home, nil
}

// DefaultHome returns where the state home is without WAVEDECK_HOME, or "" if the user has no home folder.
func DefaultHome() string {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "wavedeck")
	}
	if user := os.Getenv("HOME"); user != "" {
		return filepath.Join(user, ".local", "state", "wavedeck")
	}
	return ""
}

// recordSpelling writes the spelling file, unless it names the home already. The file is safe to lose.
func recordSpelling(home string) {
	path := filepath.Join(home, spellingFile)
	if first, _ := os.ReadFile(path); !SameFolder(string(first), home) {
		_ = os.WriteFile(path, []byte(home), 0o600)
	}
}

// realPath resolves the symlinks in as much of path as exists.
func realPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// SameFolder reports whether two paths are equal, or lead to one folder.
func SameFolder(a, b string) bool {
	if a == b {
		return true
	}
	infoA, err := os.Stat(a)
	if err != nil {
		return false
	}
	infoB, err := os.Stat(b)
	return err == nil && os.SameFile(infoA, infoB)
}
