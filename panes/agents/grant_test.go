package agents

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestACheckIsGrantedWithItsParts(t *testing.T) {
	l := Launch{Checks: []string{"cd web && npm test 2>&1 | tail\n", "tail", "if ("}}
	want := []string{"cd web && npm test 2>&1 | tail", "cd web", "npm test", "npm test 2>&1", "tail", "if ("}
	if got := l.grantedChecks(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChecksAndCommitsAreGrantedOnlyInModesThatEditWithoutAsking(t *testing.T) {
	scratchHome(t)
	for both, want := range map[string]bool{
		"claude acceptEdits": true, "claude auto": true, "gemini acceptEdits": true, "opencode default": true,
		"claude default": false, "claude manual": false, "claude plan": false, "claude dontAsk": false,
		"gemini default": false, "gemini manual": false,
	} {
		agent, mode, _ := strings.Cut(both, " ")
		l := Launch{Bin: "/w", Mode: mode, Home: Home{Private: t.TempDir()}, Checks: []string{"make test"}, Dispatch: true, Push: true}
		grants := command(t, builtin(agent), l)
		if agent == "gemini" {
			grants = string(read(t, filepath.Join(l.Private, "gemini-policy.toml")))
		}
		isWrong := func(command string) bool { return strings.Contains(grants, command) != want }
		if slices.ContainsFunc([]string{"make test", "git commit", "git push origin HEAD"}, isWrong) {
			t.Errorf("%s is granted %s", both, grants)
		}
	}
}

func TestOnlyANewCheckNeedsARelaunch(t *testing.T) {
	l := Launch{Mode: "acceptEdits", Checks: []string{"make test", "make lint"}}
	if claude().NeedsRelaunch(l, []string{"make lint"}) || !claude().NeedsRelaunch(l, []string{"make all"}) {
		t.Error("Claude Code needs a relaunch for a check that it was not granted, and for no other")
	}
	if codex().NeedsRelaunch(l, []string{"make all"}) {
		t.Error("Codex is granted no checks, and so needs no relaunch")
	}
}
