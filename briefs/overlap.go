package briefs

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// An Overlap is what two lists of globs have in common. The zero value is nothing.
type Overlap struct {
	A, B       string // the glob on each side
	SharedPath string // an existing file or a literal path that both cover
	Possible   bool   // there is no shared path, but a new file could match both

	nested bool // there is no shared path, but one glob lies inside the other
}

// A tree is the repository's files, listed when first needed and scanned at
// most once for each distinct glob.
type tree struct {
	list     func() ([]string, error)
	files    []string
	err      error
	compiled map[string]patterns
}

// A scope is what a worker may change.
type scope struct{ owns, protect patterns }

func (t *tree) scope(owns, protect []string) scope {
	return scope{t.compile(owns...), t.compile(protect...)}
}

// compile returns the same patterns each time for a glob, so that the files that they match are found only once.
func (t *tree) compile(globs ...string) patterns {
	if t.compiled == nil {
		t.compiled = map[string]patterns{}
	}
	var all patterns
	for _, glob := range globs {
		if t.compiled[glob] == nil {
			t.compiled[glob] = compile(glob)
		}
		all = append(all, t.compiled[glob]...)
	}
	return all
}

// anyName stands for a file or folder that only a wildcard can match.
const anyName = "\x00"

// allFiles returns the repository's files, sorted.
func (t *tree) allFiles() []string {
	if t.list != nil {
		var files []string
		files, t.err = t.list()
		t.list = nil
		t.files = make([]string, len(files))
		for i, file := range files {
			t.files[i] = norm.NFC.String(file)
		}
		slices.Sort(t.files)
	}
	return t.files
}

// matches returns the indexes in t.files of the files that p matches, in order.
func (t *tree) matches(p *pattern) []int32 {
	if !p.scanned {
		i, _ := slices.BinarySearch(t.allFiles(), p.head)
		for ; i < len(t.files) && strings.HasPrefix(t.files[i], p.head); i++ {
			if p.match(t.files[i]) {
				p.files = append(p.files, int32(i))
			}
		}
		p.scanned = true
	}
	return p.files
}

// overlap looks for a path that both scopes allow. With withNewFiles, it also asks whether a new file could be one.
func (t *tree) overlap(a, b scope, withNewFiles bool) (found Overlap) {
	for _, x := range a.owns {
		for _, y := range b.owns {
			if !sharePrefix(x.head, y.head) || !shareSuffix(x.tail, y.tail) {
				continue
			}
			unprotected := func(path string) bool { return !a.protect.match(path) && !b.protect.match(path) }
			if w := t.sharedPath(x, y, unprotected); w != "" {
				return Overlap{A: x.glob, B: y.glob, SharedPath: w}
			}
			if !withNewFiles || found.nested {
				continue
			}
			if unprotected(x.text) && unprotected(y.text) && segmentsIntersect(t.segments(x), t.segments(y)) {
				found = Overlap{A: x.glob, B: y.glob, Possible: true, nested: x.match(y.text) || y.match(x.text)}
			}
		}
	}
	return found
}

func shareSuffix(a, b string) bool { return strings.HasSuffix(a, b) || strings.HasSuffix(b, a) }

// sharePrefix reports whether one string starts with the other.
// It tries the last shared byte first, as that often differs.
func sharePrefix(a, b string) bool {
	n := min(len(a), len(b))
	return n == 0 || (a[n-1] == b[n-1] && a[:n] == b[:n])
}

func (t *tree) sharedPath(x, y *pattern, unprotected func(string) bool) string {
	if x.literal && y.literal && !x.match(y.head) && !y.match(x.head) {
		return ""
	}
	few, many := t.matches(x), t.matches(y)
	if len(few) > len(many) {
		few, many = many, few
	}
	for _, i := range few {
		at, both := slices.BinarySearch(many, i)
		if both && unprotected(t.files[i]) {
			return t.files[i]
		}
		many = many[at:]
		if len(many) == 0 {
			break
		}
	}
	for _, pair := range [][2]*pattern{{x, y}, {y, x}} {
		p, other := pair[0], pair[1]
		if !p.literal || !other.match(p.head) || !unprotected(p.head) {
			continue
		}
		// "*" matches a folder's name, but none of the files in it.
		isFolder := p.folder || (len(p.files) > 0 && t.files[p.files[0]] != p.head)
		if !isFolder || other.match(p.head+"/"+anyName+"/"+anyName) {
			return p.head
		}
	}
	return ""
}

// segments splits a pattern at its slashes. A literal that is an existing file,
// or a new name with an extension, is not expected to become a folder.
func (t *tree) segments(p *pattern) []string {
	segments := strings.Split(p.text, "/")
	if !p.literal || p.folder {
		return segments
	}
	files := t.matches(p)
	isExistingFile := len(files) > 0 && t.files[files[0]] == p.head
	isNewFile := len(files) == 0 && path.Ext(p.head) != ""
	if isExistingFile || isNewFile {
		return segments
	}
	return append(segments, "**")
}

func segmentsIntersect(a, b []string) bool {
	// A final ** stands for at least one name.
	for _, s := range []*[]string{&a, &b} {
		if (*s)[len(*s)-1] == "**" {
			*s = append(*s, "*")
		}
	}
	return intersect(a, b, func(s string) bool { return s == "**" }, func(x, y string) bool {
		isStar := func(t token) bool { return t.wild && t.text == "*" }
		return x == y || intersect(tokens(x), tokens(y), isStar, tokensIntersect)
	})
}

func tokensIntersect(x, y token) bool {
	switch {
	case x.wild && y.wild:
		for c := '!'; c <= '~'; c++ {
			if doublestar.MatchUnvalidated(x.text, string(c)) && doublestar.MatchUnvalidated(y.text, string(c)) {
				return true
			}
		}
		return x == y
	case x.wild:
		return doublestar.MatchUnvalidated(x.text, y.text)
	case y.wild:
		return doublestar.MatchUnvalidated(y.text, x.text)
	}
	return x == y
}

// intersect reports whether some sequence matches both a and b, where a star stands
// for any run of items and agree says whether one item can match two others.
func intersect[T any](a, b []T, star func(T) bool, agree func(T, T) bool) bool {
	// reached[i*width+j] means that some sequence matches both a[:i] and b[:j].
	width := len(b) + 1
	reached := make([]bool, (len(a)+1)*width)
	reached[0] = true
	for at, ok := range reached {
		i, j := at/width, at%width
		moreA, moreB := i < len(a), j < len(b)
		switch {
		case !ok:
			continue
		case moreA && star(a[i]), moreB && star(b[j]):
			if moreA {
				reached[at+width] = true
			}
			if moreB {
				reached[at+1] = true
			}
		case moreA && moreB && agree(a[i], b[j]):
			reached[at+width+1] = true
		}
	}
	return reached[len(reached)-1]
}
