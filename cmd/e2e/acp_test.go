package e2e_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

var buildACPAgent = sync.OnceValue(func() error { return clitest.Install("../../internal/testkit/acpagent") })

// defineACP defines the agent "mine" in the repository.
func (w world) defineACP() world {
	w.must(buildACPAgent())
	w.Repo.Commit("Settings", ".wavedeck.toml", "[agents.mine]\nacp = ['acpagent']\n")
	return w
}

func acpArgs(script string, flags ...string) []string {
	return append([]string{"dispatch", "--name=a", "--agent=mine", "--wait=80s", "--prompt", "the goal of a\n" + script}, flags...)
}

func (w world) transcript() string { return w.Expect(exitOK, "read", "a", "--transcript").Stdout }

// answerAfterAKill takes a worker that has asked a question through a kill, a resume and a landing.
func (w world) answerAfterAKill(flags ...string) {
	w.Expect(exitOK, acpArgs("FLOOD: 3000\nRUN: "+blocked+"\nSAY: Asked.", append(flags, "--check=test -f work")...)...)
	w.gate(exitPerson, "blocked", "a")
	w.saved("a")
	w.Expect(exitOK, "send", "a", "EXIT: 3")
	w.contains(w.gate(exitRetry, "worker_gone", "a").Error, "it ended with an error: mine ended with exit status 3", "out of memory")
	w.Expect(exitOK, "resume", "a", "--wait=80s", "EDIT: work\nRUN: test -f work\nRUN: "+done)
	w.released("a")
	w.idle("a")
	equal(w, "briefs in the transcript", strings.Count(w.transcript(), "the goal of a"), 1)
	w.contains(w.transcript(), "Asked.", "test -f work")
	w.Expect(exitOK, "land", "a")
	equal(w, "landed", w.Repo.Git("show", "--format=", "--name-only", "main"), "work")
}

func TestACPFromBriefToLandedCommit(t *testing.T) {
	w := newWorld(t).defineACP()
	w.answerAfterAKill("--permission-mode=acceptEdits", "--model=big", "--args=banner")
	equal(w, "briefs sent", strings.Count(w.read("prompts"), "the goal of a"), 1)
	equal(w, "input tokens", w.JSON(exitOK, "show", "a").Worker.Usage.Input, 200)
}

func TestACPInASandbox(t *testing.T) { newSandboxedWorld(t).defineACP().answerAfterAKill() }

func TestACPOnAnotherMachine(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.defineACP().answerAfterAKill("--machine=alpha", "--permission-mode=acceptEdits")
	})
}

func TestACPAgentIsToldWhatItLostInAKill(t *testing.T) {
	w := newWorld(t).defineACP()
	w.Expect(exitOK, acpArgs("RUN: "+blocked, "--args=forget")...)
	w.gate(exitPerson, "blocked", "a")
	w.kill(w.saved("a").Launch.Agent.PID)
	w.ended("a")
	w.Expect(exitOK, "resume", "a", "--wait=80s", "RUN: "+done)
	w.released("a")
	equal(w, "recaps", strings.Count(w.read("prompts"), "> the goal of a"), 1)
}

func TestACPAgentThatCannotStartSaysWhy(t *testing.T) {
	for flag, want := range map[string]string{
		"--args=login":    "mine needs a login",
		"--args=version2": "mine speaks version 2 of ACP",
		"--args=rubbish":  "printed text that is not ACP",
		"--model=small":   "no such model",
	} {
		t.Run(flag, func(t *testing.T) {
			w := newWorld(t).defineACP()
			result := w.Run(acpArgs("RUN: "+done, flag)...)
			equal(w, "it started", result.Code == exitOK, false)
			w.contains(result.Stderr, want)
		})
	}
}

func TestACPErrorsStallUntilAMessage(t *testing.T) {
	w := newWorld(t).defineACP()
	w.Expect(exitOK, acpArgs("FAIL: 400 too long")...)
	w.contains(w.gate(exitPerson, "stalled", "a", "--stall=0s").Error, "400 too long")
	for script, want := range map[string]string{"SAY: Error: 429 slow down": "429 slow down", "FLOOD: 0": "no answer"} {
		w.Expect(exitOK, "send", "a", script)
		w.contains(w.gate(exitPerson, "stalled", "a", "--stall=0s").Error, want)
	}
	equal(w, "reminders", strings.Count(w.read("prompts"), "Reminder"), 0)
	w.Expect(exitOK, "send", "a", `PRINT: {"jsonrpc":"2.0","id":`)
	w.contains(w.gate(exitRetry, "worker_gone", "a").Error, "not ACP")
}

