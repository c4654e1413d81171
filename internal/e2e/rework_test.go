package e2e_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

const wantsRight = `--check=echo ran >> $T/checks; grep -q right file || { echo "RUN: touch $T/obeyed"; echo it is wrong; exit 1; }`

func TestAReworkReachesTheConversationOnceForTwoGates(t *testing.T) {
	for _, exit := range []string{"", "\nEXIT: 0"} {
		t.Run("then"+exit, func(t *testing.T) {
			w := newWorld(t)
			wait, open := w.latch("go")
			w.agent("a", "RUN: "+wait+"; echo wrong > file; "+done+exit+"\nNEXT: RUN: echo right > file; "+done, wantsRight)
			first, second := w.Start("gate", "a", "--rework", "--json"), w.Start("gate", "--rework", "--json")
			open()
			for _, doc := range []string{first.Doc(0).Verdict.Result, second.Doc(0).Verdict.Result} {
				equal(w, "verdict", doc, "pass")
			}
			messages := w.logged("a", "message")
			equal(w, "messages", len(messages), 2)
			w.contains(messages[1], "Rework", "it is wrong")
			equal(w, "the check's output stands at the start of a line", strings.Contains(messages[1], "\nRUN: touch"), false)
			equal(w, "conversations", len(w.logged("a", "start")), 1)
			equal(w, "checks", w.read("checks"), "ran\nran\n")
			w.Expect(0, "land", "a")
			equal(w, "what landed", w.Repo.Read("file"), "right\n")
		})
	}
}

func TestRestartingTheGateNeverResetsAttempts(t *testing.T) {
	w := newWorld(t)
	w.plain("a", "echo wrong >> file; echo run >> $T/runs; "+done, wantsRight, "--attempts=3")
	interrupted := w.Start("gate", "a", "--rework")
	w.Until("a", "in round 2", func(k *ledger.Worker) bool { return len(k.Rounds) >= 2 })
	_ = interrupted.Cmd.Process.Kill() // unless it has ended
	interrupted.Wait()
	w.gate(5, "rejected", "a", "--rework")
	w.gate(5, "rejected", "a", "--rework")
	equal(w, "runs", strings.Count(w.read("runs"), "run"), 3)
}

func TestKillingTheGateNeitherStopsNorRepeatsACheck(t *testing.T) {
	w := newWorld(t)
	began, hasBegun := w.latch("began")
	wait, open := w.latch("end")
	w.plain("a", "touch file; "+done, "--check=echo ran >> $T/checks; "+began+"; "+wait)
	first := w.Start("gate", "a", "--verify")
	hasBegun()
	w.kill(first.Cmd.Process.Pid)
	first.Wait()
	equal(w, "state", w.Worker("a").State(), ledger.Checking)
	w.gate(4, "timeout", "a", "--verify", "--timeout=300ms")
	second := w.Start("gate", "a", "--verify")
	open()
	second.Expect(0)
	equal(w, "checks", w.read("checks"), "ran\n")
}

func TestVerdictsAtTheGate(t *testing.T) {
	w := newWorld(t, "shared", "one\n")
	w.plain("unchecked", "touch new; "+done)
	w.gate(5, "inconclusive", "unchecked", "--rework")
	w.Expect(5, "accept", "unchecked")
	equal(w, "state", w.JSON(0, "accept", "unchecked", "--unchecked").Worker.State, "accepted")

	w.plain("clash", "echo theirs > shared; "+done, "--check=true")
	w.plain("rival", "echo rival > shared; "+done, "--check=true")
	w.gate(0, "released", "--all", "--verify")
	listed := w.JSON(0, "ls", "--open", "--changes").Workers
	equal(w, "overlap", listed[0].Changes.Overlaps[0].With, "rival")
	w.contains(w.Expect(0, "diff", "clash").Stdout, "-one", "+theirs")
	w.Repo.Commit("Mine", "shared", "mine\n")
	doc := w.gate(5, "rejected", "clash", "--rework")
	w.contains(doc.Error, "merge", "shared")
	equal(w, "round after a conflict", doc.Target.Round, 1)

	edited := w.plain("edited", "echo right > file; "+done, wantsRight)
	w.gate(0, "released", "edited", "--verify")
	w.Repo.Git("-C", edited.Worktree, "mv", "README.md", "file", "-f")
	equal(w, "stale", w.JSON(0, "show", "edited").Worker.Verdict.Stale, true)
	w.Expect(1, "accept", "edited")
	w.gate(5, "rejected", "edited", "--verify")
}

func TestPruneFreesANameForANewWorker(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: echo one > file; "+done, "--check=true")
	w.idle("a")
	w.Expect(0, "land", "a")
	equal(w, "a dry run", strings.Join(w.JSON(0, "prune").Removed, " "), "a")
	equal(w, "live", w.Worker("a").Live, true)
	w.Expect(0, "prune", "--apply")
	equal(w, "listed", states(w.JSON(0, "ls").Workers), "")
	equal(w, "processes", len(w.processes()), 0)
	again := w.plain("a", "grep one file && "+blocked)
	equal(w, "number", again.Number, 2)
	w.gate(3, "blocked", "a")
	w.contains(w.Expect(0, "prune", "a", "--discard", "--apply").Stdout, "removed a")
}

func TestAPassIsOnlyForTheChecksThatStand(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: touch f; "+done+"; "+forever, "--check=true")
	w.gate(0, "released", "a", "--verify")
	w.As("a").Expect(1, "verify", "a", "--check=true")
	w.Expect(0, "send", "a", "more", "--check=false")
	w.Expect(0, "send", "a", "--cancel")
	w.Expect(1, "accept", "a")
	w.contains(w.With("PATH="+w.Tmp).JSON(2, "verify", "a").Error, "git")
}

func TestWhatLooksDoneAndIsNot(t *testing.T) {
	w := newWorld(t)
	w.plain("lines", "touch f; "+done, "--check=false\ntrue")
	w.gate(5, "rejected", "lines", "--verify")

	w.Repo.Write(".wavedeck.toml", "setup = 'touch made'")
	w.contains(w.Expect(0, "dispatch", "--name=idle", "--check=true", "--", "sh", "-c", done).Stderr, `setup changed "made"`)
	w.contains(w.gate(5, "rejected", "idle", "--verify").Error, "nothing changed but what setup made")
	w.plain("scoped", "touch f; "+done, "--check=true", "--owns=f")
	w.contains(w.gate(5, "rejected", "scoped", "--verify").Error, "have git ignore it")
}

func TestLandUsesTheCheckThatVerifyWasGiven(t *testing.T) {
	w := newWorld(t)
	w.plain("a", "touch f; wavedeck report --status partial --note half")
	w.ended("a")
	w.Expect(0, "verify", "a", "--check=test -e f")
	w.contains(w.Expect(0, "land", "a").Stderr, "reported partial")
	w.plain("b", "touch g; "+done, "--check=false")
	w.ended("b")
	w.contains(w.Expect(0, "verify", "b", "--check=test -e g").Stdout, "next: wavedeck land b --check 'test -e g'")
}
