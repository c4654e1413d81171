package e2e_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/testkit/clitest"
)

func TestResumeContinuesTheConversation(t *testing.T) {
	w := newWorld(t)
	a := w.agent("a", "RUN: echo work > file; "+blocked)
	w.idle("a")
	w.kill(a.PID)
	// At once: the host may not yet have noticed.
	w.Expect(0, "resume", "a", "RUN: cat file && "+done)
	w.gate(0, "released", "a")
	equal(w, "resumes", len(w.logged("a", "resume")), 1)
	transcript := w.JSON(0, "read", "a", "--transcript").Text
	equal(w, "briefs in the conversation", strings.Count(transcript, "the goal of a"), 1)

	w.kill(w.idle("a").Launch.Host.PID)
	w.ended("a")
	w.contains(w.JSON(1, "send", "a", "hello").Error, "wavedeck resume a")
	w.Expect(0, "dispatch", "--name", "a", "--resume", "--prompt", "RUN: "+blocked)
	equal(w, "round", w.gate(3, "blocked", "a").Target.Round, 3)
	equal(w, "messages", len(w.logged("a", "message")), 3)
}

func TestAQueuedMessageSurvivesItsAgent(t *testing.T) {
	w := newWorld(t)
	a := w.agent("a", "RUN: "+forever)
	w.Expect(0, "send", "a", "RUN: "+done)
	w.kill(a.PID)
	w.gate(4, "worker_gone", "a")
	w.Expect(0, "resume", "a")
	w.gate(0, "released", "a")
	equal(w, "messages", len(w.logged("a", "message")), 2)
}

func TestALostConversationNeedsAFreshStart(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: test -e again || "+blocked+"; touch again", "--attempts=2")
	k := w.Until("a", "saved", func(k *ledger.Worker) bool {
		return k.Conversation.Transcript != "" && k.Launch.Activity == ledger.Idle
	})
	w.Expect(0, "stop", "a")
	w.must(os.Remove(k.Conversation.Transcript))
	w.contains(w.JSON(1, "resume", "a", "the answer").Error, "is lost", "--fresh")
	equal(w, "state", w.Worker("a").State(), ledger.Stopped)
	w.Expect(0, "resume", "a", "--fresh", "RUN: "+done)
	w.gate(0, "released", "a")
	w.contains(w.logged("a", "message")[1], "the goal of a", "which one?", "RUN: "+done)
	w.contains(w.JSON(1, "resume", "a", "--fresh").Error, "2 attempts")
}

func TestAPlainCommandIsRunAgainWithAHandover(t *testing.T) {
	w := newWorld(t)
	w.Expect(0, "dispatch", "--name=a", "--prompt=$(touch pwned) 'goal", "--", "sh", "-c",
		`printf %s "$1" > $T/argument; echo "thinking aloud"; if grep -q 'the answer' "$WAVEDECK_BRIEF"; then `+done+`; else `+blocked+`; fi`, "sh", "{brief}")
	w.gate(3, "blocked", "a")
	w.Expect(0, "resume", "a", "the answer")
	w.gate(0, "released", "a")
	w.contains(w.read("argument"), "$(touch pwned) 'goal", "which one?", "thinking aloud", "the answer")
	equal(w, "the worktree's status", w.Repo.Git("-C", w.Worker("a").Worktree(), "status", "--porcelain"), "")

	w.plain("lingering", blocked+"; "+forever)
	w.gate(3, "blocked", "lingering")
	w.contains(w.JSON(1, "resume", "lingering", "x").Error, "still running")
	w.contains(w.JSON(1, "dispatch", w.File("big.md", strings.Repeat("x", 130<<10)), "--", "echo", "{brief}").Error, "128 KiB")
}

