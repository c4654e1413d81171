package tui

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// withSecondRepo adds the repository "site" to a world, and returns its folder.
func withSecondRepo(w *clitest.World) string {
	site := filepath.Join(w.Tmp, "site")
	w.Repo.Git("clone", "--quiet", ".", site)
	return site
}

func TestOneDashboardShowsEveryRepositoryAndActsInTheRightOne(t *testing.T) {
	w := newWorld(t)
	site := withSecondRepo(w)
	dispatchScript(w, "cart", "SAY: at work here\nSLEEP: 600")
	dispatchScript(w, "cart", addCoupons, "--repo", site, "--check", "true") // It has the same name and number.
	w.Expect(0, "gate", "cart", "--repo", site)

	outside := w.Command()
	outside.Dir = w.Tmp
	p := openTerminal(w, outside, 200, 50)
	p.do("", "all repositories", "▌◇ site/cart", "1 ready", "1 working", "at work here")
	p.do("L", "Verify site/cart and land it")
	p.do("y", "landed cart")
	if got, _ := os.ReadFile(filepath.Join(site, "README")); !strings.Contains(string(got), "coupons") || w.Worker("cart").Closed() {
		t.Errorf("site has %q, and the other cart is %s", got, w.Worker("cart").State())
	}
	p.do("u", "Summary of site")
	p.do("q", "▌◆ site/cart")
	p.do("w", "site@main", "▌◆ 1 cart")
	p.do("w", "all repositories", "1 working")
}

func TestAnInteractiveAgentStartsInAnotherRepositoryFromAnyBase(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", scriptedByDefault)
	site := withSecondRepo(w)
	w.Repo.Git("-C", site, "branch", "release")
	w.Expect(0, "trust", "--yes", "--repo", site)
	p := dashboard(w, 120, 30)
	p.do("", "No workers yet")
	p.do("c", "New interactive agent")
	p.Type(shiftTab + site + shiftTab + "release" + ctrlS)
	// The dashboard may show the agent's prompt in a tile first, while the form still takes the keys.
	p.must(p.WaitUntil("the agent to have the terminal", func(s *screen.Screen) bool {
		return strings.HasPrefix(strings.TrimSpace(s.Text()), "◆ scripted agent") && strings.Contains(s.Text(), "Type a message")
	}))
	p.do("SAY: hello there\r", "● hello there")
	p.do(detach, "all repositories", "site/session")
	if got := w.JSON(0, "ls", "--repo", site).Workers; len(got) != 1 || got[0].Base != "release" {
		t.Errorf("site has %+v", got)
	}
}

func TestWorkWithNoCheckLandsOnlyIfNothingElseIsInDoubt(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons)
	dispatchScript(w, "torn", `RUN: printf '<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n' > list; wavedeck report --status done`)
	w.Expect(0, "gate", "--all")
	p := dashboard(w, 200, 30)
	p.do("", "▌◇ 1 cart")
	p.do("L", "cart has no check. Land it on main unchecked?")
	p.do("y", "landed cart", "▌◇ 2 torn")
	p.do("Ly", "marker", "1 needs you")
	if state := w.Worker("torn").State(); state != worker.Done {
		t.Errorf("the work with conflict markers is %s", state)
	}
}

func TestKeepingOneRivalLandsItAndStopsTheOther(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", "RUN: echo by $WAVEDECK_WORKER >> README; wavedeck report --status done", "--best-of", "2", "--check", "true")
	w.Expect(0, "gate", "--all")
	p := dashboard(w, 80, 24)
	p.do("", "2 ready")
	p.do("C", "-by cart-1", "+by cart-2")
	p.do("+y", "1 landed", "1 stopped")
	if got, _ := os.ReadFile(w.Repo.Path("README")); !strings.Contains(string(got), "by cart-2") {
		t.Errorf("the checkout has %q", got)
	}
}

func TestAWorkerIsComparedWithTheOneThatItStartedFrom(t *testing.T) {
	w := verifiedCart(t)
	dispatchScript(w, "redis", "RUN: echo by redis >> README; wavedeck report --status done", "--from", "cart", "--check", "true")
	w.Expect(0, "gate", "redis")
	p := dashboard(w, 200, 30)
	p.do("", "2 ready", "C compare")
	p.do("C", "+by redis")
	p.do("+y", "1 landed", "1 ready")
}

func TestLandingAsksAboutCommentsThatWereNotSent(t *testing.T) {
	w := verifiedCart(t)
	p := dashboard(w, 120, 30)
	p.do("", "(verified)")
	p.do("d", "+coupons")
	p.do("GcRound it.\r", "S send 1 comment")
	p.do("Ly", "You have not sent 1 comment to cart", "y yes")
	if w.Worker("cart").Closed() {
		t.Fatal("it landed before the answer")
	}
	p.do("y", "landed cart")
}

func TestCommentsSurviveAClosedTerminalUntilTheyAreSent(t *testing.T) {
	w := verifiedCart(t)
	cmd := w.Command()
	p := openTerminal(w, cmd, 120, 30)
	p.do("", "(verified)")
	p.do("d", "+coupons")
	p.do("GcFirst thought.\rkcHalf a tho", "Half a tho")
	p.must(cmd.Process.Signal(syscall.SIGHUP))
	p.must(p.Wait())

	p = dashboard(w, 120, 30)
	p.do("", "(verified)")
	p.do("d", "First thought.", "Half a tho", "S send 2 comments")
	p.do("S", "u since comments")
	if left, err := w.Worker("cart").Comments(); len(left) > 0 || err != nil {
		t.Errorf("after sending, it still has %q (%v)", left, err)
	}
}

func TestTheEndOfAnInteractiveTurnRingsAndIsCountedInTheTitle(t *testing.T) {
	w := newWorld(t)
	p := dashboard(w, 160, 40)
	p.do("", "No workers yet")
	dispatchScript(w, "chat", "SAY: Darker?", "--interactive")
	p.do("", "needs you (blocked)", "chat ended its turn")
	p.must(p.WaitUntil("the bell and the count", func(s *screen.Screen) bool {
		return strings.Contains(s.Signals().Title, "1 needs you") && s.Signals().Bells > 0
	}))
}

func TestAPlanIsReadCommentedOnAndApproved(t *testing.T) {
	w := newWorld(t)
	plans := func(plan string) string { return "RUN: echo " + plan + " | wavedeck report --status planned --file -" }
	dispatchScript(w, "cart", plans("Use a ta''ble."), "--plan-first")
	p := dashboard(w, 120, 30)
	p.do("", "A plan")
	p.do("A", "The plan of cart", "Use a table.")
	p.do("c", "Reply to cart", "Use a table.")
	// A plan can be approved before the turn that made it has ended. The approval then waits in the queue.
	p.do(plans("Use a m''ap.")+`; until [ -e "$T/go" ]; do sleep 0.05; done`+"\r", "round 2", "A plan")
	p.do("A", "Use a map.")
	p.do("a", "approved the plan of cart")
	w.File("go", "")
	p.do("", "Your plan is approved")
}
