package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestAMessageWithAnIDIsDeliveredOnce(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: "+done)
	w.idle("a")
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() { w.Expect(exitOK, "send", "a", "--id=one", "Once more.\nRUN: "+done) })
	}
	senders.Wait()
	w.kill(w.idle("a").Launch.Agent.PID)
	w.ended("a")
	w.contains(w.Expect(exitOK, "send", "a", "--id=one", "Once more.\nRUN: "+done).Stderr, "not sent again")
	w.contains(w.Expect(exitUsage, "send", "a", "--id=one", "Something else.").Stderr, "another message")
	equal(w, "deliveries", w.times("Once more."), 1)
}

func TestAReportWithAnIDCountsOnce(t *testing.T) {
	w := newWorld(t)
	const report = "wavedeck report --status done --id one --file .wavedeck-report/text.md"
	w.plain("a", "mkdir -p .wavedeck-report; echo Words > .wavedeck-report/text.md; "+report+" && "+report, "--kind=ops", "--attempts=1")
	w.ended("a")
	equal(w, "events", strings.Count(w.Expect(exitOK, "inbox").Stdout, "[event: done]"), 1)
	w.contains(w.As("a").Expect(exitUsage, "report", "--status=done", "--id=one", "--note=Other").Stderr, "another report")
	w.contains(w.Expect(exitUsage, "resume", "a", "--fresh").Stderr, "escalate")
	w.Expect(exitOK, "resume", "a", "Again.")
	equal(w, "the next round has a report", w.ended("a").Report() != nil, false)
}

func TestAnAssistantIsNotToldToLand(t *testing.T) {
	w := newWorld(t)
	w.plain("aide", forever, "--role=assistant")
	w.As("aide").Expect(exitOK, plainArgs("chief", "touch new; "+done, "--role=controller", "--check=true")...)
	w.contains(w.As("aide").Expect(exitOK, "gate", "chief", "--verify").Stdout, "next: wavedeck show chief")
	w.contains(w.As("aide").Expect(exitUsage, "land", "chief").Stderr, "is an assistant")
}

func TestAReviewSeesTheOwnersLaterMessages(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: "+blocked, "--review", "--check=true")
	w.idle("a")
	for _, colour := range []string{"purple", "green"} {
		w.Expect(exitOK, "send", "a", fmt.Sprintf("Make it %s.\nRUN: echo %[1]s > file; %s", colour, done))
		w.gate(exitOK, "released", "a", "--verify")
		w.Expect(exitOK, "dispatch", "--ready")
		w.Expect(exitOK, "send", "a-review", "RUN: "+done)
		w.contains(w.Expect(exitOK, "gate", "a-review").Stdout, "next: wavedeck land a\n")
		w.idle("a-review")
	}
	told := strings.Join(w.logged("a", "message"), "\n") // the review has the same log
	equal(w, "quoted messages", fmt.Sprint(strings.Count(told, "> Make it purple."), strings.Count(told, "> Make it green.")), "1 1")
}

func TestReworkByMessageIsBounded(t *testing.T) {
	w := newWorld(t)
	const try = "RUN: date +%N > file; " + done
	w.agent("a", try, "--check=false", "--attempts=2")
	w.gate(exitRejected, "rejected", "a", "--verify")
	equal(w, "the first warning", w.Expect(exitOK, "send", "a", try).Stderr, "")
	w.gate(exitRejected, "rejected", "a", "--verify")
	w.contains(w.Expect(exitOK, "send", "a", try).Stderr, "rejected 2 times", "escalate")
	w.Repo.Write(".wavedeck.toml", "strict = true")
	w.contains(w.Expect(exitUsage, "resume", "a", try).Stderr, "escalate")
	w.Expect(exitOK, "resume", "a", "--model=stronger", try)
}

func TestUnderStrictAWorkerGivesNoMoreAttemptsThanItHas(t *testing.T) {
	w := newWorld(t)
	w.plain("boss", forever, "--interns", "--attempts=2")
	w.Repo.Write(".wavedeck.toml", "strict = true")
	child := plainArgs("child", "true", "--kind=reader", "--weight=needs-claude", "--notify=boss", "--dry-run")
	w.contains(w.As("boss").Expect(exitOK, child...).Stdout, "Attempts: 2")
	w.contains(w.As("boss").Expect(exitUsage, append([]string{"dispatch", "--attempts=3"}, child[1:]...)...).Stderr, "its own 2 attempts")
}

