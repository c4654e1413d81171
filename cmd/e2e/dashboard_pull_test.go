package e2e_test

import (
	"strings"
	"testing"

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
