package proc

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/google/renameio/v2"
)

// mendCheckout mends the links and virtualenvs in the checkout. They come from .worktreeinclude or from setup.
func (r *redirector) mendCheckout() {
	isPythonPackage := func(name string) bool { return name == "pyproject.toml" || name == "setup.py" || name == "setup.cfg" }
	found := findEntries(r.Dir, func(rel string, entry fs.DirEntry) bool {
		name := entry.Name()
		return entry.Type() == fs.ModeSymlink || name == ".cargo" || name == virtualenvConfig || isPythonPackage(name) || mayNeedTrust(rel)
	})
	for _, rel := range slices.Sorted(maps.Keys(found)) {
		if mayNeedTrust(rel) {
			r.needTrust = append(r.needTrust, rel)
		}
		switch entry := found[rel]; {
		case entry.IsDir() && entry.Name() == ".cargo":
			r.cargoFolders = append(r.cargoFolders, filepath.Join(r.Dir, rel))
		case entry.Type() == fs.ModeSymlink:
			r.mendLink(rel)
		case isPythonPackage(entry.Name()):
			r.hasPythonPackage = true
		case entry.Name() == virtualenvConfig && !r.isSource(rel):
			r.mendVirtualenv(filepath.Join(r.Dir, filepath.Dir(rel)))
		}
	}
}

// findEntries returns the wanted entries below root, by their paths from there. It reads several folders at once. It skips
// git's folders, and any that it cannot read, because a check cannot read that either.
func findEntries(root string, isWanted func(rel string, entry fs.DirEntry) bool) map[string]fs.DirEntry {
	found := map[string]fs.DirEntry{}
	var mu sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	var read func(prefix string)
	read = func(prefix string) {
		entries, _ := os.ReadDir(filepath.Join(root, prefix))
		for _, entry := range entries {
			rel := prefix + entry.Name()
			if isWanted(rel, entry) {
				mu.Lock()
				found[rel] = entry
				mu.Unlock()
			}
			if entry.IsDir() && entry.Name() != ".git" && !readers.TryGo(func() error { read(rel + "/"); return nil }) {
				read(rel + "/")
			}
		}
	}
	read("")
	_ = readers.Wait()
	return found
}

// mendLink mends one link in the checkout. A link to an untracked file or folder with no way to the sources stays.
func (r *redirector) mendLink(rel string) {
	link := filepath.Join(r.Dir, rel)
	target := linkTarget(link)
	targetRel, isForeign := r.locate(target)
	var replace func() error
	switch {
	case isVirtualenv(target) && r.needsLayer(target):
		replace = func() error { return r.layer(target, link) }
	case !isForeign:
		return
	case r.isSource(targetRel):
		if targetRel == rel { // a link to itself would be of no use
			r.leakf("%q is a link to %q", rel, target)
			return
		}
		// A relative link stays right if the worker commits it.
		relative, _ := filepath.Rel(filepath.Dir(rel), targetRel) // both are relative, so this cannot fail
		replace = func() error { return os.Symlink(relative, link) }
	case r.hasWorkspaceLinks(target):
		replace = func() error { return r.mirror(target, link) }
	case exists(filepath.Join(target, "composer", "autoload_psr4.php")):
		r.leakf("%q is a link to %q, from where Composer loads that checkout's classes; copy it instead", rel, target)
		return
	default:
		return
	}
	if r.isSource(rel) {
		r.leakf("%q is a committed link to %q; make it a relative link", rel, target)
		return
	}
	if err := os.Remove(link); err != nil {
		r.note(err)
		return
	}
	r.note(replace())
}

// linkTarget returns where a link leads, even if nothing is there, as in a sandbox that does not see the main checkout.
func linkTarget(link string) string {
	if target, err := os.Readlink(link); err == nil && resolve(link) == link {
		return resolve(absolute(resolve(filepath.Dir(link)), target))
	}
	return resolve(link)
}

// holdsPackages reports whether an entry of node_modules is a folder of further packages or programs.
func holdsPackages(path string) bool {
	name := filepath.Base(path)
	return name == ".bin" || strings.HasPrefix(name, "@")
}

// hasWorkspaceLinks reports whether a folder of packages or programs has links to a foreign checkout's own code.
func (r *redirector) hasWorkspaceLinks(dir string) bool {
	return slices.ContainsFunc(matching(dir, "*"), func(path string) bool {
		return r.workspaceTarget(path) != "" || holdsPackages(path) && r.hasWorkspaceLinks(path)
	})
}

// workspaceTarget returns the checkout's own counterpart of a link's target, if that is a foreign checkout's own code.
// Otherwise it returns "". A link into node_modules leads to a dependency, not to the checkout's own code.
func (r *redirector) workspaceTarget(link string) string {
	if _, err := os.Readlink(link); err != nil {
		return ""
	}
	rel, isForeign := r.locate(linkTarget(link))
	if !isForeign {
		return ""
	}
	parts := strings.Split(rel, "/")
	isBuiltFromSources := len(parts) > 1 && r.isSource(parts[0]) && !slices.Contains(parts, "node_modules")
	if r.isSource(rel) || isBuiltFromSources {
		return filepath.Join(r.Dir, rel)
	}
	return ""
}

// mirror fills the folder to with a link for each entry of from. Workspace links lead to the checkout instead, and
// source files are left out.
func (r *redirector) mirror(from, to string) error {
	errs := []error{os.MkdirAll(to, 0o777)}
	dirRel, isForeign := r.locate(from)
	for _, path := range matching(from, "*") {
		name := filepath.Base(path)
		link := filepath.Join(to, name)
		switch own := r.workspaceTarget(path); {
		case exists(link), isForeign && r.isSource(filepath.Join(dirRel, name)):
		case own != "":
			errs = append(errs, os.Symlink(own, link))
		case holdsPackages(path):
			errs = append(errs, r.mirror(path, link))
		default:
			errs = append(errs, os.Symlink(path, link))
		}
	}
	return errors.Join(errs...)
}

// replaceFile writes a new file and renames it, so that it never writes through a link into another checkout.
func replaceFile(path, content string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(content), mode, renameio.WithTempDir(filepath.Dir(path)))
}