func TestDispatchWarnsOfPoorDelegation(t *testing.T) {
	w := newWorld(t)
	w.Repo.Write(".git/info/exclude", ".wavedeck.toml", ".wavedeck.toml", "defaults.agent = 'scripted'\ndefaults.check = 'true'")
	warnings := func(args ...string) string {
		return w.Expect(exitOK, append([]string{"dispatch", "--hold"}, args...)...).Stderr
	}
	w.contains(warnings("--name=a", "--prompt=Fix {{MODULE_NAME}} now", "--weight=cheap-ok"), "{{MODULE_NAME}}", "no cheaper")
	w.contains(warnings("--name=b", "--prompt=Fix {{MODULE_NAME}} now"), `same goal as "a"`)
	equal(w, "warnings", warnings("--name=c", "--prompt=Use ${{ TOKEN }} and {{ .Name }}", "--best-of=2", "--weight=cheap-ok", "--model=small"), "")
}

func TestAReadersVerdictSaysWhatItLacksAndWhatHasChanged(t *testing.T) {
	w := newWorld(t, "cited", "1\n", "other", "1\n")
	w.plain("empty", done, "--kind=reader")
	w.contains(w.gate(exitOK, "released", "empty").Stderr, "handed in no findings")
	w.plain("noted", done+" --note 'See cited:9'", "--kind=reader")
	w.contains(w.gate(exitRejected, "rejected", "noted", "--verify").Stderr, `cites "cited:9"`)
	w.plain("a", "echo cited:1 | "+done+" --file -", "--kind=reader")
	verdict := func() string { return w.Expect(exitOK, "gate", "a", "--verify").Stdout }
	verdict()
	w.Repo.Commit("Change another", "other", "2\n")
	equal(w, "it speaks of a change", strings.Contains(verdict(), "changed since"), false)
	w.Repo.Commit("Change the cited", "cited", "2\n")
	w.contains(verdict(), `changed since in "cited"`)
}

func TestStopTellsTheOwnerAndHandoffCountsOnlyWhatIsLeft(t *testing.T) {
	w := newWorld(t)
	w.plain("landed", "touch new; "+done, "--check=true")
	w.plain("asks", blocked)
	w.plain("stopped", forever, "--notify=planner")
	w.ended("landed")
	w.ended("asks")
	w.Expect(exitOK, "land", "landed")
	w.Expect(exitOK, "stop", "stopped", "--force")
	w.contains(w.Expect(exitOK, "inbox", "--owner=planner").Stdout, "[event: stopped] #3 stopped", "stopped by coordinator")
	w.contains(w.Expect(exitOK, "handoff").Stdout, "1 pending", "decide: wavedeck resume asks ANSWER")
}

func TestAGatesAnswerIsShortAndItsNextLinesRun(t *testing.T) {
	w := newWorld(t)
	var dir string
	for n := range 20 {
		name := fmt.Sprintf("a-worker-with-quite-a-long-name-%02d", n)
		dir = w.brief(name, "check: 'true'", "touch "+name+"; "+done)
	}
	w.Expect(exitOK, "dispatch", dir)
	answer := w.Expect(exitOK, "gate", "--all")
	any := w.Expect(exitOK, "gate", "--any")
	if size := max(len(answer.Stdout+answer.Stderr), len(any.Stdout+any.Stderr)); size >= 1024 {
		t.Errorf("an answer has %d bytes:\n%s\n%s", size, answer.Stdout, any.Stdout)
	}
	for range sized(1, 2, 2) {
		_, next, _ := strings.Cut(answer.Stdout, "next: wavedeck ")
		answer = w.Expect(exitOK, strings.Fields(next)...)
	}
	equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), fmt.Sprint(sized(1, 21, 21)))

	w.plain("asks", blocked)
	w.contains(w.Expect(exitPerson, "gate", "asks").Stdout, "decide: wavedeck resume asks ANSWER\nnext: wavedeck show asks\n")
}

func TestACallThatAnAgentsSandboxRefusesSaysSo(t *testing.T) {
	w := newWorld(t)
	needSandbox(t)
	w.must(os.MkdirAll(w.Home, 0o700))
	readOnly := w.With("CODEX_SANDBOX_NETWORK_DISABLED=1").Using("bwrap")
	result := readOnly.Expect(exitMachine, append([]string{"--ro-bind", "/", "/", "--dev", "/dev", w.Bin}, plainArgs("a", done)...)...)
	w.contains(result.Stderr, "the sandbox of Codex", "MCP")
}
