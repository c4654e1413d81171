package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type access int

const (
	hidden access = iota
	readOnly
	writable
	inMemory // an empty folder that may be written, and is lost with the sandbox
)

type mount struct {
	access access
	source string // the path outside; empty for hidden and inMemory
}

// Mounts says what a sandbox sees of the file system. The rule for a path covers all that is under it. A rule for a
// longer path overrides it there, and so does a later rule for the same path. A path that does not exist gets no rule.
type Mounts map[string]mount

// Hide shows an empty folder, or a file that cannot be opened, in place of each path.
func (m Mounts) Hide(paths ...string) { m.addResolved(hidden, paths) }

// HideWhole is Hide, and also drops the earlier rules for what is under each path.
func (m Mounts) HideWhole(paths ...string) {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			maps.DeleteFunc(m, func(other string, _ mount) bool { return Within(other, resolved) })
			m.Hide(resolved)
		}
	}
}

// Read shows each path, and refuses writes to it.
func (m Mounts) Read(paths ...string) { m.addResolved(readOnly, paths) }

// Write lets the sandbox change each path.
func (m Mounts) Write(paths ...string) { m.addResolved(writable, paths) }

// ReadAs shows source at path, and refuses writes to it.
func (m Mounts) ReadAs(path, source string) {
	if _, err := os.Stat(source); err == nil {
		m[path] = mount{readOnly, source}
	}
}

// WriteAs shows the folder source at path, and lets the sandbox change it.
func (m Mounts) WriteAs(path, source string) { m[path] = mount{writable, source} }

func (m Mounts) addResolved(access access, paths []string) {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			m[resolved] = mount{access, resolved}
		}
	}
}

// Shows reports whether the sandbox sees at path what is there outside.
func (m Mounts) Shows(path string) bool {
	at, rule, found := m.ruleFor(path)
	return found && rule.access != hidden && rule.source == at
}

// ruleFor returns the rule that covers path, and the path that it is for.
func (m Mounts) ruleFor(path string) (at string, rule mount, found bool) {
	for at = path; ; at = filepath.Dir(at) {
		if rule, found = m[at]; found || at == filepath.Dir(at) {
			return at, rule, found
		}
	}
}

// arguments spells the rules for bwrap, which applies them in order.
func (m Mounts) arguments() ([]string, error) {
	var args, last []string
	byDepth := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, path := range slices.SortedFunc(maps.Keys(m), byDepth) {
		rule := m[path]
		if rule.access == hidden && !m.Shows(filepath.Dir(path)) {
			continue
		}
		if err := m.clearWayTo(path); err != nil {
			return nil, err
		}
		switch {
		case rule.access == readOnly:
			args = append(args, "--ro-bind", rule.source, path)
		case rule.access == writable:
			args = append(args, "--bind", rule.source, path)
		case rule.access == inMemory:
			args = append(args, "--tmpfs", path)
		case isFolder(path):
			args = append(args, "--tmpfs", path)
			last = append(last, "--remount-ro", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
		if path == "/" {
			args = append(args, ownDevices...)
		}
	}
	if _, hasRoot := m["/"]; !hasRoot {
		args = append(args, ownDevices...)
	}
	return append(args, last...), nil
}

var ownDevices = []string{"--dev", "/dev", "--proc", "/proc"}

// clearWayTo removes a link that an earlier sandbox left on the way to a mount point, in a folder from WriteAs. bwrap
// would follow that link when it makes the mount point, while it can still write anywhere.
func (m Mounts) clearWayTo(path string) error {
	at, rule, _ := m.ruleFor(filepath.Dir(path))
	if rule.access != writable || rule.source == at {
		return nil
	}
	outside := rule.source
	for name := range strings.SplitSeq(strings.TrimPrefix(path, at+"/"), "/") {
		outside = filepath.Join(outside, name)
		if info, err := os.Lstat(outside); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return os.Remove(outside)
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Within reports whether path is the folder or something under it.
func Within(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}
