package briefs

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestNoKeysGiveABriefThatContradictsItself(t *testing.T) {
	switches := []func(*Brief){
		func(b *Brief) { b.AutoPush = true }, func(b *Brief) { b.Interns = true }, func(b *Brief) { b.TDD = true },
		func(b *Brief) { b.AllowUpgrade = true }, func(b *Brief) { b.PlanFirst = true }, func(b *Brief) { b.NeedsTools = true },
		func(b *Brief) { b.Prove = []string{"t"} }, func(b *Brief) { b.Owns = []string{"src"} },
		func(b *Brief) { b.Spec = []Source{{Path: "s"}} }, func(b *Brief) { b.TDDReason = "why" },
	}
	ordersAChange := []string{
		"Commit and push", "so commit", "Implement the spec", "Change only", "Put new tests", "Write each test", "may upgrade",
		"land NAME", "files that you wrote",
	}
	excludes := map[string][]string{
		"Change no file":                     ordersAChange,
		"Do not split or do the job":         ordersAChange,
		"accept and land nothing":            {"accept NAME", "land NAME", "when you land"},
		"need not commit":                    {"Commit and push", "so commit"},
		"switch branch, push":                {"Commit and push"},
		"start other agents":                 {"may dispatch", " dispatch --name"},
		"upgrade anything":                   {"may upgrade"},
		"need not write tests first":         {"Write each test"},
		"until your plan is approved":        {"## Report\n"},
		"Your sandbox refuses these command": {"so commit"},
	}
	unseen := maps.Clone(excludes)
	for _, kind := range worker.Kinds() {
		for _, role := range worker.Roles() {
			for set := range 1 << len(switches) {
				var b Brief
				b.Kind, b.Role = kind, role
				for i, turnOn := range switches {
					if set>>i&1 == 1 {
						turnOn(&b)
					}
				}
				s := rendered(t, b)
				for words, others := range excludes {
					if !strings.Contains(s, words) {
						continue
					}
					delete(unseen, words)
					if i := slices.IndexFunc(others, func(other string) bool { return strings.Contains(s, other) }); i >= 0 {
						t.Fatalf("it says both %q and %q:\n%s", words, others[i], s)
					}
				}
			}
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no brief says %q any more", slices.Collect(maps.Keys(unseen)))
	}
}

func TestAControllerIsToldHowToOrderWorkers(t *testing.T) {
	inOrder(t, rendered(t, Brief{FixedKeys: worker.FixedKeys{Role: worker.RoleController}}), "' dispatch --ready", "--after OTHER")
}

func TestAKeyThatAReaderCannotFollowDrawsAWarning(t *testing.T) {
	expect(t, wave(t, RepoState{}, "a.md", brief("kind: reader", "auto-push: true", "tdd: false")).Warnings, "a.md:3: auto-push is left out")
}

func TestAfterTakesANumberAsItIsPrinted(t *testing.T) {
	if got := order(passed(t, wave(t, RepoState{Workers: []Existing{{Name: "old", Number: 4}}}, "a.md", brief("after: '#4'")))); got != "a<old" {
		t.Errorf("got %s", got)
	}
}

func TestAWorkerGivesNoMoreThanItHas(t *testing.T) {
	boss := Caller{Name: "boss", Interns: true, PermissionMode: "acceptEdits", Limits: worker.TaskKeys{Attempts: 3, Deadline: time.Hour, MaxTokens: 1000}}
	for _, key := range []string{"attempts: 4", "deadline: 2h", "max-tokens: 2k", "permission-mode: bypassPermissions", "auto-push: true"} {
		keys := []string{key, "kind: ops", "check: make", "owns: src", "weight: needs-claude", "notify: boss", "deadline: 1h", "max-tokens: 1k"}
		name, _, _ := strings.Cut(key, ":")
		doc := brief(slices.DeleteFunc(keys, func(k string) bool { return k != key && strings.HasPrefix(k, name) })...)
		state := RepoState{Caller: boss}
		expect(t, wave(t, state, "a.md", doc).Warnings, `a.md:2: "boss" gives a worker more than its own`)
		state.Settings.Strict = true
		expect(t, wave(t, state, "a.md", doc).Problems, "a.md:2: under strict")
	}
}

func TestStrictReviewsAGenerator(t *testing.T) {
	doc := brief("kind: generator", "reference: r.go", "check: make", "owns: src", "weight: needs-claude", "notify: me")
	if got := names(passed(t, wave(t, with(t, "strict = true"), "r.go", "x", "a.md", doc))); got != "a a-review" {
		t.Errorf("got %s", got)
	}
}

func TestARoleMayNameAWeight(t *testing.T) {
	const roles = "roles.worker = 'Ours.'\n[roles.controller]\nweight = 'needs-claude'\ntext = 'Lead.'\n[weights.needs-claude]\nmodel = 'big'\n"
	for defaults, want := range map[string]string{
		"cheap-ok":    "needs-claude big Lead.|cheap-ok  Lead.|cheap-ok  Ours.|",
		"needs-human": "needs-human  Lead.|cheap-ok  Lead.|needs-human  Ours.|",
	} {
		got := ""
		for _, b := range passed(t, wave(t, with(t, roles+"[defaults]\nweight = '"+defaults+"'"),
			"a.md", brief("role: controller"), "b.md", brief("role: controller", "weight: cheap-ok"), "c.md", "Do it.")) {
			got += fmt.Sprintf("%s %s %s|", b.Weight, b.Model, b.RoleText)
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAutoPushIsRefusedWhereTheAgentsSandboxWouldRefuseIt(t *testing.T) {
	state := RepoState{Agent: func(Brief) (AgentFacts, error) { return AgentFacts{Name: "codex", NeedsTools: true}, nil }}
	for _, key := range []string{"role: controller", "interns: true", "permission-mode: dontAsk"} {
		expect(t, wave(t, state, "a.md", brief("auto-push: true", key)).Problems, "a.md:2: codex's own sandbox")
		passed(t, wave(t, state, "a.md", brief(key)))
	}
	passed(t, wave(t, state, "a.md", brief("auto-push: true")))
}
