package briefs

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestMain(m *testing.M) {
	// Flags are parsed later, so the command line can still choose otherwise.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		glob, path string
		want       bool
	}{
		{"src", "src/a/b.go", true}, {"src", "src", true}, {"src", "src2/a", false}, {"src/*", "src/a/b.go", false},
		{"{src,lib}", "lib/a", true}, {"**/*.go", "a.go", true}, {"*.go", "a/b.go", false}, {"**", ".github/a", true},
		{"app/[id]", "app/[id]/page.tsx", true}, {"app/[id]/*.tsx", "app/[id]/page.tsx", true}, {"[ab].go", "a.go", true},
		{"**/testdata/**", "a/testdata/b/c", true}, {"cafe\u0301", "café/a", true}, {"café/*", "cafe\u0301/a", true},
	} {
		if got := Match([]string{c.glob}, c.path); got != c.want {
			t.Errorf("Match(%q, %q) = %t", c.glob, c.path, got)
		}
	}
	if !ListsExactly([]string{"{ci.sh,x}"}, "ci.sh") || ListsExactly([]string{"*.sh", "tools", "**"}, "tools/ci.sh") {
		t.Error("only a literal names a file")
	}
}

func TestFindOverlap(t *testing.T) {
	files := []string{"src/a.go", "README.md", "Makefile", "docs/a.md"}
	for _, c := range [][3]string{
		{"**/*.go", "**/*.md", ""}, {"src", "src2", ""}, {"Makefile", "**/*.md", ""}, {"new.go", "**/*.md", ""},
		{"src/*.go", "src/x/*.go", ""}, {"[a-m]*", "[n-z]*", ""}, {"src", "*.md", ""}, {"new/**", "*", ""},
		{"src", "**/*.go", "src/a.go"}, {"src/**", "src", "src/a.go"}, {"src/new.go", "src/*.go", "src/new.go"},
		{"new", "new/x", "new/x"}, {"new/**", "new/**", "new"}, {"**", "new/**", "new"}, {"{a,b}.c", "{b,c}.c", "b.c"},
		{"src", "**/*.md", "possible"}, {"src/x*", "src/*_test.go", "possible"}, {"new/**", "new/*.go", "possible"},
	} {
		for _, pair := range [][2]string{{c[0], c[1]}, {c[1], c[0]}} {
			o := findOverlap(pair[:1], pair[1:], files)
			if o.Possible {
				o.SharedPath = "possible"
			}
			if o.SharedPath != c[2] {
				t.Errorf("%q: got %q, want %q", pair, o.SharedPath, c[2])
			}
		}
	}
}

func joinedFrom(parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3), func(s []string) string { return strings.Join(s, "/") })
}

// The shortcuts that make overlap quick must change no answer.
func TestGlobsAgreeWithBruteForce(t *testing.T) {
	var paths []string
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "b/a/", "ab/"} {
		for _, name := range []string{"a.x", "b.x", "ab.y", "c"} {
			paths = append(paths, dir+name)
		}
	}
	globs := joinedFrom("a", "b", "*", "**", "*.x", "a*", "?", "{a,b}", "[ab]", "a.x", "*b*", "c")
	rapid.Check(t, func(t *rapid.T) {
		a, b := []string{globs.Draw(t, "a")}, []string{globs.Draw(t, "b")}
		shared := false
		for _, path := range paths {
			if doublestar.MatchUnvalidated(a[0], path) && !Match(a, path) {
				t.Fatalf("Match misses %s", path)
			}
			shared = shared || Match(a, path) && Match(b, path)
			if Within(a[0], b) && Match(a, path) && !Match(b, path) {
				t.Fatalf("Within, but only one covers %s", path)
			}
		}
		o := findOverlap(a, b, paths)
		if shared && o.SharedPath == "" || o.SharedPath != "" && (!Match(a, o.SharedPath) || !Match(b, o.SharedPath)) {
			t.Fatalf("shared %t, got %+v", shared, o)
		}
	})
}

func TestWhoMayShareFiles(t *testing.T) {
	holder := func(name, parent string, after ...string) Existing {
		return Existing{Name: name, Parent: parent, After: after, Owns: []string{"src"}, ReservesScope: true}
	}
	above := func(w Existing) Existing { w.Above = true; return w }
	for name, c := range map[string]struct {
		keys    string
		workers []Existing
		refused []string
	}{
		"open":           {"", []Existing{holder("x", "")}, []string{`those of "x" (not yet landed or stopped): both cover "src/a.go"`}},
		"landed":         {"", []Existing{{Name: "x", Owns: []string{"src"}}}, nil},
		"after":          {"after: x", []Existing{holder("x", "")}, nil},
		"indirect after": {"after: y", []Existing{holder("x", ""), {Name: "y", After: []string{"x"}}}, nil},
		"after its boss": {"after: x", []Existing{holder("x", ""), holder("y", "x")}, nil},
		"nested":         {"", []Existing{above(holder("x", ""))}, nil},
		"boss is after":  {"", []Existing{holder("x", ""), above(holder("y", "", "x"))}, nil},
		"sibling":        {"", []Existing{above(holder("x", "")), holder("y", "x")}, []string{`"y"`}},
		"protected":      {"", []Existing{{Name: "x", Owns: []string{"**"}, Protect: []string{"src"}, ReservesScope: true}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := with(t, "", "src/a.go")
			w.Workers = c.workers
			r := wave(t, w, "a.md", brief("owns: src/*.go", "check: x", c.keys))
			expect(t, r.Problems, c.refused...)
			expect(t, r.Warnings)
		})
	}
}

