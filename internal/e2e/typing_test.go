package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

func TestALongBriefArrivesOnceAndWhole(t *testing.T) {
	body := "!rm -rf nothing\n"
	for i := 0; len(body) < 100<<10; i++ {
		body += fmt.Sprintf("line %d: héllo 世界 🙂 \"q\" 'a' `b` $X \\ <t>\n", i)
	}
	body += "RUN: " + done
	for _, slow := range []string{"--ignore=2", "--unread=2"} {
		t.Run(slow, func(t *testing.T) {
			w := newWorld(t)
			args := []string{"dispatch", w.File("big.md", body), "--agent=scripted", "--args=--log=" + w.Tmp + "/big.log", "--args=" + slow, "--args=--drop-enter"}
			told := w.JSON(0, append(args, "--dry-run")...).Workers[0].Brief
			equal(w, "delivery", w.JSON(0, args...).Workers[0].Delivery, "started")
			w.gate(0, "released", "big")
			messages := w.logged("big", "message")
			equal(w, "messages", len(messages), 1)
			if strings.TrimSpace(messages[0]) != strings.TrimSpace(told) || !strings.Contains(told, body) || told[0] == '!' {
				t.Fatalf("the agent got %d bytes, and the dry run showed %d", len(messages[0]), len(told))
			}
			equal(w, "input sent too early", len(w.logged("big", "ignored")), 0)
		})
	}
}

func TestNoKeyIsSentToADialog(t *testing.T) {
	for _, dialog := range []string{"--dialog=Trust this folder?", "--unknown"} {
		t.Run(dialog, func(t *testing.T) {
			w := newWorld(t)
			doc := w.JSON(3, w.agentArgs("a", "RUN: "+done, "--args="+dialog, "--wait=3s")...)
			w.contains(doc.Error, "wavedeck attach a")
			equal(w, "delivery", doc.Workers[0].Delivery, "queued")
			w.gate(3, "stalled", "a", "--stall=0s")
			equal(w, "keys sent to the dialog", len(w.logged("a", "dialog-input")), 0)
			w.keys("a", "y")
			w.gate(0, "released", "a", "--stall=70s")
			equal(w, "keys that the dialog got", strings.Join(w.logged("a", "dialog-input"), ""), "y")
			equal(w, "messages", len(w.logged("a", "message")), 1)
			equal(w, "round", w.Worker("a").RoundNumber(), 1)
		})
	}
}

func TestAMessageWaitsOutAPermissionPrompt(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "ASK: Run rm?\nRUN: "+done+" --note old")
	w.contains(w.gate(3, "stalled", "a", "--stall=0s").Error, `"Run rm?"`)
	equal(w, "delivery", w.JSON(0, "send", "a", "RUN: "+done+" --note new").Worker.Delivery, "queued")
	w.keys("a", "y")
	equal(w, "note", w.gate(0, "released", "a", "--stall=70s").Report.Note, "new")
	equal(w, "keys that the dialog got", strings.Join(w.logged("a", "dialog-input"), ""), "y")
}

func TestAMessageWaitsForAPersonsDraft(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: "+blocked)
	w.idle("a")
	w.keys("a", "half a li")
	w.Until("a", "drafting", func(k *ledger.Worker) bool { return k.Launch.Draft })
	w.contains(w.Expect(0, "send", "a", "RUN: "+done).Stdout, "queued", "waits for a person")
	w.contains(w.Expect(0, "ls").Stdout, "a message waits")
	w.contains(w.gate(4, "timeout", "a", "--timeout=1ms").Error, "half typed")
	w.keys("a", "ne\r")
	doc := w.gate(0, "released", "a")
	messages := w.logged("a", "message")
	if len(messages) != 3 || messages[1] != "half a line" || strings.Contains(messages[2], "half") || doc.Target.Round != 3 {
		t.Fatalf("round %d, after %q", doc.Target.Round, messages[1:])
	}
}

func TestAPersonsPromptOpensARound(t *testing.T) {
	w := newWorld(t)
	// Not waiting for dispatch, so that the person may come before the host has seen the first turn.
	w.Start(w.agentArgs("a", "RUN: "+done+" --note first")...)
	w.Await("a", ledger.Done)
	w.keys("a", "RUN: "+blocked+"\r")
	w.Until("a", "in round 2", func(k *ledger.Worker) bool { return k.RoundNumber() == 2 })
	w.gate(3, "blocked", "a")
	equal(w, "the first round's report", w.Worker("a").FinalsOf(1)[0].Note, "first")
}

