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
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestALostConversationNeedsAFreshStart(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: test -e again || "+blocked+"; touch again", "--attempts=2")
	k := w.saved("a")
	w.Expect(exitOK, "stop", "a")
	w.must(os.Remove(k.Conversation.Transcript))
	w.contains(w.JSON(exitUsage, "resume", "a", "the answer").Error, "lost", "--fresh")
	equal(w, "state", w.Worker("a").State(), worker.Stopped)
	w.Expect(exitOK, "resume", "a", "--fresh", "RUN: "+done)
	w.gate(exitOK, "released", "a")
	w.contains(w.logged("a", "message")[1], "the goal of a", "which one?", "RUN: "+done)
	w.contains(w.JSON(exitUsage, "resume", "a", "--fresh").Error, "2 attempts")
}

func TestWorkersOutliveTheirShellAndItsBinary(t *testing.T) {
	w := newWorld(t)
	wait, open := w.latch("go")
	copied := w.File("gone/wavedeck", w.read(clitest.Bin))
	// The shell leads a new session, so its last command kills only its own process group.
	const script = `cp "$0" "$0.run" && "$0.run" dispatch --name a -- sh -c "$1" && rm "$0" "$0.run" && kill -KILL -$$`
	shell := exec.Command("sh", "-c", script, copied, wait+`; "$WAVEDECK_BIN" report --status done; `+forever)
	shell.Dir, shell.Env, shell.SysProcAttr = w.Dir, w.Env, &syscall.SysProcAttr{Setsid: true}
	if out, err := shell.CombinedOutput(); !strings.Contains(fmt.Sprint(err), "killed") {
		t.Fatalf("%v: %s", err, out)
	}
	// Another build replaces the state folder's copy of wavedeck while the first host runs.
	before, err := os.Stat(w.Ledger().BinPath())
	w.must(err)
	w.must(os.Chtimes(w.Ledger().BinPath(), before.ModTime(), before.ModTime().AddDate(-1, 0, 0)))
	w.plain("b", done)
	after, err := os.Stat(w.Ledger().BinPath())
	w.must(err)
	equal(w, "the binary is the same", os.SameFile(before, after), false)
	open()
	equal(w, "live", w.gate(exitOK, "released", "a").Target.Live, true)
	w.Expect(exitOK, "read", "a")
}

func TestStopEndsAllDescendantsButNoOtherHost(t *testing.T) {
	w := newWorld(t)
	w.need("setsid")
	w.plain("boss", `wavedeck dispatch --name child -- sleep 600
		(setsid sh -c 'trap "" TERM HUP; echo $$ > $T/stubborn; while sleep 1; do :; done' &)
		env -i T=$T PATH=$PATH sh -c 'echo $$ > $T/bare; exec sleep 600' &
		until test -s $T/stubborn -a -s $T/bare; do sleep 0.05; done
		wavedeck report --status planned; wait`, "--role=controller")
	w.gate(exitOK, "released", "boss", "--until=planned")
	var descendants []proc.Process
	for _, name := range []string{"stubborn", "bare"} {
		var pid int
		_, err := fmt.Sscan(w.read(name), &pid)
		w.must(err)
		p, err := proc.Identify(pid)
		w.must(err)
		descendants = append(descendants, p)
	}
	equal(w, "after stop", states(w.JSON(exitOK, "stop", "boss", "--force").Workers), "boss:stopped")
	equal(w, "a descendant lives", slices.ContainsFunc(descendants, proc.Process.Alive), false)
	equal(w, "the child", w.Worker("child").State(), worker.Working)
	w.Expect(exitOK, "stop", "child", "--force")
	equal(w, "processes", len(w.processes()), 0)
}

func TestTheEnvironmentIsPassedOnAndNeverStored(t *testing.T) {
	w := newWorld(t)
	const secret = "s3cr3t-value-of-the-environment"
	caller := world{w.With("MY_KEY="+secret, "CLAUDECODE=1", "TMUX=/x,1,0", "GIT_DIR=/nowhere", "CODEX_THREAD_ID=1")}
	caller.plain("a", "env > $T/a.env; touch file; "+done+"; "+forever, "--check=env > $T/check.env")
	caller.agent("b", "RUN: env > $T/b.env; "+done)
	caller.gate(exitOK, "released", "--all")
	caller.Expect(exitOK, "land", "a")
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
			return fs.SkipDir // the user's own files; the folder above them is private
		}
		isUsersOwn := strings.Contains(path, "/pool/") && strings.Contains(path+"/", "/tree/") // as above
		if info.Mode().Perm()&0o077 != 0 && !isUsersOwn {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if info.Mode().IsRegular() && strings.Contains(w.read(path), secret) {
			t.Errorf("%s contains a value of the environment", path)
		}
		return nil
	}))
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
	w.Expect(exitOK, "stop", "a", "--force")
	sender.Expect(exitMachine)
	equal(w, "state", w.Worker("a").State(), worker.Stopped)
}

func TestRacingResumesAllArrive(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: "+blocked, "--owns=f")
	w.idle("a")
	w.Expect(exitOK, "stop", "a")
	w.plain("b", forever, "--owns=f")
	var resumes []*clitest.Running
	for i := range 4 {
		resumes = append(resumes, w.Start("resume", "a", fmt.Sprint("RUN: ", done, " --pr ", i+1), "--wait=80s"))
	}
	warnings := ""
	for _, resume := range resumes {
		warnings += resume.Expect(exitOK).Stderr
	}
	w.contains(warnings, "overlap")
	w.gate(exitOK, "released", "a")
	equal(w, "messages", len(w.logged("a", "message")), 5)
	equal(w, "launches", len(w.logged("a", "resume")), 1)
}