func TestOverlapWarnings(t *testing.T) {
	w := with(t, "[defaults]\ncheck = 'x'", "a.go", "b.md", "src/c.go")
	r := wave(t, w, "a.md", brief("owns: '**/*.go'"), "b.md", brief("owns: '**/*.md'"))
	expect(t, append(r.Problems, r.Warnings...))
	r = wave(t, w, "a.md", brief("owns: src"), "b.md", brief("owns: '**/*.md'"))
	expect(t, append(r.Problems, r.Warnings...), "may overlap")
	expect(t, wave(t, with(t, "", "my docs/a"), "a.md", brief("check: x", "owns: my docs", "protect: a b")).Warnings, `a.md:4: protect "a b" matches no committed file`)
	w.Workers = []Existing{{Name: "boss", Owns: []string{"src"}, ReservesScope: true, Above: true}}
	expect(t, wave(t, w, "a.md", brief("owns: [src/x, lib]")).Warnings, `"lib" is outside the scope of "boss"`)
	w.Files = func() ([]string, error) { t.Error("files were listed for nothing"); return nil, nil }
	w.Workers = nil
	passed(t, wave(t, w, "a.md", brief("owns: src"), "b.md", brief("owns: lib/**")))
}

func TestRescope(t *testing.T) {
	w := with(t, "critical = 'db'")
	w.Workers = []Existing{
		{Name: "a", Owns: []string{"a"}, ReservesScope: true}, {Name: "b", Owns: []string{"b"}, ReservesScope: true},
		{Name: "child", Parent: "a", Owns: []string{"a/x"}, ReservesScope: true}, {Name: "next", After: []string{"a"}, Owns: []string{"c"}, ReservesScope: true},
	}
	a := Brief{Name: "a", TaskKeys: worker.TaskKeys{Owns: []string{"a"}, Check: []string{"old"}}}
	expect(t, Rescope(a, ScopeChange{Owns: []string{"a", "b/x"}}, w).Problems, `--owns: owns of "a" overlap those of "b"`)
	expect(t, Rescope(a, ScopeChange{Owns: []string{"../a"}, Check: []string{" "}}, w).Problems, "--check", "--owns")
	b := passed(t, Rescope(a, ScopeChange{Owns: []string{"a,c", "./db/"}}, w))[0]
	if got := fmt.Sprint(b.Owns, b.Check, b.Weight); got != "[a c db] [old]needs-human" {
		t.Errorf("got %s", got)
	}
}

func FuzzGlobs(f *testing.F) {
	f.Add("src/{a,b{c,d}}/[x-z]*", "**/*.go", "src/a/x.go")
	f.Add(`a\[b\]/**`, "[]a]", "a[b]/c")
	f.Fuzz(func(t *testing.T, x, y, file string) {
		a, errA := text.Globs([]string{x}, true)
		b, errB := text.Globs([]string{y}, true)
		if errA != nil || errB != nil || len(a) == 0 || file == "" {
			return
		}
		Within(a[0], b)
		if o := findOverlap(a, b, []string{file}); Match(a, file) && Match(b, file) && o.SharedPath == "" {
			t.Errorf("%q and %q share %q, but got %+v", a, b, file, o)
		}
	})
}

func BenchmarkPreflight(b *testing.B) {
	var files []string
	for i := range 50_000 {
		files = append(files, fmt.Sprintf("services/m%d/internal/f%d.go", i%1000, i/1000))
	}
	for name, keys := range map[string]func(int) string{
		"folders":   func(i int) string { return fmt.Sprintf("owns: [services/m%d, docs/m%[1]d.md]", i) },
		"wildcards": func(i int) string { return fmt.Sprintf("owns: '**/m%d/**/*.go'", i) },
		"chain": func(i int) string {
			return fmt.Sprintf("owns: '**/*.go'\nafter: [%s]", strings.TrimSuffix(fmt.Sprint("w", i-1), "w-1"))
		},
	} {
		b.Run(name, func(b *testing.B) {
			var wave []string
			for i := range MaxWave {
				wave = append(wave, fmt.Sprintf("w%d.md", i), brief("check: make", keys(i)))
			}
			inFolder(b, wave...)
			for b.Loop() {
				passed(b, fly(b, Input{Paths: []string{"."}}, with(b, "", files...)))
			}
		})
	}
}

// findOverlap compares two lists of globs over a repository's files.
func findOverlap(a, b, files []string) Overlap {
	t := tree{list: func() ([]string, error) { return files, nil }}
	return t.overlap(t.scope(a, nil), t.scope(b, nil), true)
}
