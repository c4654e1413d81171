package briefs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// inFolder writes files, given as name and content in turn, and moves there.
func inFolder(t testing.TB, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for pair := range slices.Chunk(files, 2) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(pair[0]), 0o700), os.WriteFile(pair[0], []byte(pair[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func brief(keys ...string) string { return "---\n" + strings.Join(keys, "\n") + "\n---\nDo it.\n" }

func fly(t testing.TB, in Input, w RepoState) Result {
	t.Helper()
	drafts, err := Load(in)
	if err != nil {
		t.Fatal(err)
	}
	return Preflight(drafts, w)
}

// wave pre-flights a folder of files.
func wave(t testing.TB, w RepoState, files ...string) Result {
	t.Helper()
	inFolder(t, files...)
	return fly(t, Input{Paths: []string{"."}}, w)
}

func passed(t testing.TB, r Result) []Brief {
	t.Helper()
	if err := r.Err(); err != nil {
		t.Fatal(err)
	}
	return r.Briefs
}

// expect wants one finding for each string, in order.
func expect(t testing.TB, found []Problem, want ...string) {
	t.Helper()
	// Every brief from brief has one goal.
	found = slices.DeleteFunc(slices.Clone(found), func(p Problem) bool { return strings.Contains(p.Message, "has the same goal") })
	ok := len(found) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = strings.Contains(found[i].String(), want[i])
	}
	if !ok {
		t.Errorf("got  %q\nwant %q", found, want)
	}
}

func names(bs []Brief) string {
	var all []string
	for _, b := range bs {
		all = append(all, b.Name)
	}
	return strings.Join(all, " ")
}

func with(t testing.TB, toml string, files ...string) RepoState {
	t.Helper()
	w := RepoState{Files: func() ([]string, error) { return files, nil }}
	if err := w.Settings.Merge(settings.FileName, toml); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestABadWaveListsEveryProblem(t *testing.T) {
	w := with(t, "[defaults]\natempts = 2", "src/api/main.go")
	w.Workers = []Existing{{Name: "h", Number: 7}}
	r := wave(t, w,
		"a.md", brief("owns: src"),
		"b.md", brief("check: x", "owns: ['**/*.go']"),
		"c.md", brief("chek: x", "model:"),
		"d.md", brief("after: e"),
		"e.md", brief("after: [d, nobody]"),
		"f.md", brief("spec: missing.md", "attempts: 0"),
		"g.md", brief("kind: generator", "name: a"),
		"h.md", "\n")
	expect(t, r.Problems,
		`.wavedeck.toml:2: [defaults]: unknown key "atempts"; did you mean "attempts"?`,
		`b.md:3: owns of "b" overlap those of "a" (a.md:2): both cover "src/api/main.go"`,
		`c.md:2: unknown key "chek"; did you mean "check"?`,
		`c.md:3: model has no value`,
		`e.md:2: after: unknown worker "nobody"`,
		`e.md:2: after makes a cycle: d -> e -> d`,
		`f.md:2: spec "missing.md": no such file`,
		`f.md:3: attempts: "0" is not a whole number`,
		`g.md:2: a generator needs a reference`,
		`g.md:2: a generator needs a check`,
		`g.md:3: the name "a" is also that of a.md:1`,
		`h.md:1: the name "h" is in use by worker 7`,
		`h.md:1: the brief is empty`)
	if len(r.Briefs) != 0 || errors.Is(r.Err(), ErrAgentMissing) {
		t.Errorf("briefs %v, error %v", r.Briefs, r.Err())
	}
}

func TestFlagsOverFrontMatterOverDefaults(t *testing.T) {
	inFolder(t, "a.md", brief("attempts: 5", "model: m", "tdd: true", "protect: []"))
	w := with(t, "[defaults]\nattempts = 9\nmodel = 'd'\ncheck = true\nprotect = 'x'\noutput = '1 KiB'")
	got := passed(t, fly(t, Input{Paths: []string{"a.md"}, Flags: map[string][]string{"model": {"f"}, "tdd": {"false"}, "owns": {"a,b", "{c,d}"}}}, w))[0]
	want := Brief{
		Name:      "a",
		Goal:      "Do it.",
		File:      "a.md",
		Notify:    "coordinator",
		FixedKeys: worker.FixedKeys{Model: "f", Role: worker.RoleWorker},
		TaskKeys:  worker.TaskKeys{Kind: worker.KindImpl, Owns: []string{"a", "b", "{c,d}"}, Check: []string{"true"}, Attempts: 5, CheckTimeout: DefaultCheckTimeout, Output: 1024},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestOrderAndReviews(t *testing.T) {
	w := with(t, "")
	w.Workers = []Existing{{Name: "old", Number: 4}}
	bs := passed(t, wave(t, w, "a.md", brief("after: c-review, 4"), "b.md", "B", "c.md", brief("review: yes", "command: sh x.sh", "weight: cheap-ok")))
	if names(bs) != "c c-review a b" || !slices.Equal(bs[2].After, []string{"c-review", "old"}) {
		t.Fatalf("order %s, after %q", names(bs), bs[2].After)
	}
	if r := bs[1]; r.Subject != "c" || r.Kind != worker.KindReview || r.Weight != worker.WeightNeedsClaude || !slices.Equal(r.Command, []string{"sh", "x.sh"}) || !strings.Contains(r.Goal, "\n> Do it.\n") {
		t.Errorf("review %+v", r)
	}
	expect(t, wave(t, w, "a.md", brief("review: true", "after: a-review")).Problems, "cycle")
	expect(t, wave(t, w, "a.md", brief("review: true"), "a-review.md", "x").Problems, `a.md:2: the name "a-review"`)
	expect(t, wave(t, w, "a.md", brief("review: true", "name: "+strings.Repeat("a", 60))).Problems, "no room")
}

func TestWhoRunsIt(t *testing.T) {
	w := with(t, `[defaults]
agent = "pi"
model = "pi-model"
args = ["--pi"]
[weights.cheap-ok]
agent = "codex"
[weights.needs-claude]
agent = "claude"
model = "big"`)
	for keys, want := range map[string]string{
		"tdd: no":                           "pi pi-model [--pi] []",
		"weight: cheap-ok":                  "codex  [] []",
		"weight: Needs_Claude":              "claude big [] []",
		"weight: needs-claude\nmodel: mine": "claude mine [] []",
		"weight: needs-claude\nagent: Pi":   "pi pi-model [--pi] []",
		"weight: cheap-ok\ncommand: [x]":    "  [] [x]",
		"command: [x]\nreview: true":        "claude big [] []",
		"kind: review\nweight: cheap-ok":    "claude big [] []",
	} {
		bs := passed(t, wave(t, w, "a.md", brief(keys)))
		b := bs[len(bs)-1]
		if got := fmt.Sprintf("%s %s %v %v", b.Agent, b.Model, b.Args, b.Command); got != want {
			t.Errorf("%q: got %q, want %q", keys, got, want)
		}
	}
	expect(t, wave(t, w, "a.md", brief("agent: a", "command: b")).Problems, "a.md:3: give an agent or a command")
}

func TestAgents(t *testing.T) {
	calls := 0
	w := RepoState{Agent: func(b Brief) (AgentFacts, error) {
		if calls++; b.Agent == "absent" {
			return AgentFacts{}, apperr.Errorf("%w: absent", ErrAgentMissing).WithHint("install it")
		}
		return AgentFacts{Name: "claude", StopsAtEdit: b.PermissionMode == "", Bypass: b.PermissionMode == "bypass"}, nil
	}}
	r := wave(t, w, "a.md", brief("check: x"), "b.md", brief("check: x", "permission-mode: bypass"), "c.md", brief("kind: reader"), "d.md", brief("kind: reader"))
	expect(t, r.Warnings, "a.md:1: claude will stop to ask", "b.md:3: claude will bypass")
	if passed(t, r)[0].Agent != "claude" || calls != 3 {
		t.Errorf("%d calls, %+v", calls, r.Briefs)
	}
	if err := wave(t, w, "a.md", brief("agent: absent")).Err(); !errors.Is(err, ErrAgentMissing) || err.Error() != "a.md:2: agent is missing: absent; install it" {
		t.Errorf("got %v", err)
	}
	if err := wave(t, w, "a.md", brief("agent: absent", "chek: y")).Err(); err == nil || errors.Is(err, ErrAgentMissing) {
		t.Errorf("a bad brief comes before a missing agent: %v", err)
	}
}

func TestBase(t *testing.T) {
	w := RepoState{Base: func(ref string) (string, error) {
		if ref != "" {
			return "", errors.New("no such ref")
		}
		return "main", nil
	}}
	if b := passed(t, wave(t, w, "a.md", "A"))[0]; b.Base != "main" {
		t.Errorf("base %q", b.Base)
	}
	expect(t, wave(t, w, "a.md", brief("base: nope")).Problems, "a.md:2: no such ref")
}

func TestCriticalPathsNeedAHuman(t *testing.T) {
	w := with(t, "critical = ['db/migrations', '**/*.pem']", "keys/a.pem", "src/a.go")
	for owns, want := range map[string]worker.Weight{
		"db": worker.WeightNeedsHuman, "db/migrations/*.sql": worker.WeightNeedsHuman, "keys/**": worker.WeightNeedsHuman, "**": worker.WeightNeedsHuman, "new/*.pem": worker.WeightNeedsHuman,
		"src": worker.WeightCheapOK, "db/seeds": worker.WeightCheapOK,
	} {
		bs := passed(t, wave(t, w, "a.md", brief("weight: cheap-ok", "review: true", "owns: '"+owns+"'")))
		if bs[0].Weight != want || (bs[1].Weight == worker.WeightNeedsHuman) != (want == worker.WeightNeedsHuman) {
			t.Errorf("%s: %s, and its review %s", owns, bs[0].Weight, bs[1].Weight)
		}
	}
}

func TestNames(t *testing.T) {
	w := RepoState{Workers: []Existing{{Name: "fix-the-cafe-menu"}, {Name: "fix-the-cafe-menu-2"}}}
	inFolder(t, "01.md", "x", "My Task_B.TXT", "x", "日本.md", "語", "README.md", "x", ".hidden.md", "x", "notes.json", "x")
	for want, in := range map[string]Input{
		"fix-the-cafe-menu-3":       {Prompt: "# Fix the café menu, today"},
		"make":                      {Command: []string{"/usr/bin/make", "all"}},
		"same same-2":               {Paths: []string{"-"}, Stdin: strings.NewReader("Same"), Prompt: "same"},
		"brief-01 my-task-b worker": {Paths: []string{".", "./01.md"}},
	} {
		if got := names(passed(t, fly(t, in, w))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, bad := range []string{"API", "12", "-a", "a/b", "a b", strings.Repeat("a", 65)} {
		expect(t, fly(t, Input{Prompt: "x", Flags: map[string][]string{"name": {bad}}}, w).Problems, "--name: ")
	}
}

func TestRunAdoptsItsOwnWorkers(t *testing.T) {
	w := with(t, "", "a/x")
	w.Workers = []Existing{{Name: "a", Owns: []string{"a"}, ReservesScope: true, Adopt: true}, {Name: "c", Adopt: true}, {Name: "c-review"}}
	bs := passed(t, wave(t, w, "a.md", brief("owns: a", "review: true", "spec: since-deleted"), "b.md", brief("owns: a", "after: a"), "c.md", brief("review: true")))
	var adopted []bool
	for _, b := range bs {
		adopted = append(adopted, b.Adopted)
	}
	if names(bs) != "a a-review b c c-review" || !slices.Equal(adopted, []bool{true, false, false, true, true}) {
		t.Errorf("%s: %v", names(bs), adopted)
	}
}

func TestAFurtherBriefForAPane(t *testing.T) {
	w := with(t, "")
	w.Pane, w.Workers = "p", []Existing{{Name: "p", Owns: []string{"a"}, ReservesScope: true}, {Name: "q", Owns: []string{"b"}, ReservesScope: true}}
	if got := names(passed(t, wave(t, w, "next.md", brief("owns: a")))); got != "p" {
		t.Errorf("named %q", got)
	}
	expect(t, wave(t, w, "next.md", brief("owns: b")).Problems, `overlap those of "q"`)
	expect(t, wave(t, w, "a.md", "A", "b.md", "B").Problems, "takes one brief")
}

func TestWhoMayDispatch(t *testing.T) {
	expect(t, fly(t, Input{Prompt: "x"}, RepoState{Caller: Caller{Name: "w", Role: worker.RoleWorker}}).Problems, "may not dispatch")
	for _, c := range []Caller{{Name: "w", Role: worker.RoleWorker, Interns: true}, {Name: "w", Role: worker.RoleController}, {Name: "w", Role: worker.RoleAssistant}} {
		if b := passed(t, fly(t, Input{Prompt: "x"}, RepoState{Caller: c}))[0]; b.Notify != "w" {
			t.Errorf("%+v notifies %q", c, b.Notify)
		}
	}
}

func TestStrict(t *testing.T) {
	w := with(t, "strict = true\n[defaults]\nskills = 'go'")
	drafts, _ := Load(Input{Prompt: "Do it"})
	expect(t, Preflight(drafts, w).Problems, "must state check, owns, weight, notify")
	answers := map[string]string{"check": "make", "owns": "a, b", "weight": "y", "interns": "yes"}
	var asked []string
	for _, q := range drafts[0].Questions(w) {
		if asked = append(asked, q.Key); q.Key == "check" && drafts[0].Answer(q, "") == nil || q.Key == "interns" && drafts[0].Answer(q, "eh") == nil {
			t.Errorf("%s took a bad answer", q.Key)
		}
		if err := drafts[0].Answer(q, answers[q.Key]); err != nil {
			t.Fatal(err)
		}
	}
	if got := strings.Join(asked, " "); got != "check owns weight interns auto-push notify session-break" {
		t.Errorf("asked %s", got)
	}
	bs := passed(t, Preflight(drafts, w))
	if b := bs[0]; names(bs) != "do-it do-it-review" || b.Weight != worker.WeightNeedsHuman || !b.Interns || len(b.Owns) != 2 || len(drafts[0].Questions(w)) != 0 {
		t.Errorf("got %+v", bs)
	}
	passed(t, wave(t, w, "a.md", brief("kind: reader", "weight: cheap-ok", "notify: me@../other")))
}

func TestSources(t *testing.T) {
	inFolder(t, "top.md", "top", "w/top.md", "beside", "w/spec.md", "the spec", "FACTS", "facts", "big", strings.Repeat("x", 600<<10),
		"w/a.md", brief("spec: [top.md, spec.md]"))
	w := with(t, "context = 'FACTS'")
	bs := passed(t, fly(t, Input{Paths: []string{"w"}}, w))
	if want := []Source{{Path: "top.md", Text: "top"}, {Path: "spec.md", Text: "the spec"}}; len(bs) != 1 || !slices.Equal(bs[0].Spec, want) || bs[0].Context[0].Text != "facts" {
		t.Errorf("got %+v", bs)
	}
	expect(t, fly(t, Input{Prompt: "x", Flags: map[string][]string{"spec": {"big"}, "reference": {"big"}}}, w).Problems, "larger than 1 MiB")
	expect(t, fly(t, Input{Prompt: "x", Flags: map[string][]string{"spec": {"w"}}}, w).Problems, "not a regular file")
	if err := CheckSettings(with(t, "\ncontext = 'gone'").Settings); err == nil || !strings.HasPrefix(err.Error(), `.wavedeck.toml:2: context "gone"`) {
		t.Errorf("got %v", err)
	}
}