func TestAFailedStartExitsTwoWithItsLastWords(t *testing.T) {
	w := newWorld(t)
	w.contains(w.JSON(2, "dispatch", "--prompt=x", "--agent=claude").Error, "claude")
	w.contains(w.JSON(2, "dispatch", "--prompt=x").Error, "PATH")
	w.contains(w.JSON(2, "dispatch", "--", "no-such-program").Error, "no-such-program")
	w.contains(w.With("PATH="+w.Tmp).JSON(2, "dispatch", "--", "/bin/sh").Error, "git")
	if _, err := os.Stat(w.Home); err == nil {
		t.Fatal("a refused dispatch made the state folder")
	}
	w.contains(w.JSON(2, w.agentArgs("a", "", "--args=--exit=invalid API key")...).Error, "invalid API key", "exit status 1")
	w.contains(w.JSON(2, "dispatch", "--name=b", "--", "./missing.sh").Error, "missing.sh")

	w.Repo.Write(".wavedeck.toml", `setup = "test -e $T/mended || { echo no registry; exit 7; }; echo ran >> $T/setups"`)
	w.contains(w.JSON(2, w.agentArgs("c", "RUN: "+done)...).Error, "setup", "no registry")
	w.File("mended", "")
	w.Expect(0, "resume", "c")
	w.gate(0, "released", "c")
	w.Expect(0, "stop", "c")
	w.Expect(0, "resume", "c")
	equal(w, "setups", w.read("setups"), "ran\n")
}

func TestWorkersOutliveTheirShellAndItsBinary(t *testing.T) {
	w := newWorld(t)
	wait, open := w.latch("go")
	copied := w.File("gone/wavedeck", w.read(clitest.Bin))
	shell := exec.Command("sh", "-c", `cp "$0" "$0.run" && "$0.run" dispatch --name a -- sh -c "$1" && rm "$0" "$0.run" && kill -KILL 0`,
		copied, wait+`; "$WAVEDECK_BIN" report --status done; `+forever)
	shell.Dir, shell.Env, shell.SysProcAttr = w.Dir, w.Env, &syscall.SysProcAttr{Setsid: true}
	if out, err := shell.CombinedOutput(); !strings.Contains(fmt.Sprint(err), "killed") {
		t.Fatalf("%v: %s", err, out)
	}
	// Another build takes the home's copy over while the first host runs.
	before, err := os.Stat(w.Ledger().BinPath())
	w.must(err)
	w.must(os.Chtimes(w.Ledger().BinPath(), before.ModTime(), before.ModTime().AddDate(-1, 0, 0)))
	w.plain("b", done)
	after, err := os.Stat(w.Ledger().BinPath())
	w.must(err)
	equal(w, "the binary is the same", os.SameFile(before, after), false)
	open()
	equal(w, "live", w.gate(0, "released", "a").Target.Live, true)
	w.Expect(0, "read", "a")
}

func TestStopEndsAllDescendantsButNoOtherHost(t *testing.T) {
	w := newWorld(t)
	w.plain("boss", `wavedeck dispatch --name child -- sleep 600
		(setsid sh -c 'trap "" TERM HUP; echo $$ > $T/stubborn; while sleep 1; do :; done' &)
		env -i T=$T PATH=$PATH sh -c 'echo $$ > $T/bare; exec sleep 600' &
		until test -s $T/stubborn -a -s $T/bare; do sleep 0.05; done; wavedeck report --status planned; wait`, "--role=controller")
	w.gate(0, "released", "boss", "--until=planned")
	var family []proc.Process
	for _, name := range []string{"stubborn", "bare"} {
		var pid int
		_, err := fmt.Sscan(w.read(name), &pid)
		w.must(err)
		p, err := proc.Identify(pid)
		w.must(err)
		family = append(family, p)
	}
	equal(w, "after stop", states(w.JSON(0, "stop", "boss", "--force").Workers), "boss:stopped")
	equal(w, "a descendant lives", slices.ContainsFunc(family, proc.Process.Alive), false)
	equal(w, "the child", w.Worker("child").State(), ledger.Working)
	w.Expect(0, "stop", "child", "--force")
	equal(w, "processes", len(w.processes()), 0)
}

