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
	layered // it may be written, but the changes go to another folder
	link
)

type mount struct {
	access   access
	source   string // the path outside, or a link's target
	layer    string // the folder for the changes to a layered mount
	isSealed bool   // see HideWhole
	// isLeftOut keeps a hidden file out of a read-only folder even if it is replaced, or made later.
	isLeftOut bool
	isCopy    bool // the source stands for what is at the path, and the sandbox may change it in a folder of its own
}

// Mounts says what a sandbox sees of the file system. What no rule covers is not there. The rule for a path covers all
// that is under it. A rule for a longer path overrides it there, and so does a later rule for the same path. A path that
// does not exist gets no rule. The links on the way to a path are there too.
type Mounts map[string]mount

// Hide shows an empty folder, or no file that can be opened, in place of each path.
func (m Mounts) Hide(paths ...string) { m.addResolved(hidden, paths) }

// HideWhole is Hide, and also drops the earlier rules for what is under each path. No later rule follows a link there,
// since a sandbox may have made it.
func (m Mounts) HideWhole(paths ...string) {
	for _, path := range paths {
		if resolved, _ := m.Resolve(path); resolved != "" {
			maps.DeleteFunc(m, func(other string, _ mount) bool { return Within(other, resolved) })
			m[resolved] = mount{access: hidden, isSealed: true, isLeftOut: !isFolder(resolved)}
		}
	}
}

// Read shows each path, and refuses writes to it.
func (m Mounts) Read(paths ...string) { m.addResolved(readOnly, paths) }

// Reveal is Read for the paths that the sandbox does not see yet.
func (m Mounts) Reveal(paths ...string) {
	for _, path := range paths {
		if resolved, ok := m.Resolve(path); ok && !m.Shows(resolved) {
			m[resolved] = mount{access: readOnly, source: resolved}
		}
	}
}

// Write lets the sandbox change each path.
func (m Mounts) Write(paths ...string) { m.addResolved(writable, paths) }

// ReadAs shows source at path, and refuses writes to it.
func (m Mounts) ReadAs(path, source string) {
	if exists(source) {
		m[path] = mount{access: readOnly, source: source}
	}
}

// WriteAs shows the folder source at path, and lets the sandbox change it.
func (m Mounts) WriteAs(path, source string) { m[path] = mount{access: writable, source: source} }

func (m Mounts) addResolved(access access, paths []string) {
	for _, path := range paths {
		if resolved, ok := m.Resolve(path); ok {
			m[resolved] = mount{access: access, source: resolved, isSealed: m[resolved].isSealed}
		}
	}
}

// Resolve follows the links in an absolute path, and gives the sandbox each of them. It reports whether the path exists.
func (m Mounts) Resolve(path string) (resolved string, exists bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	const maxLinks = 40
	resolved, exists = "/", true
	for rest, links := strings.Split(path, "/"), 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			resolved, exists = next, exists && err == nil
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks || m.isSealed(next) {
			return "", false
		}
		if _, hasRule := m[next]; !hasRule && !Within(next, "/proc") && !Within(next, "/dev") {
			m[next] = mount{access: link, source: target}
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, exists
}

func (m Mounts) isSealed(path string) bool {
	return m[path].isSealed || path != "/" && m.isSealed(filepath.Dir(path))
}

// Shows reports whether the sandbox sees at path what is there outside.
func (m Mounts) Shows(path string) bool {
	at, rule := m.ruleFor(path)
	return rule.access != hidden && (rule.source == at || rule.isCopy && rule.access == writable)
}

// ruleFor returns the rule that covers path, and the path that it is for. With no rule, that is a hidden "/".
func (m Mounts) ruleFor(path string) (at string, rule mount) {
	for at = path; ; at = filepath.Dir(at) {
		if rule, found := m[at]; found || at == filepath.Dir(at) {
			return at, rule
		}
	}
}

// arguments spells the rules for bwrap, which applies them in order.
func (m Mounts) arguments() ([]string, error) {
	m, err := m.withFilesLeftOut()
	if err != nil {
		return nil, err
	}
	var args, last []string
	if root, hasRule := m["/"]; root.access != hidden {
		args = []string{"--ro-bind", root.source, "/"}
	} else if hasRule {
		last = []string{"--remount-ro", "/"}
	}
	args = append(args, "--dev", "/dev", "--proc", "/proc")
	byDepth := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, path := range slices.SortedFunc(maps.Keys(m), byDepth) {
		rule := m[path]
		if !m.needsMount(path) {
			continue
		}
		if isMade, err := m.prepareOwnFolder(path); err != nil {
			return nil, err
		} else if isMade {
			continue
		}
		switch {
		case rule.access == readOnly:
			args = append(args, "--ro-bind", rule.source, path)
		case rule.access == writable:
			args = append(args, "--bind", rule.source, path)
		case rule.access == link:
			args = append(args, "--symlink", rule.source, path)
		case rule.access == layered:
			overlay, err := overlayArguments(rule.source, rule.layer, path)
			if err != nil {
				return nil, err
			}
			args = append(args, overlay...)
		case isFolder(path):
			args = append(args, "--tmpfs", path)
			last = append(last, "--remount-ro", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return append(args, last...), nil
}

// needsMount is false for a rule that changes nothing, and for one that would need a new file in a folder of the user's.
func (m Mounts) needsMount(path string) bool {
	rule := m[path]
	_, above := m.ruleFor(filepath.Dir(path))
	switch {
	case path == "/":
		return false
	case m.Shows(filepath.Dir(path)):
		return rule.access != link && exists(path)
	case rule.access == link:
		return above.access != readOnly
	}
	return rule.access != hidden || isFolder(path)
}

// prepareOwnFolder readies a rule that is in a folder from WriteAs, which an earlier sandbox could change. It removes a
// link on the way: bwrap would follow that when it makes the mount point, while it can still write anywhere. It makes a
// link itself, and then reports that, as bwrap refuses to make one that exists.
func (m Mounts) prepareOwnFolder(path string) (isMade bool, err error) {
	at, above := m.ruleFor(filepath.Dir(path))
	if above.access != writable || above.source == at {
		return false, nil
	}
	own, err := os.OpenRoot(above.source)
	if err != nil {
		return false, err
	}
	defer own.Close()
	rule, name := m[path], strings.TrimPrefix(path, at+"/")
	if target, _ := own.Readlink(name); rule.access == link && target == rule.source {
		return true, nil
	}
	way := ""
	for part := range strings.SplitSeq(name, "/") {
		way = filepath.Join(way, part)
		if _, err := own.Readlink(way); err == nil {
			if err := own.Remove(way); err != nil {
				return false, err
			}
		}
	}
	if rule.isCopy && rule.access == readOnly {
		return refreshCopy(own, name, rule.source) == nil, nil // failing that, it is mounted
	}
	if rule.access != link {
		return false, nil
	}
	if err := cmp.Or(own.MkdirAll(filepath.Dir(name), 0o700), own.RemoveAll(name)); err != nil {
		return false, err
	}
	if err := own.Symlink(rule.source, name); !os.IsExist(err) { // a sandbox that starts now may have made it
		return true, err
	}
	return true, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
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
