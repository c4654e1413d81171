package e2e_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/ptytest"
)

func TestTheDashboardOpensAPullRequest(t *testing.T) {
	github := newWorld(t).onGitHub()
	w := github.world
	w.plain("a", "touch f; "+done, "--check=true")
	w.released("a")
	dashboard, err := ptytest.Start(w.Command(), 120, 30)
	w.must(err)
	t.Cleanup(dashboard.Close)
	w.must(dashboard.WaitForText("ready (done)"))
	dashboard.Type("p")
	w.must(dashboard.WaitForText("push it to a pull request for main?"))
	dashboard.Type("y")
	w.must(dashboard.WaitForText("(accepted)", "#1"))
	github.pushed(strings.TrimPrefix(github.onlyPull().Head, "o:"), "f")
}

func TestTheDashboardShowsAndApprovesOneOutsidersIssue(t *testing.T) {
	f := newForge(t)
	f.hub.Issue("stranger", "A typo", "The first text.", "agent")
	f.hub.Issue("stranger", "Another", "The second text.", "agent")
	f.Expect(exitPerson, runIssues("touch new; "+done)...)
	dashboard, err := ptytest.Start(f.Command(), 120, 30)
	f.must(err)
	t.Cleanup(dashboard.Close)
	f.must(dashboard.WaitForText("issue-1", "issue-2"))
	dashboard.Type("S")
	f.must(dashboard.WaitForText("The first text.", "needs-human work (issue-1)", "y yes"))
	dashboard.Type("y")
	f.must(dashboard.WaitForText("started issue-1"))
	f.Await("issue-1", worker.Done)
	approved, other := f.Worker("issue-1"), f.Worker("issue-2")
	if approved.Spec.AwaitsApproval || !other.Spec.AwaitsApproval || other.HasBegun() {
		t.Errorf("approval is awaited by issue-1: %t, and by issue-2: %t, which is %s", approved.Spec.AwaitsApproval, other.Spec.AwaitsApproval, other.State())
	}
}