func TestACPRequestsGoToAPerson(t *testing.T) {
	w := newWorld(t).defineACP()
	w.Expect(exitOK, acpArgs(`SAY: \x1b]7501;state=idle\a`+"\nRUN: true; touch no\nEDIT: yes\nWAIT:", "--check=true")...)
	asks := func(question string) {
		w.Until("a", question, func(k *ledger.Worker) bool { return strings.Contains(k.Launch.Detail, question) })
		w.contains(w.gate(exitPerson, "stalled", "a", "--stall=0s").Error, question)
	}
	asks("true; touch no")
	w.keys("a", "\rn\r")
	asks("A tool yes")
	w.keys("a", "y\r")
	w.Until("a", "working", func(k *ledger.Worker) bool { return k.Launch.Activity == worker.Busy })
	w.Expect(exitOK, "send", "a", "--interrupt", "RUN: "+blocked)
	w.gate(exitPerson, "blocked", "a")
	w.idle("a")
	w.keys("a", "RUN: "+done+"\r")
	w.Await("a", worker.Done)
	equal(w, "files", w.Repo.Git("-C", w.Worker("a").Worktree(), "status", "--short"), "?? yes")
	w.contains(w.Expect(exitOK, "read", "a", "--history").Stdout, `\x1b]7501;state=idle\a`, "not run, after option d")
}

func TestACPRefusesInDontAsk(t *testing.T) {
	w := newWorld(t).defineACP()
	w.Expect(exitOK, acpArgs("EDIT: no\nRUN: "+done, "--permission-mode=dontAsk")...)
	w.released("a")
	w.contains(w.transcript(), "not run, after option d")
}

func TestACPGrantsTheCheckOfAFurtherBrief(t *testing.T) {
	w := newWorld(t).defineACP()
	w.Expect(exitOK, acpArgs("RUN: "+done, "--check=true")...)
	w.idle("a")
	w.Expect(exitOK, "send", "a", "--check=touch new", "RUN: touch new\nRUN: "+done)
	w.released("a")
	equal(w, "briefs sent", strings.Count(w.read("prompts"), "the goal of a"), 1)
}

func TestACPWordsTypedAtARequestAnswerNothingAndHoldMessagesBack(t *testing.T) {
	w := newWorld(t).defineACP()
	w.Expect(exitOK, acpArgs("RUN: touch no\nRUN: "+blocked)...)
	w.gate(exitPerson, "stalled", "a", "--stall=0s")
	w.keys("a", "okay, try 2\rno\r")
	w.Await("a", worker.Blocked)
	w.idle("a")
	w.contains(w.transcript(), "not run, after option d")
	w.contains(w.Expect(exitOK, "send", "a", "RUN: "+done).Stdout, "waits for a person")
	w.contains(w.Expect(exitOK, "read", "a").Stdout, "│ ❯ okay, try 2")
	w.keys("a", "\x15")
	w.released("a")
	equal(w, "drafts sent", strings.Count(w.read("prompts"), "okay"), 0)
}

func TestACPGrantsAControllerItsCommitAndPush(t *testing.T) {
	w := newWorld(t).defineACP()
	remote := t.TempDir()
	w.Repo.Git("init", "--bare", remote)
	w.Repo.Git("remote", "add", "origin", remote)
	script := "EDIT: shared\nRUN: git add shared && git commit -m 'Share it'\nRUN: " + worker.PushCommand + "\nRUN: " + worker.PushCommand + " --force"
	w.Expect(exitOK, acpArgs(script, "--role=controller", "--auto-push", "--permission-mode=acceptEdits")...)
	w.contains(w.gate(exitPerson, "stalled", "a", "--stall=0s").Error, "--force")
	equal(w, "pushed", w.Repo.Git("-C", remote, "log", "-1", "--format=%s", "wave/a"), "Share it")
}