func TestTheEnvironmentIsPassedOnAndNeverStored(t *testing.T) {
	w := newWorld(t)
	const secret = "s3cr3t-value-of-the-environment"
	caller := world{w.With("MY_KEY="+secret, "CLAUDECODE=1", "TMUX=/x,1,0", "GIT_DIR=/nowhere", "CODEX_THREAD_ID=1")}
	caller.plain("a", "env > $T/a.env; touch file; "+done+"; "+forever, "--check=env > $T/check.env")
	caller.agent("b", "RUN: env > $T/b.env; "+done)
	caller.gate(0, "released", "--all")
	caller.Expect(0, "land", "a")
	ports := map[string]bool{}
	for _, name := range []string{"a", "b", "check"} {
		env := "\n" + w.read(name+".env")
		w.contains(env, "\nMY_KEY="+secret)
		for _, marker := range []string{"CLAUDECODE", "TMUX", "GIT_DIR", "CODEX_THREAD_ID"} {
			if strings.Contains(env, "\n"+marker+"=") && (name != "check" || marker == "GIT_DIR") {
				t.Errorf("%s inherited %s", name, marker)
			}
		}
		_, port, _ := strings.Cut(env, "\nWAVEDECK_PORT=")
		ports[port[:4]] = true
	}
	equal(w, "blocks of ports", len(ports), 3)
	w.contains(w.read("a.env"), "WAVEDECK_WORKER=a\n", "WAVEDECK_REPORTS=", "WAVEDECK_BRIEF=", "WAVEDECK_BIN=")
	w.must(filepath.WalkDir(w.Home, func(path string, entry fs.DirEntry, err error) error {
		w.must(err)
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // a temporary file of a host at work
		}
		if filepath.Base(filepath.Dir(path)) == "trees" {
			return fs.SkipDir // the user's own files, behind a closed folder
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if info.Mode().IsRegular() && strings.Contains(w.read(path), secret) {
			t.Errorf("%s holds a value of the environment", path)
		}
		return nil
	}))
}

func TestOnEventHearsEachOutcomeOnce(t *testing.T) {
	w := newWorld(t)
	wait, open := w.latch("heard")
	w.Repo.Write(".wavedeck.toml", fmt.Sprintf("on-event = '''cat >> $T/events; %s'''", wait))
	w.plain("a", "touch f; "+done+"; "+forever, "--check=test -e $T/pass")
	open()
	w.Expect(5, "verify", "a")
	open()
	w.File("pass", "")
	w.Expect(0, "verify", "a", "--again")
	landing := w.Start("land", "a")
	open()
	landing.Expect(0)
	events := strings.Split(strings.TrimSpace(w.read("events")), "\n")
	equal(w, "events", len(events), 3)
	for i, kind := range []string{"done", "rejected", "landed"} {
		w.contains(events[i], `"kind":"`+kind+`"`, `"worker":"a"`)
	}
}

func TestAHostKeepsNoPipeOfItsCaller(t *testing.T) {
	w := newWorld(t)
	shell := exec.Command("sh", "-c", "wavedeck dispatch --name a -- sleep 600 7>&1")
	shell.Dir, shell.Env, shell.WaitDelay = w.Dir, w.Env, clitest.Patience
	_, err := shell.CombinedOutput()
	w.must(err)
}

func TestAWaitingSenderDoesNotUndoAStop(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: "+forever)
	sender := w.Start("dispatch", "--pane=a", "--prompt=more", "--wait=80s")
	w.Until("a", "sent to", func(k *ledger.Worker) bool { return len(k.Queue) == 1 })
	w.Expect(0, "stop", "a", "--force")
	sender.Expect(2)
	equal(w, "state", w.Worker("a").State(), ledger.Stopped)
}

func TestRacingResumesAllArrive(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: "+blocked, "--owns=f")
	w.idle("a")
	w.Expect(0, "stop", "a")
	w.plain("b", forever, "--owns=f")
	var resumes []*clitest.Running
	for i := range 4 {
		resumes = append(resumes, w.Start("resume", "a", fmt.Sprint("RUN: ", done, " --pr ", i+1), "--wait=80s"))
	}
	warnings := ""
	for _, resume := range resumes {
		warnings += resume.Expect(0).Stderr
	}
	w.contains(warnings, "overlap")
	w.gate(0, "released", "a")
	equal(w, "messages", len(w.logged("a", "message")), 5)
	equal(w, "launches", len(w.logged("a", "resume")), 1)
}
