package plan

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func runxPlan(t *testing.T, rosterWord, assignment string) Packet {
	t.Helper()
	request, err := ReadRequest("-", onStdin(`{about: A note, objective: Fix it,
  roster: [{member: dev, `+rosterWord+`: codex, scope_ceiling: [fs.read, src, build.run, "**"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	request.IsFile = func(name string) bool { return name == "build.run" }
	draft, err := ReadDraft("-", onStdin(`{decision: propose, assignments: [{member: dev, task: Fix, acceptance: [Fixed], `+assignment+`}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return Finalize(request, draft)
}

func TestTheDelegationPacketHasTheShapeOfTheSchema(t *testing.T) {
	for _, c := range []struct{ rosterWord, assignment, want, unwanted string }{
		{"method", "input_context: {paths: [a], depth: 2}", `"input_context":{"depth":2,"paths":["a"]},"method":"codex"`, `"runner"`},
		{"runner", "input_context: Here", `"input_context":{"text":"Here"},"runner":"codex"`, `"method"`},
		{"runner", "needed_scope: [fs.write]", `"findings":["assignment 1: scope \"fs.write\" is outside`, `"code"`},
		{"method", "verification: " + strings.Repeat("x", 5001), `"decision":"held"`, `"member"`},
		{"method", "source_ids: []", `"verification":"Not stated."`, `"rationale":""`},
	} {
		encoded, err := json.Marshal(runxPlan(t, c.rosterWord, c.assignment).ForRunx())
		if err != nil || !strings.Contains(string(encoded), c.want) || strings.Contains(string(encoded), c.unwanted) {
			t.Errorf("%.40s gives %s, %v", c.assignment, encoded, err)
		}
	}
}

func TestPermissionsAndProseDoNotBecomeKeys(t *testing.T) {
	for assignment, want := range map[string][]string{
		"needed_scope: [fs.read]":                                   {"kind: reader", "permissions, and does not grant them: fs.read"},
		"needed_scope: [build.run], verification: test -e x":        {"owns:\n    - build.run", "check: test -e x"},
		"needed_scope: [src], verification: ./check.sh":             {"check: ./check.sh"},
		"needed_scope: [src], verification: Compare the two by eye": {"Verification: Compare", "has no check"},
	} {
		files, err := runxPlan(t, "method", assignment).Briefs(func(string) bool { return false })
		if err != nil {
			t.Fatal(err)
		}
		got := files[0].Content + strings.Join(files[0].Warnings, "\n")
		if slices.ContainsFunc(want, func(s string) bool { return !strings.Contains(got, s) }) {
			t.Errorf("%s gives:\n%s", assignment, got)
		}
	}
}

func TestADroppedRunnerAndAScopeWithNoFileDrawWarnings(t *testing.T) {
	p := runxPlan(t, "runner", "needed_scope: [src]")
	for _, isKnown := range []bool{true, false} {
		p.request.IsFile = func(string) bool { return isKnown }
		files, err := p.Briefs(func(string) bool { return isKnown })
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(files[0].Warnings, "\n")
		if strings.Contains(got, "its runner") == isKnown || strings.Contains(got, `"src" names no file`) == isKnown {
			t.Errorf("the warnings are %q", got)
		}
	}
}
