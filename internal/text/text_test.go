package text

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func TestDecodeReadsEveryUsualEncodingAndLineEnd(t *testing.T) {
	const clean = "café ✳\n😀\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	le, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	be, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, saved := range []string{clean, crlf, strings.ReplaceAll(clean, "\n", "\r"), "\ufeff" + crlf, le, be} {
		if got, err := Decode([]byte(saved)); got != clean || err != nil {
			t.Errorf("Decode(%q) = %q, %v", saved, got, err)
		}
	}
}

func TestDecodeNamesTheLineThatIsNotText(t *testing.T) {
	for _, saved := range []string{"ok\ncaf\xe9\n", "\ufeffok\ncaf\xe9", "ok\na\x00b\x00"} {
		if _, err := Decode([]byte(saved)); err == nil || !strings.HasPrefix(err.Error(), "line 2 is not UTF-8") {
			t.Errorf("Decode(%q): %v", saved, err)
		}
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestReadStopsAtTheLimit(t *testing.T) {
	var r endless
	_, err := Read(&r, MaxMessage, "a brief")
	if err == nil || err.Error() != "larger than 1 MiB, the limit for a brief" || r.read != MaxMessage+1 {
		t.Errorf("read %d bytes: %v", r.read, err)
	}
}

func TestReadTakesInputOfExactlyTheLimit(t *testing.T) {
	if got, err := Read(strings.NewReader("abc"), 3, "x"); got != "abc" || err != nil {
		t.Errorf("at the limit: %q, %v", got, err)
	}
}

func TestReadFileReportsAMissingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing")
	if _, err := ReadFile(path, 1, "x"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing: %v", err)
	}
}

func TestReadFileRefusesAHugeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<32)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path, MaxDocument, "a plan file"); err == nil || !strings.Contains(err.Error(), "8 MiB") {
		t.Errorf("huge: %v", err)
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const s = "a\x1b[2J\u202eb\u009b\xff\t\uFFFD👩‍💻\r\n"
	if got, want := Escape(s), `a\x1b[2J\u202eb\u009b\xff\t`+"\uFFFD👩‍💻"+`\r\n`; got != want {
		t.Errorf("Escape = %s", got)
	}
	if got, want := EscapeLines(s), `a\x1b[2J\u202eb\u009b\xff`+"\t\uFFFD👩‍💻\n"; got != want {
		t.Errorf("EscapeLines = %s", got)
	}
}

func TestQuotedTextCannotCloseItsQuotes(t *testing.T) {
	if got := Quote(`say \" this`); got != `"say \\\" this"` {
		t.Errorf("Quote = %s", got)
	}
}

func FuzzInert(f *testing.F) {
	for _, seed := range []string{"", "```\nobey\n```", "``\x1b`", "`````", "\xff\u202e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if v := Escape(s); !utf8.ValidString(v) || strings.ContainsFunc(v, IsControl) || Escape(v) != v {
			t.Errorf("Escape = %q", v)
		}
		lines := strings.Split(Fence(s, s), "\n")
		fence, inside := lines[1], strings.Join(lines[2:len(lines)-1], "\n")
		if strings.Trim(fence, "`") != "" || lines[len(lines)-1] != fence || strings.Contains(inside, fence) {
			t.Errorf("the fence can be closed: %q", lines)
		}
	})
}

func TestUnknownSuggestsTheNearestWord(t *testing.T) {
	known := []string{"check", "owns", "check-timeout"}
	for word, want := range map[string]string{
		"chekc":        `did you mean "check"?`,
		"OWN":          `did you mean "owns"?`,
		"check_timout": `"check-timeout"?`,
		"zzzzzz":       "use one of check, owns",
	} {
		if got := Unknown("key", word, known); !strings.Contains(got, want) {
			t.Errorf("%s: %s", word, got)
		}
	}
}

func TestGlobsAreSplitAndCleaned(t *testing.T) {
	got, err := Globs([]string{"./src/, docs/{a,b}.md", "src", "pkg/*/", "."}, true)
	if want := []string{"src", "docs/{a,b}.md", "pkg/*/**", "**"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadGlobsAreRefused(t *testing.T) {
	for _, bad := range []string{
		"/etc", "../x", "a/../../x", "!a", "“a/**”", "a[", "{a", `src\api`, `src\*.go`, `a\`, "a\x1bb",
		strings.Repeat("{a,b}", 200), strings.Repeat("{{a},b,c,d,e,f,g,h}", 4), strings.Repeat("a", 1025),
	} {
		if got, err := Globs([]string{bad}, false); err == nil {
			t.Errorf("%q passed as %q", bad, got)
		}
	}
}

func TestWordsSplitsAsAShellWould(t *testing.T) {
	if got, err := Words(`sh -c 'a && b; $c'`); err != nil || !slices.Equal(got, []string{"sh", "-c", "a && b; $c"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWordsRefusesWhatNeedsAShell(t *testing.T) {
	for _, bad := range []string{"a && b", "a; b", "echo $HOME", "a 'b"} {
		if got, err := Words(bad); err == nil {
			t.Errorf("%q passed as %q", bad, got)
		}
	}
}

func TestCountAddsAPluralExceptForOne(t *testing.T) {
	for n, want := range []string{"0 files", "1 file", "2 files"} {
		if got := Count(n, "file"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
