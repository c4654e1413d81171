package tui

import (
	"encoding/base64"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/screen"
)

func TestAPersonRunsAWave(t *testing.T) {
	w := world(t)
	p := dashboard(w, 160, 40)
	p.do("", "No workers yet")

	p.do("n", "New brief")
	p.do(paste("Add tokens.\nASK: Run the migration?\n"+`RUN: wavedeck report --status blocked --note "Which store?"`)+"\tBad Name\tscripted"+ctrlS, "--name", "Add tokens.")
	p.do("\x1b[Z\x15auth"+ctrlS, "Permission needed", `auth asks`, "1 stalled")
	p.must(p.Until("the count in the title", func(s *screen.Screen) bool {
		return strings.Contains(s.Signals().Title, "1 needs you") && s.Signals().Bells > 0
	}))

	p.do("i", "stop typing")
	p.do("y", `auth says "Which store?"`)
	p.do(detach+"r", "Reply to auth", "Add tokens.", "tokens")
	p.do("SAY: using the old store\x0aRUN: wavedeck report --status done\r", "● using the old store", "1 done", "round 2")
	p.do("t", "assistant", "using the old store")
	p.do(escape+"T", "Timeline", "auth")
	p.do(escape+"I", "Inbox", "2 messages pending")
	p.do(escape, "q quit")

	p.Type("q")
	p.must(p.Wait())
	if auth := w.Worker("auth"); !auth.Live || auth.State() != ledger.Done {
		t.Errorf("after quitting, auth is %s and live is %v", auth.State(), auth.Live)
	}
}

func TestAMessageWaitsBehindAHalfTypedLine(t *testing.T) {
	w := world(t)
	script(w, "auth", "RUN: wavedeck report --status done")
	p := dashboard(w, 160, 40)
	p.do("", "1 done", "Type a message")
	p.do("ihalf a line", "❯ half a line")
	w.Until("auth", "idle with a draft", func(auth *ledger.Worker) bool { return auth.Launch.Activity == ledger.Idle && auth.Launch.Draft })
	w.Expect(0, "send", "auth", "SAY: the message arrived")
	p.do("", "waiting behind a typed line")
	if got := w.Worker("auth").Delivery(); got != ledger.Queued {
		t.Fatalf("the message is %s", got)
	}
	p.do("\x15", "● the message arrived")
	if said := w.Expect(0, "read", "auth", "--transcript").Stdout; strings.Contains(said, "half a line") {
		t.Errorf("the draft was sent:\n%s", said)
	}
}

func TestVerifyDiffAcceptAndLand(t *testing.T) {
	w := world(t)
	release := w.Tmp + "/release"
	script(w, "cart", "RUN: echo coupons >> README; wavedeck report --status done",
		"--check", "echo live-$((40+2)); until [ -e "+release+" ]; do sleep 0.05; done")
	script(w, "search", "RUN: echo ranking >> README\nSLEEP: 600")
	script(w, "docs", "SAY: begun on top of cart", "--after", "cart")
	p := dashboard(w, 200, 50)
	p.do("", "1 done", "+1 −0", "⇄ cart", "⇄ search", "after cart")

	p.do("/cart\rd", "+coupons", "README")
	p.do(escape+"v", "live-42", "verifying cart")
	w.File("release", "")
	p.do("", "✓ pass on snapshot")
	p.do(escape+"a", "accepted cart")
	p.do("L", "land it on main?")
	p.do("y", "landed cart")
	if got, _ := os.ReadFile(w.Repo.Path("README")); string(got) != "A shop.\ncoupons\n" {
		t.Errorf("the checkout has %q", got)
	}
	p.do(escape, "ready to start")
	p.do("S", "● begun on top of cart")
	p.do("/search\rx", "Stop search")
	p.do("y", "stopped search")
	w.Await("search", ledger.Stopped)
}

func TestScrollbackOfAWorkerThatHasEnded(t *testing.T) {
	w := world(t)
	w.Expect(0, "dispatch", "--name", "count", "--", "sh", "-c", "seq -f 'line %g.' 500; wavedeck report --status done")
	w.Until("count", "ended", func(c *ledger.Worker) bool { return !c.Live })
	p := dashboard(w, 80, 24)
	p.do("", "line 500.")
	p.do("\r", "count has ended")
	p.do("s", "copy all")
	p.do("/LINE 17.\r", "▸line 17.")
	p.do("vjy", "copied 2 lines")
	p.must(p.Receive("]52;c;" + base64.StdEncoding.EncodeToString([]byte("line 17.\nline 18."))))
}

func TestABriefFromTheEditorAndFromAFile(t *testing.T) {
	w := world(t, "briefs/docs.md", "SAY: from the file\n", ".wavedeck.toml", "[defaults]\nagent = \"scripted\"\n")
	editor := w.File("editor", "#!/bin/sh\nprintf -- '---\\nname: vault\\nweight: needs-human\\n---\\nSAY: %s editor\\n' \"$(cat \"$1\")\" > \"$1\"\n")
	p := dashboard(w.With("EDITOR="+editor), 160, 40)
	p.do("", "No workers yet")
	p.do("nfrom the"+ctrlG, "SAY: from the editor")
	p.do(ctrlS, "needs-human work (vault). Go ahead?")
	p.confirm("● from the editor")
	p.do("n"+ctrlO, "briefs/docs.md")
	p.do("docs\r"+ctrlS, "● from the file")
}

func TestAKilledHostIsShownAndAnnounced(t *testing.T) {
	w := world(t, ".wavedeck.toml", "on-event = 'cat >> \"$T/events\"'\n")
	w.Expect(0, "dispatch", "--name", "events", "--", "sh", "-c", `touch "$T/events"; tail -f "$T/events" | grep --line-buffered -o '"kind":"[a-z]*"'`)
	script(w, "auth", "SAY: last words\nSLEEP: 600")
	p := dashboard(w, 200, 50)
	p.do("", "● last words")
	p.must(syscall.Kill(w.Worker("auth").Launch.Host.PID, syscall.SIGKILL))
	p.do("", "lost its host", "● last words", `"kind":"gone"`)
	p.do("\tr", "Resume auth")
	p.do("SAY: back again\r", "● back again")
}

func TestInterruptingTheEditorKeepsTheDashboardAndTheText(t *testing.T) {
	w := world(t)
	p := dashboard(w.With("EDITOR="+w.File("editor", "#!/bin/sh\necho editing; exec cat\n")), 160, 40)
	p.do("", "No workers yet")
	p.do("nprecious words"+ctrlG, "editing")
	p.do("\x03", "precious words", "signal: interrupt")
	p.do(" and more", "precious words and more")
}

func TestStrictSettingsPreviewAndDecliningMakesNothing(t *testing.T) {
	w := world(t, ".wavedeck.toml", "strict = true\n[defaults]\nagent = \"scripted\"\n")
	p := dashboard(w, 160, 40)
	p.do("", "No workers yet")
	p.do("n"+paste("---\ncheck: 'true'\nowns: README\nweight: cheap-ok\nnotify: coordinator\nreview: false\n"+
		"interns: false\nauto-push: false\nsession-break: false\n---\nSAY: hello")+ctrlS, "enter answer")
	time.Sleep(reaction)
	p.do("\r", "Go ahead?", "Before it starts", "## Goal")
	time.Sleep(reaction)
	p.do("n", "declined", "SAY: hello", "New brief")
	if got := w.JSON(0, "ls").Workers; len(got) > 0 {
		t.Errorf("declining made %v", got)
	}
}
