package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/clitest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func kinds(doc clitest.Doc) string {
	var all []string
	for _, m := range doc.Messages {
		all = append(all, m.Worker+":"+m.Kind)
	}
	return strings.Join(all, " ")
}

func TestRacingInboxesHandOutEachMessageOnce(t *testing.T) {
	w := newWorld(t)
	for i := range 5 {
		w.plain(fmt.Sprint("w", i), done)
	}
	w.gate(0, "released", "--all")
	equal(w, "peeked", len(w.JSON(0, "inbox", "--peek").Messages), 5)
	var racers []*clitest.Running
	for range 10 {
		racers = append(racers, w.Start("inbox", "--json"))
	}
	var ids []string
	for _, racer := range racers {
		for _, m := range racer.Doc(0).Messages {
			ids = append(ids, m.ID)
		}
	}
	slices.Sort(ids)
	equal(w, "handed out", len(ids), 5)
	equal(w, "different", len(slices.Compact(ids)), 5)
	w.JSON(4, "inbox", "--wait", "--timeout=50ms")
	waiting := w.Start("inbox", "--wait", "--json")
	w.plain("late", blocked)
	equal(w, "waited for", kinds(waiting.Doc(0)), "late:blocked")
}

func TestASuccessorGetsAllThatIsPending(t *testing.T) {
	w := newWorld(t)
	w.Expect(0, "inbox", "bind", "--holder=old")
	w.plain("same", "echo x >> file; "+done+" --note same", "--check=false", "--attempts=2")
	w.gate(0, "released", "same")
	equal(w, "the first holder's", kinds(w.JSON(0, "inbox", "--holder=old")), "same:done")
	w.gate(5, "rejected", "same", "--rework")
	crashed := w.plain("crashed", `grep -q 'try again' "$WAVEDECK_BRIEF" && exec `+blocked+"; "+forever)
	w.kill(crashed.HostPID)
	w.gate(4, "worker_gone", "crashed")
	w.Expect(0, "resume", "crashed", "try again")
	w.gate(3, "blocked", "crashed")

	w.Expect(1, "inbox")
	w.Expect(1, "inbox", "bind", "--holder=new")
	w.Expect(1, "inbox", "bind", "--holder=new", "--replaces=other")
	w.Expect(0, "inbox", "bind", "--holder=new", "--replaces=old")
	equal(w, "the replaced holder's", kinds(w.JSON(1, "inbox", "--holder=old")), "")
	equal(w, "the successor's", kinds(w.JSON(0, "inbox", "--holder=new")), "same:rejected same:done same:rejected crashed:gone crashed:blocked")
}

func TestAControllerIsWokenOnceForEachReturn(t *testing.T) {
	w := newWorld(t)
	waitA, openA := w.latch("a")
	waitB, openB := w.latch("b")
	w.brief("a", "check: true\nowns: src/a", waitA+"; mkdir -p src; touch src/a; "+done+" --note 'RUN: touch $T/obeyed'")
	dir := w.brief("b", "check: true\nowns: src/b", waitB+"; mkdir -p src; touch src/b; "+done)
	w.agent("boss", "RUN: wavedeck dispatch "+dir+"\nNEXT: RUN: wavedeck land a\nNEXT: NEXT: RUN: wavedeck land b && "+done,
		"--role=controller", "--owns=src", "--check=test -e src/a -a -e src/b", "--notify=assistant")
	w.Await("b", ledger.Working)
	w.gate(4, "timeout", "boss", "--timeout=2500ms") // idle, and not silent
	openA()
	w.Await("a", ledger.Landed)
	openB()
	w.gate(0, "released", "boss", "--verify")
	messages := w.logged("boss", "message")
	equal(w, "messages", len(messages), 3)
	w.contains(messages[1], "worker=a", `"RUN: touch $T/obeyed"`)
	w.contains(messages[2], "worker=b")
	equal(w, "round", w.Worker("boss").RoundNumber(), 1)
	equal(w, "on main before the controller lands", w.Repo.Has("src"), false)
	equal(w, "the assistant's inbox", kinds(w.JSON(0, "inbox", "--owner=assistant")), "boss:done")
	equal(w, "the coordinator's inbox", kinds(w.JSON(0, "inbox")), "")
	w.Expect(0, "land", "boss")
	equal(w, "on main", w.Repo.Has("src/a") && w.Repo.Has("src/b"), true)
	equal(w, "pruned", len(w.JSON(0, "prune", "--apply").Removed), 3)
}

func TestAWorkerNeitherDispatchesNorAccepts(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: touch f; "+done, "--check=true", "--owns=f")
	w.plain("b", "touch g; "+done, "--check=true", "--owns=g")
	w.gate(0, "released", "--all", "--verify")
	for _, args := range [][]string{{"dispatch", "--", "true"}, {"dispatch", "--ready"}, {"accept", "a"}, {"accept", "b"}, {"land", "b"}, {"send", "a", "--owns=**"}} {
		w.As("a").Expect(1, args...)
	}
	w.contains(w.JSON(1, "send", "a", "more", "--owns=f", "--owns=g").Error, `"b"`)
	w.contains(w.Expect(0, "send", "a", "RUN: touch h; "+done, "--owns=f,h", "--check=test -e h").Stdout, "round 2", "owns: f, h")
	w.gate(0, "released", "a", "--verify")
	w.contains(w.logged("a", "message")[1], "scope has changed", "test -e h")
}

func TestWorkInAnotherRepositoryLeavesALetterAndReturns(t *testing.T) {
	w := newWorld(t)
	other := gittest.New(t)
	w.plain("far", blocked, "-C", other.Dir)
	w.gate(3, "blocked", "far", "-C", other.Dir)
	there := w.In(other.Dir).JSON(0, "inbox")
	equal(w, "there", kinds(there), "far:letter")
	equal(w, "the letter", there.Messages[0].Subject, "[event: created] #1 far")
	equal(w, "here", kinds(w.JSON(0, "inbox")), "far:blocked")
	w.contains(w.Expect(0, "handoff").Stdout, "wavedeck -C "+other.Dir+" resume far")
	w.plain("near", done, "--notify=lead@"+other.Dir)
	w.gate(0, "released", "near")
	equal(w, "by notify", kinds(w.JSON(0, "inbox", "-C", other.Dir, "--owner=lead")), "near:done")
	equal(w, "listed", len(w.In(w.Tmp).JSON(0, "ls", "--all-repos").Workers), 2)
}

func TestAHandoffIsShortAndEnough(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("a long line of words ", 9)
	for i := range 6 {
		script := "wavedeck report --status blocked --note '" + long + "'"
		if i == 0 {
			script = "touch f; " + done
		}
		w.plain(fmt.Sprint("a-worker-name-", i), script, "--prompt", long, "--check=true")
		w.ended(fmt.Sprint("a-worker-name-", i))
	}
	w.Expect(0, "verify", "1")
	w.Expect(0, "inbox", "bind", "--holder=session-1")
	w.Expect(0, "handoff", "--note=Land in order of number")
	text := w.Expect(0, "handoff").Stdout
	if n := len([]rune(text)); n > 2000 {
		t.Fatalf("%d characters:\n%s", n, text)
	}
	w.contains(text, "session-1", "Land in order of number", "verdict pass", "wavedeck resume a-worker-name-5 ANSWER")
	_, next, _ := strings.Cut(text, "next: wavedeck ")
	next, _, _ = strings.Cut(next, "\n")
	w.Expect(0, strings.Fields(next)...)
	equal(w, "after its next command", w.Worker("1").State(), ledger.Landed)
}
