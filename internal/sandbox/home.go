package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// refreshCopy copies source into a folder that a sandbox can write. What the sandbox has made of it stays until source changes.
func refreshCopy(own *os.Root, name, source string) error {
	original, err := os.Stat(source)
	if err != nil {
		return err
	}
	// An empty file may be one that bwrap made as a mount point.
	if old, err := own.Lstat(name); err == nil && old.Mode().IsRegular() && old.Size() > 0 && old.ModTime().After(original.ModTime()) {
		return nil
	}
	content, err := os.ReadFile(source)
	if err = cmp.Or(err, own.MkdirAll(filepath.Dir(name), 0o700)); err != nil {
		return err
	}
	temporary := name + "." + rand.Text()
	if err := own.WriteFile(temporary, content, original.Mode().Perm()); err != nil {
		return err
	}
	return own.Rename(temporary, name)
}

// copyShims gives the sandbox its own shims of pyenv, rbenv and the like. They write there after each install, and fail
// the install if they cannot.
func (o Own) copyShims(m Mounts) (err error) {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.Base(folder) != "shims" {
			continue
		}
		folder, _ = m.Resolve(folder)
		if _, rule := m.ruleFor(folder); rule.access == readOnly && isFolder(folder) && isFolder(filepath.Join(folder, "..", "versions")) {
			m[folder] = mount{access: writable, source: o.path("files", folder), isCopy: true}
			err = errors.Join(err, copyPrograms(folder, m[folder].source))
		}
	}
	return err
}

func copyPrograms(from, to string) error {
	entries, err := os.ReadDir(from)
	if err = cmp.Or(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	own, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer own.Close()
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && name[0] != '.' { // the manager's lock is a hidden file
			_ = refreshCopy(own, name, filepath.Join(from, name)) // the sandbox may have put a folder in its way
		}
	}
	return nil
}

// pathVariable holds the PATH with which the sandbox's command began.
const pathVariable = "WAVEDECK_SANDBOX_PATH"

// writeProfiles gives PATH back to a login shell, such as Codex runs its commands in. /etc/profile resets it, and the
// user's own profile, which would mend that, is not inside.
func writeProfiles(home string) error {
	own, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer own.Close()
	for _, name := range []string{".profile", ".zprofile"} {
		if file, openErr := own.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); openErr == nil {
			_, writeErr := file.WriteString(`PATH="${` + pathVariable + `:-$PATH}"` + "\n")
			err = errors.Join(err, writeErr, file.Close())
		}
	}
	return err
}
