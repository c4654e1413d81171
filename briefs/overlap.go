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
	A, B     string // the glob on each side
	Witness  string // an existing file or a literal path that both cover
	Possible bool   // there is no witness, but a new file could match both

	nested bool // there is no witness, but one glob lies inside the other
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
	if t.compiled == nil {
		t.compiled = map[string]patterns{}
	}
	all := func(globs []string) (ps patterns) {
		for _, glob := range globs {
			if t.compiled[glob] == nil {
				t.compiled[glob] = compile(glob)
			}
			ps = append(ps, t.compiled[glob]...)
		}
		return ps
	}
	return scope{all(owns), all(protect)}
}

func (t *tree) matches(p *pattern) []int32 {
	if t.list != nil {
		var files []string
		files, t.err = t.list()
		t.files, t.list = make([]string, len(files)), nil
		for i, file := range files {
			t.files[i] = norm.NFC.String(file)
		}
		slices.Sort(t.files)
	}
	if !p.scanned {
		i, _ := slices.BinarySearch(t.files, p.head)
		for ; i < len(t.files) && strings.HasPrefix(t.files[i], p.head); i++ {
			if p.match(t.files[i]) {
				p.files = append(p.files, int32(i))
			}
		}
		p.scanned = true
	}
	return p.files
}

// overlap looks for a witness, and with guess for a mere possibility too.
func (t *tree) overlap(a, b scope, guess bool) (found Overlap) {
	for _, x := range a.owns {
		for _, y := range b.owns {
			if !sharePrefix(x.head, y.head) || !strings.HasSuffix(x.tail, y.tail) && !strings.HasSuffix(y.tail, x.tail) {
				continue
			}
			free := func(path string) bool { return !a.protect.match(path) && !b.protect.match(path) }
			if w := t.witness(x, y, free); w != "" {
				return Overlap{A: x.glob, B: y.glob, Witness: w}
			}
			if guess && !found.nested && free(x.text) && free(y.text) && segmentsMeet(t.segments(x), t.segments(y)) {
				found = Overlap{A: x.glob, B: y.glob, Possible: true, nested: x.match(y.text) || y.match(x.text)}
			}
		}
	}
	return found
}

func sharePrefix(a, b string) bool {
	n := min(len(a), len(b))
	return n == 0 || a[n-1] == b[n-1] && a[:n] == b[:n]
}

func (t *tree) witness(x, y *pattern, free func(string) bool) string {
	if x.literal && y.literal && !x.match(y.head) && !y.match(x.head) {
		return ""
	}
	few, many := t.matches(x), t.matches(y)
	if len(few) > len(many) {
		few, many = many, few
	}
	for _, i := range few {
		at, both := slices.BinarySearch(many, i)
		if both && free(t.files[i]) {
			return t.files[i]
		}
		if many = many[at:]; len(many) == 0 {
			break
		}
	}
	for _, pair := range [][2]*pattern{{x, y}, {y, x}} {
		p, other := pair[0], pair[1]
		if !p.literal || !other.match(p.head) || !free(p.head) {
			continue
		}
		// "*" matches a folder's name, but none of the files in it.
		isFolder := p.folder || len(p.files) > 0 && t.files[p.files[0]] != p.head
		if !isFolder || other.match(p.head+"/\x00/\x00") {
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
	if len(files) > 0 && t.files[files[0]] == p.head || len(files) == 0 && path.Ext(p.head) != "" {
		return segments
	}
	return append(segments, "**")
}

func segmentsMeet(a, b []string) bool {
	// A final ** stands for at least one name.
	for _, s := range []*[]string{&a, &b} {
		if (*s)[len(*s)-1] == "**" {
			*s = append(*s, "*")
		}
	}
	return meet(a, b, func(s string) bool { return s == "**" }, func(x, y string) bool {
		return x == y || meet(tokens(x), tokens(y), func(t token) bool { return t.wild && t.text == "*" }, tokensMeet)
	})
}

func tokensMeet(x, y token) bool {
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

// meet reports whether some sequence matches both a and b, where a star stands
// for any run of items and agree says whether one item can match two others.
func meet[T any](a, b []T, star func(T) bool, agree func(T, T) bool) bool {
	width := len(b) + 1
	reached := make([]bool, (len(a)+1)*width)
	reached[0] = true
	for at, ok := range reached {
		i, j := at/width, at%width
		moreA, moreB := i < len(a), j < len(b)
		switch {
		case !ok:
		case moreA && star(a[i]) || moreB && star(b[j]):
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
