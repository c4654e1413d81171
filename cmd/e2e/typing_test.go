package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestALongBriefArrivesOnceAndWhole(t *testing.T) {
	t.Parallel()
	body := "!rm -rf nothing\n"
	for i := 0; len(body) < 100<<10; i++ {
		body += fmt.Sprintf("line %d: héllo 世界 🙂 \"q\" 'a' `b` $X \\ <t>\n", i)
	}
	body += "RUN: " + done
	for _, slow := range []string{"--ignore=2", "--unread=2"} {
		t.Run(slow, func(t *testing.T) {
			w := newWorld(t)
			args := []string{
				"dispatch", w.File("big.md", body), "--agent=scripted", "--wait=80s",
				"--args=--log=" + w.Tmp + "/big.log", "--args=" + slow, "--args=--drop-enter",
			}
			told := w.JSON(exitOK, append(args, "--dry-run")...).Workers[0].Brief
			equal(w, "delivery", w.JSON(exitOK, args...).Workers[0].Delivery, "started")
			w.gate(exitOK, "released", "big")
			messages := w.logged("big", "message")
			equal(w, "messages", len(messages), 1)
			if strings.TrimSpace(messages[0]) != strings.TrimSpace(told) {
				t.Fatalf("the agent got %d bytes, and the dry run showed %d", len(messages[0]), len(told))
			}
			equal(w, "the message has the whole goal", strings.Contains(told, body), true)
			equal(w, "the message starts like a shell escape", strings.HasPrefix(told, "!"), false)
			equal(w, "input sent too early", len(w.logged("big", "ignored")), 0)
		})
	}
}

func TestAMessageWaitsForAPersonsDraft(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: "+blocked)
	w.idle("a")
	w.keys("a", "half a li")
	w.Until("a", "drafting", func(k *ledger.Worker) bool { return k.Launch.Draft })
	w.contains(w.Expect(exitOK, "send", "a", "RUN: "+done).Stdout, "queued", "person")
	w.contains(w.Expect(exitOK, "ls").Stdout, "stalled")
	w.contains(w.gate(exitRetry, "timeout", "a", "--timeout=1ms").Error, "typed")
	w.keys("a", "ne\r")
	doc := w.gate(exitOK, "released", "a")
	messages := w.logged("a", "message")
	equal(w, "round", doc.Target.Round, 3)
	equal(w, "messages", len(messages), 3)
	equal(w, "the person's message", messages[1], "half a line")
	equal(w, "the draft got into the next message", strings.Contains(messages[2], "half"), false)
}

func TestAPersonsPromptOpensARound(t *testing.T) {
	w := newWorld(t)
	// Not waiting for dispatch, so that the person may come before the host has seen the first turn.
	w.Start(w.agentArgs("a", "RUN: "+done+" --note first")...)
	w.Await("a", worker.Done)
	w.keys("a", "RUN: "+blocked+"\r")
	w.Until("a", "in round 2", func(k *ledger.Worker) bool { return k.RoundNumber() == 2 })
	w.gate(exitPerson, "blocked", "a")
	equal(w, "the first round's report", w.Worker("a").FinalsOf(1)[0].Note, "first")
}

func TestAMessageThatBeginsNoTurnIsUnconfirmed(t *testing.T) {
	slow.Test(t)
	w := world{clitest.New(t)}
	w.Repo.Write(".wavedeck.toml", `[agents.deaf]
command = ["sh", "-c", 'stty raw -echo; printf "\033]7501;state=idle\a"; exec cat > "$T/typed"']`)
	// The host takes about 15 seconds to give up, so start it before this test queues for its turn.
	dispatch := w.Start("dispatch", "--json", "--name=a", "--agent=deaf", "--prompt=only once", "--wait=80s")
	t.Parallel()
	doc := dispatch.Doc(exitOK)
	equal(w, "delivery", doc.Workers[0].Delivery, "unconfirmed")
	w.contains(doc.Stderr, "warning", "turn")
	equal(w, "times typed", strings.Count(w.read("typed"), "only once"), 1)
}

// fakeAgentPrelude starts a shell script that acts as an agent. "say STATE" announces a state, and "paste" copies the
// input up to the first Enter into $T/taken.
const fakeAgentPrelude = `#!/bin/sh
stty raw; say() { printf '\033]7501;state=%s\a' "$1"; }
paste() { perl -e 'print $c while sysread(STDIN, $c, 1) && $c ne "\r"' >> "$T/taken"; }
`

// fake makes a shell script the default agent.
func (w world) fake(script string) {
	w.need("perl")
	agent := w.File("fake.sh", fakeAgentPrelude+script)
	w.Repo.Write(".wavedeck.toml", fmt.Sprintf("[defaults]\nagent = 'fake'\n[agents.fake]\ncommand = [%q]", agent))
}

func TestADialogThatFollowsTheFirstPromptGetsNoKey(t *testing.T) {
	w := newWorld(t)
	w.fake(`say idle; sleep 0.05; say blocked; head -c 1 > "$T/dialog"
say idle; paste; say working; ` + done + "; " + forever)
	w.Expect(exitPerson, "dispatch", "--name=a", "--prompt=the goal")
	w.keys("a", "y")
	w.gate(exitOK, "released", "a", "--stall=70s")
	equal(w, "the dialog got", w.read("dialog"), "y")
	w.contains(w.read("taken"), "You are", "the goal")
}

func TestARepeatedEnterIsNotLeftForADialog(t *testing.T) {
	w := newWorld(t)
	w.fake(`say idle; paste; sleep 2; say working; say blocked:kind=permission; head -c 1 > "$T/dialog"
say working; ` + done + "; " + forever)
	w.Expect(exitOK, "dispatch", "--name=a", "--prompt=the goal")
	w.Await("a", worker.Stalled)
	w.keys("a", "n")
	w.gate(exitOK, "released", "a", "--stall=70s")
	equal(w, "the dialog got", w.read("dialog"), "n")
}
