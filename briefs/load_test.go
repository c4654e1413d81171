package briefs

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wavedeck/wavedeck/internal/text"
)

func piped(t testing.TB, doc string) Result {
	t.Helper()
	return fly(t, Input{Paths: []string{"-"}, Stdin: strings.NewReader(doc)}, RepoState{})
}

func TestAsPeopleSaveIt(t *testing.T) {
	const body = "  Café.  \n\n---\nRUN: x\n"
	const clean = "---\nowns: [src]\ncheck: [\"true\"]\ncheck-timeout: 90s\nmodel: '4.10'\ntdd: true\n---\n" + body
	want := passed(t, piped(t, clean))
	if want[0].Goal+"\n" != body || want[0].Check[0] != "true" {
		t.Fatalf("got %+v", want)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, saved := range []string{
		crlf, wide, "\ufeff" + clean, "\n \n" + clean + "\n\n", strings.TrimSpace(clean),
		"--- \n# a comment\nOwns: ./src/\nCHECK: true\ncheckTimeout: 1m 30s\nModel: 4.10\n\nTDD: Yes\n...\n\n" + body,
		"---\n{\"owns\": \"src\", \"check\": true, \"check_timeout\": \"90s\", \"model\": 4.10, \"tdd\": 1}\n---\n" + body,
		"---\n  owns:\n  - src\n  check: |\n    true\n  check timeout: 90S\n  model: 4.10 # why\n  tdd: on\n---\n" + body,
	} {
		if got := piped(t, saved); !reflect.DeepEqual(got.Briefs, want) {
			t.Errorf("%q: got %+v", saved, got)
		}
	}
}

func TestARuleIsNotFrontMatter(t *testing.T) {
	for _, doc := range []string{
		"---\nFix the cart.", "---\n\n# Title\n\nText: more.\n\ncheck: this by hand", "---\n# Title\n---\nText",
		"---\nFix the bug: it crashes.\n---\nMore", "---\n- one\n- two\n---\nMore", "---\nhttps://example.com/a\n---\nRead it", "----\nTitle: a\n----",
	} {
		if got := passed(t, piped(t, doc))[0].Goal; got != doc {
			t.Errorf("%q became %q", doc, got)
		}
	}
	if got := passed(t, piped(t, "---\n---\nText"))[0].Goal; got != "Text" {
		t.Errorf("empty front matter left %q", got)
	}
}

func TestBadBriefsNameTheCause(t *testing.T) {
	bomb := "---\nargs: &a0 [x, x, x, x, x, x, x, x, x]\ncheck: ["
	for i := range 30 {
		bomb += fmt.Sprintf("&a%d [%s], ", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for doc, want := range map[string]string{
		"---\nowns: src\nDo it":                  `stdin:1: the front matter that opens here has no closing "---"`,
		"\n\n" + brief("tdd: yes", "chek: x"):    `stdin:5: unknown key "chek"`,
		brief("check: a", "Check: b"):            "stdin:3: check is already set on line 2",
		brief("check: a", "owns: **/*.go"):       "stdin:3: front matter is not valid YAML",
		brief("tdd: yes", "check: echo a: b"):    "stdin:3: front matter is not valid YAML",
		brief("tdd: yes", "owns: [a", "spec: b"): "stdin:3: front matter is not valid YAML",
		brief("owns:", "\t- a"):                  "stdin:3: front matter is not valid YAML",
		brief(" tdd: yes", "check: dropped"):     "stdin:3: front matter is not valid YAML",
		brief("check:make"):                      "a space after the colon",
		brief(`check = "make"`):                  `"key: value"`,
		brief("check: ! grep -r TODO ."):         "starts with !",
		brief("check:", "  - a", "  - ! b"):      "starts with !",
		brief("check: [ -f done ]"):              "put quotes around",
		brief("check: [a, ~]"):                   "no value",
		brief("check: ''"):                       "no value",
		brief("check: {a: b}"):                   "a value or a list",
		brief("model: [a, b]"):                   "takes one value",
		brief("kind: raeder"):                    `did you mean "reader"?`,
		brief("check-timeout: 30"):               "such as 90s",
		brief("output: lots"):                    "not a size",
		brief("notify: ../x"):                    "not OWNER",
		brief("base: --upload-pack=x"):           "starts with a hyphen",
		brief("command: make && x"):              "no shell runs it",
		brief("prove: a_test.go"):                "prove needs a check",
		"caf\xe9":                                "stdin: line 1 is not UTF-8 text; save it as UTF-8",
		strings.Repeat("x", text.MaxMessage+1):   "larger than 1 MiB",
		strings.Repeat("x", text.MaxMessage):     "the limit for a rendered brief",
		bomb + "]\n---\nx":                       "a value or a list",
		brief("model: &a "+strings.Repeat("x", 1<<16), "check: ["+strings.Repeat("*a,", 1<<14)+"]"): "larger than 1 MiB",
	} {
		t.Run(want, func(t *testing.T) { expect(t, piped(t, doc).Problems, want) })
	}
}

func TestLoadRefusals(t *testing.T) {
	inFolder(t, "empty/README.md", "x")
	many := make([]string, MaxWave+1)
	for i := range many {
		many[i] = fmt.Sprint(i)
	}
	for want, in := range map[string]Input{"no brief given": {}, "no briefs in empty": {Paths: []string{"empty"}}, "1,000 briefs": {Paths: many}} {
		if _, err := Load(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	expect(t, fly(t, Input{Paths: []string{"gone.md"}}, RepoState{}).Problems, "gone.md: no such file")
}

func FuzzBrief(f *testing.F) {
	f.Add(brief("name: a", "owns: &o [a, '{b,c}/*']", "prove: *o", "check: [x]", "review: true", "output: 1.5k"))
	f.Add(brief("command: sh -c 'a b'", "after: a, 3", "notify: a@b", "role: controller"))
	f.Add("---\n!run\\")
	f.Fuzz(func(t *testing.T, doc string) {
		drafts, _ := Load(Input{Paths: []string{"-"}, Stdin: strings.NewReader(doc)})
		for _, key := range []string{"spec", "reference", "evidence"} {
			delete(drafts[0].values, key) // the fuzzer is not to choose files to read
		}
		r := Preflight(drafts, RepoState{})
		if (len(r.Briefs) == 0) == (len(r.Problems) == 0) {
			t.Fatalf("got %+v", r)
		}
		for _, p := range append(r.Problems, r.Warnings...) {
			if strings.ContainsFunc(p.String(), text.IsControl) {
				t.Errorf("unsafe to print: %q", p)
			}
		}
		for _, b := range r.Briefs {
			s, err := Render(b, "/bin/wavedeck", Commits{})
			if err != nil || !validName(b.Name) || !strings.Contains(s, b.Goal) {
				t.Errorf("%+v: %v", b, err)
			}
			safeToType(t, s)
		}
	})
}