func TestQueuedMessagesAreTypedInOrderOrCancelled(t *testing.T) {
	w := newWorld(t)
	wait, open := w.latch("turn")
	w.agent("a", "RUN: "+wait)
	w.Expect(0, "send", "a", "SAY: withdrawn")
	w.Expect(0, "send", "a", "--cancel")
	w.Expect(1, "send", "a", "--cancel")
	w.Expect(0, "send", "a", "SAY: one \x1b[201~\x03 and on")
	w.Piping("\ufeffSAY: two\r\nRUN: "+done+"\r\n").Expect(0, "send", "a", "-")
	open()
	w.gate(0, "released", "a")
	messages := w.logged("a", "message")
	equal(w, "messages", len(messages), 3)
	w.contains(messages[1], "SAY: one", "and on")
	w.contains(messages[2], "\nSAY: two\nRUN:")
}

func TestAFurtherBriefKeepsTheConversation(t *testing.T) {
	w := newWorld(t)
	first := w.agent("a", "RUN: "+done)
	w.idle("a")
	second := w.JSON(0, "dispatch", "--pane", "a", "--prompt", "Next job\nRUN: cp $WAVEDECK_BRIEF $T/round; "+blocked, "--check", "true").Workers[0]
	if second.PID != first.PID || second.Round != 2 || second.Worktree != first.Worktree {
		t.Fatalf("%+v after %+v", second, first)
	}
	w.gate(3, "blocked", "a")
	w.contains(w.read("round"), "Next job")
	equal(w, "check", w.Worker("a").Spec.Check[0], "true")
	w.contains(w.JSON(1, "dispatch", "--pane=a", "--prompt=x", "--model=other").Error, "model")
	equal(w, "its review's agent", w.JSON(0, "dispatch", "--pane=a", "--prompt=RUN: "+done, "--review").Workers[1].Agent, "scripted")
}

func TestAnAgentDefinedByPatterns(t *testing.T) {
	w := newWorld(t)
	agent := w.File("agent.sh", `#!/bin/sh
printf 'Press any key to agree'; sleep 1; printf '\033[2J\033[H'
while printf 'ready> '; do
	while read -r line; do case $line in *'[201~'*) break;; esac; done
	printf '\033[2J\033[Hthinking'; echo turn >> "$T/turns"; `+done+`; sleep 0.3; printf '\033[2J\033[H'
done`)
	w.Repo.Write(".wavedeck.toml", fmt.Sprintf("[agents.mine]\ncommand = [%q]\nready = 'ready>\\s*$'\nbusy = 'thinking'\n", agent))
	equal(w, "delivery", w.JSON(0, "dispatch", "--name=a", "--agent=mine", "--prompt=go").Workers[0].Delivery, "started")
	w.gate(0, "released", "a")
	w.idle("a")
	equal(w, "turns", w.read("turns"), "turn\n")
}

func TestAMessageThatBeginsNoTurnIsUnconfirmed(t *testing.T) {
	w := newWorld(t)
	w.Repo.Write(".wavedeck.toml", `[agents.deaf]
command = ["sh", "-c", 'stty raw -echo; printf "\033]7501;state=idle\a"; exec cat > "$T/typed"']`)
	doc := w.JSON(0, "dispatch", "--name=a", "--agent=deaf", "--prompt=only once")
	equal(w, "delivery", doc.Workers[0].Delivery, "unconfirmed")
	w.contains(doc.Stderr, "warning", "no turn")
	equal(w, "times typed", strings.Count(w.read("typed"), "only once"), 1)
}

// fake defines an agent that is a shell script. It has say STATE, and paste, which reads up to the first Enter.
func (w world) fake(script string) {
	agent := w.File("fake.sh", `#!/bin/sh
stty raw; say() { printf '\033]7501;state=%s\a' "$1"; }
paste() { perl -e 'print $c while sysread(STDIN, $c, 1) && $c ne "\r"' >> "$T/taken"; }
`+script)
	w.Repo.Write(".wavedeck.toml", fmt.Sprintf("[defaults]\nagent = 'fake'\n[agents.fake]\ncommand = [%q]", agent))
}

func TestADialogThatFollowsTheFirstPromptGetsNoKey(t *testing.T) {
	w := newWorld(t)
	w.fake(`say idle; sleep 0.05; say blocked; head -c 1 > "$T/dialog"; say idle; paste; say working; ` + done + "; " + forever)
	w.Expect(3, "dispatch", "--name=a", "--prompt=the goal")
	w.keys("a", "y")
	w.gate(0, "released", "a", "--stall=70s")
	equal(w, "the dialog got", w.read("dialog"), "y")
	w.contains(w.read("taken"), "You are", "the goal")
}

func TestARepeatedEnterIsNotLeftForADialog(t *testing.T) {
	w := newWorld(t)
	w.fake(`say idle; paste; sleep 2; say working; say blocked:kind=permission; head -c 1 > "$T/dialog"; say working; ` + done + "; " + forever)
	w.Expect(0, "dispatch", "--name=a", "--prompt=the goal")
	w.Await("a", ledger.Stalled)
	w.keys("a", "n")
	w.gate(0, "released", "a", "--stall=70s")
	equal(w, "the dialog got", w.read("dialog"), "n")
}
