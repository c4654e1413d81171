package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

func TestTheGateMissesNoReport(t *testing.T) {
	w := newWorld(t)
	waitB, openB := w.latch("b")
	waitC, openC := w.latch("c")
	w.plain("before", done+"; "+forever)
	w.plain("between", waitB+"; "+done+"; "+forever)
	w.plain("exiting", waitC+"; exec "+done)
	w.Await("before", ledger.Done)
	for _, spelling := range [][]string{{"--any", "before,between,exiting"}, {"--any=before,between", "3"}, {"before between", "--target", "exiting"}, {}} {
		doc := w.gate(0, "released", spelling...)
		equal(w, "answer", doc.Target.Name+"; "+states(doc.Waiting), "before; between:working exiting:working")
	}
	w.contains(w.Expect(0, "gate", "--timeout=1m").Stdout, "next: wavedeck verify before", "next: wavedeck gate --any between,exiting --timeout 1m")
	openB()
	w.Await("between", ledger.Done)
	equal(w, "the earliest", w.gate(0, "released", "between,before").Target.Name, "before")
	equal(w, "the next", w.gate(0, "released", "--except", "before").Target.Name, "between")
	all := w.Start("gate", "--json", "--all")
	openC()
	equal(w, "the last", all.Doc(0).Target.Name, "exiting")
	w.contains(w.Expect(0, "gate", "--all").Stdout, "verify before", "verify between", "verify exiting")
	w.ended("exiting")
	w.gate(0, "released", "exiting")
}

func TestTheGateNeverReleasesOnAStaleReport(t *testing.T) {
	w := newWorld(t)
	first, openFirst := w.latch("first")
	second, openSecond := w.latch("second")
	w.agent("a", "RUN: "+done+" --note early\nRUN: "+first+"; "+done+" --note late")
	w.gate(0, "released", "a")
	w.Expect(0, "send", "a", "RUN: "+second+"; "+done+" --note new")
	w.gate(4, "timeout", "a", "--timeout=200ms")
	openFirst()
	w.Until("a", "typed to", func(k *ledger.Worker) bool { return len(k.Rounds) == 2 && !k.RoundUnopened() })
	w.gate(4, "timeout", "a", "--timeout=200ms")
	openSecond()
	equal(w, "note", w.gate(0, "released", "a").Report.Note, "new")
}

func TestAMalformedFileNeverReleases(t *testing.T) {
	w := newWorld(t)
	w.plain("a", forever)
	path := filepath.Join(w.Worker("a").ReportsDir(), "mine.json")
	w.must(os.WriteFile(path, []byte(`{"status": "done", "no`), 0o600))
	w.contains(w.gate(4, "timeout", "a", "--timeout=200ms").Stderr, "mine.json")
	w.contains(w.Expect(0, "show", "a").Stdout, "mine.json")
	waiting := w.Start("gate", "a", "--json")
	f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	w.must(err)
	defer f.Close()
	_, err = f.WriteString(`te": "whole"}`)
	w.must(err)
	equal(w, "note", waiting.Doc(0).Report.Note, "whole")
}

func TestEachWayOfNotFinishingHasItsOutcome(t *testing.T) {
	w := newWorld(t)
	w.gate(1, "empty")
	w.plain("held", done, "--hold")
	w.contains(w.Expect(1, "gate").Stdout, "ready to start: held")

	w.agent("quiet", "SAY: all finished")
	w.agent("erring", "FAIL: overloaded")
	killed, orphan := w.agent("killed", "RUN: "+forever), w.agent("orphan", "RUN: "+forever)
	gates := []string{"killed", "orphan"}
	for i, pid := range []int{killed.PID, orphan.HostPID} {
		waiting := w.Start("gate", "--json", gates[i])
		w.kill(pid)
		equal(w, "outcome", waiting.Doc(4).Outcome, "worker_gone")
	}
	w.gate(4, "silent", "quiet")
	messages := w.logged("quiet", "message")
	if len(messages) != 2 || !strings.HasPrefix(messages[1], "Reminder") || w.Worker("quiet").RoundNumber() != 1 {
		t.Fatalf("a silent worker was told %q", messages[1:])
	}
	w.contains(w.gate(3, "stalled", "erring", "--stall=1500ms").Error, "overloaded")
	equal(w, "messages to an agent in error", len(w.logged("erring", "message")), 1)
	w.Expect(0, "resume", "erring", "RUN: "+done)
	w.gate(0, "released", "erring", "--stall=0s")

	w.plain("partial", "wavedeck report --status partial --note half")
	w.gate(5, "failed", "--all", "erring,partial")
	w.gate(0, "released", "partial", "--until", "done,partial")
	w.gate(5, "failed", "erring", "--require-pr")
	w.plain("planned", "wavedeck report --status planned --pr 7; "+forever)
	equal(w, "pr", w.gate(0, "released", "planned", "--until=planned", "--require-pr").Report.PR, 7)
	w.gate(0, "released", "erring", "--until=planned")
	w.gate(4, "timeout", "planned", "--timeout=100ms")
	w.Expect(0, "stop", "planned", "--force")
	w.gate(4, "worker_gone", "planned")
}

func TestAGateInsideAWorkerGivesWayToAMessage(t *testing.T) {
	w := newWorld(t)
	w.agent("boss", "RUN: wavedeck dispatch --name child -- sleep 600\nRUN: wavedeck gate --json > $T/gate.json", "--role=controller")
	w.Await("child", ledger.Working)
	equal(w, "the outside gate's workers", states(w.gate(4, "timeout", "--timeout=1ms").Waiting), "boss:working")
	w.Expect(0, "send", "boss", "RUN: "+done)
	w.gate(0, "released")
	w.contains(w.read("gate.json"), `"outcome":"message"`, `"exit_code":4`)
}

func TestBadCallsExitOneAtOnce(t *testing.T) {
	w := newWorld(t)
	w.plain("a", forever)
	inside := world{w.As("a")}
	for want, args := range map[string][]string{
		"no worker":        {"gate", "a,nobody"},
		"named twice":      {"gate", "a", "1"},
		"names no worker":  {"gate", ""},
		"positive":         {"gate", "a", "--timeout=0s"},
		"not one of":       {"gate", "a", "--until=finished"},
		"unknown flag":     {"ls", "--nope"},
		"unknown command":  {"lss"},
		"not inside":       {"report", "--status=done"},
		"wavedeck resume":  {"send", "a", "hello"},
		"--force":          {"stop", "a"},
		"needs a terminal": {},
		"usage":            {"show"},
		"in use":           {"dispatch", "--name=a", "--", "true"},
		"not a git":        {"ls", "-C", w.Tmp},
	} {
		w.contains(w.JSON(1, args...).Error, want)
	}
	big := w.File("big.txt", strings.Repeat("x", 64<<10+1))
	for want, args := range map[string][]string{
		"needs a note": {"--status=blocked"},
		"limit is 200": {"--status=done", "--note", strings.Repeat("é", 201)},
		"one line":     {"--status=done", "--note", "a\x1b[2Jb"},
		"positive":     {"--status=done", "--pr=0"},
		"64 KiB":       {"--status=done", "--file", big},
	} {
		w.contains(inside.JSON(1, append([]string{"report"}, args...)...).Error, want)
	}
	equal(w, "state", w.Worker("a").State(), ledger.Working)
	inside.With("PATH=").Piping("long text").Expect(0, "report", "--status=done", "--file=-")
	equal(w, "the report's file", w.read(w.gate(0, "released").Report.File), "long text")
}
