//go:build agents

package rig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/ptytest"
)

const (
	escKey       = "\x1b"
	leftKey      = "\x1b[D"
	ctrlCKey     = "\x03"
	detachKey    = "\x1c"
	finishScript = "Now finish.\nWAVEDECK: report --status done"
	// longCommand makes the file "running", and then keeps the turn going.
	longCommand = "RUN: touch running; sleep 600\n"
)

var claudeAndCodex = []string{"claude", "codex"}

// A visitor is a person who is attached to "w".
type visitor struct {
	*ptytest.Terminal
	u *user
}

func (u *user) visit() visitor {
	u.Helper()
	terminal, err := ptytest.Start(u.command("attach", "w"), 120, 40)
	if err != nil {
		u.Fatal(err)
	}
	u.Cleanup(terminal.Close)
	u.eventually("the visitor's arrival", func() bool { return u.record().Launch.Attended })
	return visitor{terminal, u}
}

// submit types a line, and presses Enter once the agent has drawn it.
func (v visitor) submit(line string) {
	v.u.Helper()
	v.Type("\x1b[200~" + line + "\x1b[201~")
	v.u.awaitText(line)
	v.Type("\r")
}

func (v visitor) leave() {
	v.u.Helper()
	v.Type(detachKey)
	if err := v.Wait(); err != nil {
		v.u.Fatal(err)
	}
}

// record reads the worker "w" from the ledger, for the facts that no command prints.
func (u *user) record() *ledger.Worker {
	u.Helper()
	paths, _ := filepath.Glob(filepath.Join(u.home, "my state", "*", "workers", "*-w"))
	if len(paths) != 1 {
		u.Fatalf("the worker's folders are %q", paths)
	}
	dir, err := ledger.WorkerDirAt(paths[0])
	if err != nil {
		u.Fatal(err)
	}
	return dir.Load()
}

func (u *user) awaitIdle() {
	u.Helper()
	u.eventually("the prompt", func() bool { return u.record().Launch.Activity == worker.Idle })
}

func (u *user) startLongCommand(agent string) {
	u.Helper()
	u.dispatch(agent, longCommand, "--permission-mode", "acceptEdits", "--check", "touch running; sleep 600")
	u.eventually("the command", func() bool {
		_, err := os.Stat(filepath.Join(u.record().Worktree(), "running"))
		return err == nil
	})
}

func (u *user) startVerified(agent string) {
	u.Helper()
	u.dispatch(agent, "RUN: touch a.txt\nWAVEDECK: report --status done", "--permission-mode", "acceptEdits", "--check", "true")
	u.wavedeck(0, "gate", "w", "--verify", "--timeout", patience)
	u.awaitIdle()
}

// keepsItsReportAfter submits a line that begins a turn, and checks that the verdict stands once the visitor has left.
func (u *user) keepsItsReportAfter(line string) {
	u.Helper()
	before := u.record()
	v := u.visit()
	v.submit(line)
	u.eventually("the turn's end", func() bool {
		w := u.record()
		return w.Messages > before.Messages && w.State() == worker.Verified
	})
	if a := u.wavedeck(4, "gate", "w", "--timeout", "2s"); a.Outcome != "timeout" {
		u.Errorf("with a person at the pane, the gate gave %s", a.Outcome)
	}
	v.leave()
	u.gate("released")
	if after := u.record(); after.FinalID() != before.FinalID() || after.RoundNumber() != 1 {
		u.Errorf("report %q in round %d, want %q in round 1", after.FinalID(), after.RoundNumber(), before.FinalID())
	}
	u.sent(0, "Reminder from wavedeck")
}

func TestAQuestionKeepsTheReport(t *testing.T) {
	each(t, claudeAndCodex, func(u *user, agent string) {
		u.startVerified(agent)
		// The model takes a moment, because Claude Code does not report a turn that is over within one frame.
		u.keepsItsReportAfter("SLEEP: 2")
	})
}

func TestCompactKeepsTheReport(t *testing.T) {
	each(t, claudeAndCodex, func(u *user, agent string) {
		u.startVerified(agent)
		u.keepsItsReportAfter("/compact")
	})
}

func TestAfterEscDuringACommandTheNextMessageIsTyped(t *testing.T) {
	each(t, claudeAndCodex, func(u *user, agent string) {
		u.startLongCommand(agent)
		v := u.visit()
		v.Type(escKey)
		u.awaitIdle()
		u.wavedeck(0, "send", "w", finishScript)
		v.leave()
		u.gate("released")
		u.sent(1, "Now finish.")
	})
}

func TestEscThatPutsThePromptBackStallsClaude(t *testing.T) {
	u := newUser(t)
	u.dispatch("claude", "HOLD: the first answer")
	u.eventually("the request", func() bool { return len(u.model.Requests()) > 0 })
	v := u.visit()
	v.Type(escKey)
	u.awaitIdle()
	u.wavedeck(0, "send", "w", finishScript)
	v.leave()
	if a := u.gate("stalled"); !strings.Contains(a.Error, "prompt") {
		u.Errorf("the gate does not say why: %q", a.Error)
	}
	u.visit().Type(ctrlCKey)
	u.eventually("the report", func() bool { return u.record().Final() != nil })
	u.sent(1, "Now finish.")
}

func TestTheListOfSessionsGetsNoMessage(t *testing.T) {
	each(t, claudeAndCodex, func(u *user, agent string) {
		u.startVerified(agent)
		v := u.visit()
		v.Type(leftKey)
		u.eventually("the list", func() bool { return u.record().Launch.Stalled() })
		v.leave()
		u.wavedeck(0, "send", "w", finishScript)
		if a := u.gate("stalled"); !strings.Contains(a.Error, "sessions") {
			u.Errorf("the gate does not say why: %q", a.Error)
		}
		u.visit().Type(escKey)
		u.eventually("the report", func() bool { return u.record().Final() != nil })
		u.sent(1, "Now finish.")
	})
}

func TestInterruptDuringACommand(t *testing.T) {
	each(t, claudeAndCodex, func(u *user, agent string) {
		u.startLongCommand(agent)
		u.wavedeck(0, "send", "w", "--interrupt", finishScript)
		u.gate("released")
		u.sent(1, "Now finish.")
	})
}

func TestInterruptBeforeTheFirstAnswerKeepsTheBrief(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		u.dispatch(agent, "Paint the fence.\nHOLD: the first answer")
		u.eventually("the request", func() bool { return len(u.model.Requests()) > 0 })
		u.wavedeck(0, "send", "w", "--interrupt", finishScript)
		u.gate("released")
		u.sent(1, "Paint the fence.")
		u.sent(1, "Now finish.")
	})
}

func TestClaudeIsRestartedToGrantANewCheck(t *testing.T) {
	u := newUser(t)
	u.startVerified("claude")
	const check = "git commit --allow-empty -m granted"
	u.wavedeck(0, "send", "w", "--check", check, "RUN: "+check+"\n"+finishScript)
	u.gate("released")
	u.sent(1, "RUN: touch a.txt")
	if subject := u.git("log", "-1", "--format=%s", "wave/w"); subject != "granted" {
		u.Errorf("the last commit is %q", subject)
	}
}

func TestAKeyThatLeavesThePromptEmptyDelaysNoMessage(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		u.startVerified(agent)
		v := u.visit()
		v.Type("\x1b[B")
		v.leave()
		u.wavedeck(0, "send", "w", finishScript)
		u.gate("released")
		u.sent(1, "Now finish.")
	})
}
