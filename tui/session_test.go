package tui

import (
	"encoding/base64"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const (
	reportDone        = "RUN: wavedeck report --status done"
	addCoupons        = "RUN: echo coupons >> README; wavedeck report --status done"
	scriptedByDefault = "[defaults]\nagent = \"scripted\"\n"
)

func TestARefusedBriefStaysInTheFormUntilItIsFixed(t *testing.T) {
	p := dashboard(newWorld(t), 160, 40)
	p.do("", "No workers yet")
	p.do("n"+paste("SAY: tokens added")+"\tBad Name\tscripted"+ctrlS, "--name", "SAY: tokens added")
	p.do(shiftTab+ctrlU+"auth"+ctrlS, "● tokens added", "auth · scripted")
}

func TestAWorkerThatAsksRingsAndIsCountedInTheTitle(t *testing.T) {
	w := newWorld(t)
	p := dashboard(w, 160, 40)
	p.do("", "No workers yet")
	dispatchScript(w, "auth", "ASK: Run the migration?")
	p.do("", "Permission needed", "auth asks", "(stalled)")
	p.must(p.WaitUntil("the bell and the count", func(s *screen.Screen) bool {
		return strings.Contains(s.Signals().Title, "1 needs you") && s.Signals().Bells > 0
	}))
}

func TestAReplyOpensANewRound(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "auth", "Add tokens.\n"+`RUN: wavedeck report --status blocked --note "Which store?"`)
	p := dashboard(w, 160, 40)
	p.do("", `auth says "Which store?"`)
	p.do("r", "Reply to auth", "Add tokens.")
	p.do("SAY: using the old store\x0a"+reportDone+"\r", "● using the old store", "(done)", "round 2")
}

func TestTheTranscriptAndTheInboxShowAWorkersRound(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "auth", "SAY: tokens added\n"+reportDone)
	p := dashboard(w, 160, 40)
	p.do("", "(done)")
	p.do("t", "assistant", "tokens added")
	p.do(escape+"I", "Inbox", "1 event pending")
	p.do(escape+"u", "Summary", "1 worker since", "0 landed")
}

func TestQuittingLeavesWorkersRunning(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "auth", reportDone)
	p := dashboard(w, 80, 24)
	p.do("", "(done)")
	p.Type("q")
	p.must(p.Wait())
	if !w.Worker("auth").Live {
		t.Error("the worker ended")
	}
}

func TestAMessageWaitsBehindAHalfTypedLine(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "auth", reportDone)
	p := dashboard(w, 160, 40)
	p.do("", "(done)", "Type a message")
	p.do("ihalf a line", "❯ half a line")
	w.Until("auth", "idle with a draft", func(auth *ledger.Worker) bool {
		return auth.Launch.Activity == worker.Idle && auth.Launch.Draft
	})
	w.Expect(0, "send", "auth", "SAY: the message arrived")
	p.do("", "unsent text in its prompt")
	p.do(ctrlU, "● the message arrived")
	if said := w.Expect(0, "read", "auth", "--transcript").Stdout; strings.Contains(said, "half a line") {
		t.Errorf("the draft was sent:\n%s", said)
	}
}

func TestRowsShowLineCountsAndOverlaps(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons)
	dispatchScript(w, "search", "RUN: echo ranking >> README\nSLEEP: 600")
	dashboard(w, 200, 50).do("", "+1 −0", "⇄ cart", "⇄ search")
}

func TestVerifyShowsOutputWhileTheCheckRuns(t *testing.T) {
	w := newWorld(t)
	check := "echo live-$((40+2)); until [ -e " + w.Tmp + "/release ]; do sleep 0.05; done"
	dispatchScript(w, "cart", addCoupons, "--check", check)
	p := dashboard(w, 120, 30)
	p.do("", "(done)")
	p.do("v", "live-42", "verifying cart")
	w.File("release", "")
	p.do("", "✓ pass on snapshot")
}

