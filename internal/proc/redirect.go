package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// A redirector turns paths in foreign checkouts into paths in its own. It collects errors and leaks as it goes.
type redirector struct {
	Checkout
	sources  func() map[string]bool // the tracked files, and the folders above them
	owners   map[string]owner       // the answers of ownerOf
	patterns []*regexp.Regexp
	leaks    []string
	errs     []error // some may be nil

	uvEnvironment string // the caller's

	// These are set by mendCheckout.
	hasPythonPackage bool
	cargoFolders     []string
	needTrust        []string // paths from the top of the checkout
}

// An owner says which checkout a folder is the top of.
type owner int

const (
	noCheckout owner = iota
	ownCheckout
	foreignCheckout
)

func newRedirector(c Checkout) *redirector {
	r := &redirector{Checkout: c, owners: map[string]owner{}, patterns: pathPatterns(c.Main)}
	r.sources = sync.OnceValue(func() map[string]bool {
		files, err := c.Tracked()
		r.note(err)
		sources := map[string]bool{".": true}
		for _, file := range files {
			for ; !sources[file]; file = filepath.Dir(file) {
				sources[file] = true
			}
		}
		return sources
	})
	return r
}

func (r *redirector) note(err error) { r.errs = append(r.errs, err) }

func (r *redirector) leakf(format string, args ...any) {
	r.leaks = append(r.leaks, fmt.Sprintf(format, args...))
}

func (r *redirector) isSource(rel string) bool { return r.sources()[rel] }

// source returns the checkout's own path for a foreign source file or folder. It returns any other path unchanged.
func (r *redirector) source(path string) string {
	rel, isForeign := r.locate(path)
	if !isForeign || !r.isSource(rel) {
		return path
	}
	if strings.HasSuffix(path, "/") {
		return filepath.Join(r.Dir, rel) + "/"
	}
	return filepath.Join(r.Dir, rel)
}

// locate reports whether an absolute path is in a foreign checkout, and where in it.
func (r *redirector) locate(path string) (rel string, isForeign bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	for _, spelling := range []string{filepath.Clean(path), resolve(path)} {
		for dir := spelling; dir != "/"; dir = filepath.Dir(dir) {
			if found := r.ownerOf(dir); found != noCheckout {
				return filepath.Join(".", strings.TrimPrefix(spelling, dir)), found == foreignCheckout
			}
		}
	}
	return "", false
}

// ownerOf compares files and not names, because one folder can have several spellings.
func (r *redirector) ownerOf(dir string) owner {
	found, known := r.owners[dir]
	switch {
	case known:
	case sameFile(dir, r.Dir):
		found = ownCheckout
	case sameFile(dir, r.Main), r.isLinkedWorktree(dir):
		found = foreignCheckout
	}
	r.owners[dir] = found
	return found
}

func (r *redirector) isLinkedWorktree(dir string) bool {
	link, _ := os.ReadFile(filepath.Join(dir, ".git"))
	admin, ok := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	return ok && sameFile(filepath.Join(absolute(dir, admin), "..", ".."), r.GitDir)
}

// replacePaths applies replace to each absolute path in text. A path may hold spaces, so it tries each one twice: up to
// a quote, a colon or the end of the line, and then up to the end of the word.
func (r *redirector) replacePaths(text string, replace func(path string) string) string {
	if !strings.Contains(text, "/") {
		return text
	}
	for _, pattern := range r.patterns {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			parts := pattern.FindStringSubmatch(match)
			return parts[1] + replace(parts[2])
		})
	}
	return text
}

// pathPatterns match what comes before a path, and the path. They match the folder known whatever characters it has.
func pathPatterns(known string) []*regexp.Regexp {
	const before = `(^|[\s:'",;=(!]|-[A-Za-z]|//)` // as in -I/path and file:///path
	start := `/[^/\s:'"]`
	if filepath.IsAbs(known) {
		start = regexp.QuoteMeta(strings.ToValidUTF8(known, "\uFFFD")) + "|" + start
	}
	return []*regexp.Regexp{
		regexp.MustCompile(before + `((?:` + start + `)[^\n:'"]*)`),
		regexp.MustCompile(before + `((?:` + start + `)[^\s:'",;=()]*)`),
	}
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// isWithin reports whether path is dir or is inside it, however each is spelled.
func isWithin(path, dir string) bool {
	for ; filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
		if sameFile(path, dir) {
			return true
		}
	}
	return false
}

// resolve follows the links in a path. A path that does not exist is only cleaned.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// absolute reads path as relative to dir, unless it is absolute.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// matching lists the entries of dir whose names match one of the patterns. It does not read dir as a pattern.
func matching(dir string, patterns ...string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		for _, pattern := range patterns {
			if ok, _ := filepath.Match(pattern, entry.Name()); ok {
				paths = append(paths, filepath.Join(dir, entry.Name()))
				break
			}
		}
	}
	return paths
}
