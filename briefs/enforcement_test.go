package briefs

import (
	"slices"
	"strings"
	"testing"
)

// An outcome is what pre-flight says about a brief. The zero value is that it says nothing.
type outcome struct{ refusal, warning string }

func refused(cause string) outcome { return outcome{refusal: cause} }
func warned(cause string) outcome  { return outcome{warning: cause} }

func (o outcome) check(t *testing.T, r Result) {
	t.Helper()
	expect(t, r.Problems, slices.DeleteFunc([]string{o.refusal}, isBlank)...)
	if o.refusal == "" {
		expect(t, r.Warnings, slices.DeleteFunc([]string{o.warning}, isBlank)...)
	}
}

func fromStdin(t *testing.T, doc string, state RepoState) Result {
	t.Helper()
	return fly(t, Input{Paths: []string{"-"}, Stdin: strings.NewReader(doc)}, state)
}

func pretendShIsDash(t *testing.T, isDash bool) {
	t.Helper()
	original := shIsDash
	shIsDash = func() bool { return isDash }
	t.Cleanup(func() { shIsDash = original })
}

func TestYAMLDoesNotChangeACheckInSilence(t *testing.T) {
	for keys, want := range map[string]outcome{
		"check:\n  sh lint.sh\n  sh test.sh":         refused(`stdin:2: check is one command, because YAML joins`),
		"check: >\n  go vet ./...\n  go test ./...":  refused("YAML joins"),
		"check: 'make a\n  make b'":                  refused("YAML joins"),
		"check:\n  - lint\n    - test":               refused("YAML joins"),
		"check: go test \\\n  ./...":                 refused(`remove the \`),
		"check:\n  make lint\n  pytest":              warned(`joins the line "pytest"`),
		"check: grep -q 'a #b' f":                    refused(`cut short at " #"`),
		"check: grep -c #include a.c":                warned("takes for a comment"),
		"check: lint # first && test":                warned("takes for a comment"),
		"check: \"grep '\\bword' f\"":                warned("control character"),
		"check: go test\n  -run X ./...":             {},
		"check: make lint &&\n  make test":           {},
		"check: |\n  sh lint.sh\n  sh test.sh":       {},
		"check:\n  - sh lint.sh\n  - sh test.sh":     {},
		"check: make test # it's slow, but thorough": {},
	} {
		t.Run(keys, func(t *testing.T) { want.check(t, piped(t, brief(keys))) })
	}
}

func TestAFlagReplacesAMisreadCheck(t *testing.T) {
	in := Input{Prompt: brief("check:\n  sh a\n  sh b"), Flags: map[string][]string{"check": {"make"}}}
	outcome{}.check(t, fly(t, in, RepoState{}))
}

func TestGlobsOnSeveralLinesAreSeveralGlobs(t *testing.T) {
	for _, style := range []string{"", " |", " >"} {
		got := passed(t, piped(t, brief("protect:"+style, "  my docs", "  tests, go.mod")))[0].Protect
		if want := []string{"my docs", "tests", "go.mod"}; !slices.Equal(got, want) {
			t.Errorf("style %q: got %q, want %q", style, got, want)
		}
	}
}

func TestShellMistakesInACheck(t *testing.T) {
	pretendShIsDash(t, true)
	for command, want := range map[string]outcome{
		"make &> log":                    refused("write >FILE 2>&1"),
		"make &>> log":                   refused("write >>FILE 2>&1"),
		"make test &":                    refused("ends with &"),
		"# make test":                    refused("only a comment"),
		"serve &> log & make":            warned("uses &>"),
		"make |& grep ok":                warned("needs bash"),
		"[[ -f a ]]":                     warned("uses [[ ]]"),
		"! [ a == b ]":                   warned("uses =="),
		"source env && make":             warned("uses source"),
		"! grep x src/{a,b}":             warned("uses {a,b}"),
		"diff <(a) <(b)":                 warned("needs bash"),
		"make test | tail -5":            {},
		"! grep TODO a\nmake":            warned("goes on when its ! command fails"),
		"! grep “TODO” a":                warned("curly quote"),
		"grep 'a f":                      warned("whole shell command"),
		strings.Repeat("(", 500_000):     warned("too long to inspect"),
		"bash -c 'make &> log'":          {},
		`grep -q "a &> “b”" f`:           {},
		"make >log 2>&1 && test -s log":  {},
		"find . -exec test -s {} +":      {},
		"make | grep -q ok":              {},
		"! grep TODO a || exit 1\nmake":  {},
		"test $((1 + 1)) -eq 2 && ! foo": {},
	} {
		t.Run(command[:min(len(command), 40)], func(t *testing.T) {
			want.check(t, fly(t, Input{Prompt: "Do it.", Flags: map[string][]string{"check": {command}}}, RepoState{}))
		})
	}
}

func TestARedirectThatThisShellHasIsOnlyAWarning(t *testing.T) {
	pretendShIsDash(t, false)
	warned("uses &>").check(t, piped(t, brief("check: make &> log")))
}

func TestCommandsAreInspectedWhereverTheyAreWritten(t *testing.T) {
	pretendShIsDash(t, true)
	const bad = "make &> log"
	for where, r := range map[string]Result{
		"stdin:2: check":          piped(t, brief("check: "+bad)),
		".wavedeck.toml:2: check": fromStdin(t, "Do it.", with(t, "[defaults]\ncheck = '"+bad+"'")),
		".wavedeck.toml:1: setup": fromStdin(t, "Do it.", with(t, "setup = '"+bad+"'")),
		"--check: check":          Rescope(Brief{Name: "a"}, ScopeChange{Check: []string{bad}}, RepoState{}),
	} {
		expect(t, r.Problems, where+` "make &> log" uses &>`)
	}
	if _, err := VetChecks("--check", []string{bad}); err == nil {
		t.Error("VetChecks found nothing")
	}
	if err := CheckSettings(with(t, "setup = '"+bad+"'").Settings); err == nil {
		t.Error("CheckSettings found nothing")
	}
}

func TestKeysOutsideTheFrontMatter(t *testing.T) {
	const keys = "owns: src\ncheck: make\n"
	notFirst := refused("must be the first thing in the file")
	for name, c := range map[string]struct {
		doc  string
		want outcome
	}{
		"below a title":       {"# Auth\n\n---\n" + keys + "---\nDo it.", notFirst},
		"below a comment":     {"<!-- draft -->\n---\n" + keys + "---\nDo it.", notFirst},
		"in a pasted fence":   {"```markdown\n---\n" + keys + "---\nDo it.\n```", notFirst},
		"in a yaml fence":     {"```yaml\n" + keys + "```\nDo it.", notFirst},
		"no opening rule":     {keys + "---\nDo it.", notFirst},
		"four hyphens":        {"----\n" + keys + "----\nDo it.", notFirst},
		"an editor's dashes":  {"—\n" + keys + "—\nDo it.", notFirst},
		"TOML":                {"+++\nowns = 'src'\n+++\nDo it.", refused("TOML front matter")},
		"a second block":      {"---\nname: a\n---\n---\n" + keys + "---\nDo it.", refused("more front matter")},
		"below prose":         {"Do it.\n\n---\nowns: src\n---\n", warned("stdin:4: owns is in the goal")},
		"with no rules":       {"protect: tests\n\nDo it.", warned("stdin:1: protect is in the goal")},
		"in a Markdown list":  {"Do it.\n\n- **Owns:** src", warned("stdin:3: owns is in the goal")},
		"in an HTML comment":  {"<!-- owns: src -->\nDo it.", warned("stdin:1: owns is in the goal")},
		"a sentence":          {"Review: the parser.\n\nAfter: it is faster.", outcome{}},
		"repeating a set key": {brief("owns: src") + "Owns: only src, please.", outcome{}},
	} {
		t.Run(name, func(t *testing.T) { c.want.check(t, fromStdin(t, c.doc, with(t, "[defaults]\ncheck = 'x'"))) })
	}
}

func TestGlobsThatMissTheirFiles(t *testing.T) {
	state := with(t, "[defaults]\ncheck = 'x'", "go.mod", "main.go", "pkg/a.go", "pkg/a_test.go", "pkg/data/b.json")
	for keys, want := range map[string]outcome{
		"protect: '*_test.go'":         warned(`does not match "pkg/a_test.go"; to match at any depth, write "**/*_test.go"`),
		"protect: '*.go'":              warned(`write "**/*.go"`),
		"protect: pkg/*":               warned(`write "pkg/**"`),
		"protect: data":                warned("from the top of the repository"),
		"protect: Go.mod":              warned("matches no committed file"),
		"protect: go.mod main.go":      warned("commas between several"),
		"protect: ['**/*_test.go']":    {},
		"owns: new\nprove: new/a_test": {},
	} {
		t.Run(keys, func(t *testing.T) { want.check(t, fromStdin(t, brief(keys), state)) })
	}
}

func TestACriticalGlobThatMatchesNothing(t *testing.T) {
	state := with(t, "critical = ['migratons']", "migrations/1.sql")
	warned(`.wavedeck.toml:1: critical "migratons" matches no`).check(t, fromStdin(t, brief("check: x"), state))
}

func TestTheUsersGlobsNeedNotMatchInEveryRepository(t *testing.T) {
	state := with(t, "", "a.go")
	if err := state.Settings.Merge("config.toml", "critical = ['secrets']\n[defaults]\nprotect = 'vendor'"); err != nil {
		t.Fatal(err)
	}
	outcome{}.check(t, fromStdin(t, brief("check: x"), state))
}