func TestLandingAsksAndThenChangesTheCheckout(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons, "--check", "true")
	p := dashboard(w, 120, 30)
	p.do("", "(done)")
	p.do("L", "land it on main?")
	p.do("y", "landed cart")
	if got, _ := os.ReadFile(w.Repo.Path("README")); string(got) != "A shop.\ncoupons\n" {
		t.Errorf("the checkout has %q", got)
	}
}

func TestAcceptingLetsADependantStart(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons, "--check", "true")
	dispatchScript(w, "docs", "SAY: begun on top of cart", "--after", "cart")
	w.Expect(0, "gate", "cart", "--verify")
	p := dashboard(w, 160, 40)
	p.do("", "(verified)", "after cart")
	p.do("a", "accepted cart", "ready to start")
	p.do("S", "● begun on top of cart")
}

func TestStoppingAsksFirst(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "search", "SLEEP: 600")
	p := dashboard(w, 80, 24)
	p.do("", "1 working")
	p.do("x", "Stop search")
	p.do("y", "stopped search")
	w.Await("search", worker.Stopped)
}

func TestTheScrollbackOfAnEndedWorkerCanBeSearchedAndCopied(t *testing.T) {
	w := newWorld(t)
	w.Expect(0, "dispatch", "--name", "count", "--", "sh", "-c", "seq -f 'line %g.' 500; wavedeck report --status done")
	w.Until("count", "ended", func(c *ledger.Worker) bool { return !c.Live })
	p := dashboard(w, 80, 24)
	p.do("", "line 500.")
	p.do("\r", "count has ended")
	p.do("s", "copy all")
	p.do("/LINE 17.\r", "▸line 17.")
	p.do("vjy", "copied 2 lines")
	p.must(p.WaitForOutput("]52;c;" + base64.StdEncoding.EncodeToString([]byte("line 17.\nline 18."))))
}

func TestABriefCanBeWrittenInTheEditor(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", scriptedByDefault)
	editor := w.File("editor", "#!/bin/sh\necho \"SAY: $(cat \"$1\") editor\" > \"$1\"\n")
	p := dashboard(w.With("EDITOR="+editor), 160, 40)
	p.do("", "No workers yet")
	p.do("nfrom the"+ctrlG, "SAY: from the editor")
	p.do(ctrlS, "● from the editor")
}

func TestInterruptingTheEditorKeepsTheDashboardAndTheText(t *testing.T) {
	w := newWorld(t)
	p := dashboard(w.With("EDITOR="+w.File("editor", "#!/bin/sh\necho editing; exec cat\n")), 160, 40)
	p.do("", "No workers yet")
	p.do("nprecious words"+ctrlG, "editing")
	p.do("\x03", "precious words", "signal: interrupt")
	p.do(" and more", "precious words and more")
}

func TestABriefCanComeFromAFile(t *testing.T) {
	p := dashboard(newWorld(t, "briefs/docs.md", "SAY: from the file\n", ".wavedeck.toml", scriptedByDefault), 160, 40)
	p.do("", "No workers yet")
	p.do("n"+ctrlO, "briefs/docs.md")
	p.do("docs\r"+ctrlS, "● from the file")
}

func TestWorkThatNeedsAPersonAsksBeforeItStarts(t *testing.T) {
	p := dashboard(newWorld(t, ".wavedeck.toml", scriptedByDefault), 160, 40)
	p.do("", "No workers yet")
	p.do("n"+paste("---\nname: vault\nweight: needs-human\n---\nSAY: begun")+ctrlS, "(vault)", "y yes")
	p.do("y", "● begun")
}

func TestDecliningAStrictPreviewCreatesNoWorker(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "strict = true\n"+scriptedByDefault)
	p := dashboard(w, 160, 40)
	p.do("", "No workers yet")
	p.do("n"+paste("---\ncheck: 'true'\nowns: README\nweight: cheap-ok\nnotify: coordinator\nreview: false\n"+
		"interns: false\nauto-push: false\nsession-break: false\n---\nSAY: hello")+ctrlS, "enter answer")
	p.do("\r", "Before you answer", "## Goal", "y yes")
	p.do("n", "declined", "SAY: hello", "New brief")
	if got := w.JSON(0, "ls").Workers; len(got) > 0 {
		t.Errorf("declining made %v", got)
	}
}

func TestAKilledHostIsAnnounced(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "on-event = 'cat >> \"$T/events\"'\n")
	w.Expect(0, "dispatch", "--name", "events", "--", "sh", "-c",
		`touch "$T/events"; tail -f "$T/events" | grep --line-buffered -o '"kind":"[a-z]*"'`)
	dispatchScript(w, "auth", "SAY: last words\nSLEEP: 600")
	p := dashboard(w, 200, 50)
	p.do("", "● last words")
	p.must(syscall.Kill(w.Worker("auth").Launch.Host.PID, syscall.SIGKILL))
	p.do("", "lost its host", "● last words", `"kind":"gone"`)
}

func TestAReplyResumesAWorkerThatHasEnded(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "auth", reportDone)
	w.Expect(0, "gate", "auth")
	w.Expect(0, "stop", "auth")
	p := dashboard(w, 160, 40)
	p.do("", "1 stopped")
	p.do("r", "Resume auth")
	p.do("SAY: back again\r", "● back again")
}

func TestLandingSelectsTheNextWorkerThatNeedsAPerson(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons, "--check", "true")
	dispatchScript(w, "search", "SLEEP: 600")
	dispatchScript(w, "docs", reportDone)
	w.Expect(0, "gate", "cart", "docs", "--all")
	p := dashboard(w, 120, 30)
	p.do("", "▌◇ 1 cart")
	p.do("Ly", "landed cart", "▌◇ 3 docs")
}

func TestATileWrapsTheLongLinesOfAPaneThatHasEnded(t *testing.T) {
	w := newWorld(t)
	w.Expect(0, "dispatch", "--name", "wide", "--", "sh", "-c",
		"printf '%100s\\n' the-end; wavedeck report --status done")
	w.Until("wide", "ended", func(wide *ledger.Worker) bool { return !wide.Live })
	dashboard(w, 80, 24).do("", "the-end")
}

func TestTheFormShowsTheRealDefaults(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "[defaults]\nagent = 'scripted'\ncheck = 'make all-tests'\n")
	p := dashboard(w, 120, 30)
	p.do("", "No workers yet")
	p.do("n", "scripted; ←→", "make all-tests")
}

func TestAFurtherBriefGoesToTheSelectedWorker(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons, "--check", "true")
	p := dashboard(w, 120, 30)
	p.do("", "(done)")
	p.do("N", "Further brief for cart")
	p.do("SAY: the next job"+ctrlS, "dispatched cart")
	if k := w.Worker("cart"); k.RoundNumber() != 2 || k.Spec.Title != "SAY: the next job" {
		t.Errorf("it is in round %d, on %q", k.RoundNumber(), k.Spec.Title)
	}
}

func TestLandingFromADiffThatIsOutOfDateShowsTheNewDiffInstead(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons, "--check", "true")
	p := dashboard(w, 120, 30)
	p.do("", "(done)")
	p.do("d", "+coupons")
	w.Expect(0, "exec", "cart", "--", "sh", "-c", "echo unseen >> README")
	p.do("Ly", "has changed its work", "unseen")
	p.do("Ly", "landed cart")
}

func TestAcceptingVerifiesFirst(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "cart", addCoupons, "--check", "true")
	p := dashboard(w, 120, 30)
	p.do("", "(done)")
	p.do("a", "accepted cart")
}

func TestTheDashboardGoesOnDuringAnInstall(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "deps = 'echo fetching; exec cat'\n"+scriptedByDefault)
	p := dashboard(w, 160, 40)
	p.do("", "No workers yet")
	p.do("n"+paste("Add tokens.")+"\tauth"+ctrlS, "fetching", "auth: running deps")
	p.do("n"+paste("Add coupons.")+"\tcart"+ctrlS, "cart: deps: waiting for the same install")
}
