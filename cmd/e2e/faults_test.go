package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// confined runs a script in user and mount namespaces of its own, where it may mount and set limits.
func (w world) confined(script string) string {
	w.T.Helper()
	onlyLinux(w.T)
	w.need("mount")
	if out, err := exec.Command("unshare", "-Urm", "true").CombinedOutput(); err != nil {
		w.T.Skipf("this needs Linux's user namespaces: %v %s", err, out)
	}
	const expect = `expect() {
	want=$1; shift; got=0; "$@" || got=$?
	[ $got = $want ] || { echo "$*: exit $got, want $want"; exit 1; }
}
`
	cmd := exec.Command("unshare", "-Urm", "sh", "-ec", expect+script)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.T.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestAFullDiskGivesAClearErrorAndLosesNothing(t *testing.T) {
	w := newWorld(t)
	out := w.confined(`
mkdir "$WAVEDECK_HOME"; mount -t tmpfs -o size=128m,mode=700 none "$WAVEDECK_HOME"
wavedeck dispatch --name a --agent scripted --prompt "RUN: ` + blocked + `" --wait 80s
expect 3 wavedeck gate a
expect 1 sh -c 'cat /dev/zero > "$WAVEDECK_HOME/filler"'
expect 2 wavedeck send a lost
expect 2 wavedeck dispatch --name b -- true
expect 2 env WAVEDECK_REPORTS="$(echo "$WAVEDECK_HOME"/*/workers/1-a/drop)" ` + done + `
expect 3 wavedeck gate a
rm "$WAVEDECK_HOME/filler"
wavedeck send a "RUN: ` + done + `"
wavedeck gate a
wavedeck dispatch --name b -- true
wavedeck stop a`)
	equal(w, "times that the cause is named", strings.Count(out, "no space left on device") >= 3, true)
}

func TestTheGateWorksWithNoWatcherLeft(t *testing.T) {
	w := newWorld(t)
	w.contains(w.confined(`
echo 0 > /proc/sys/user/max_inotify_instances
wavedeck doctor
wavedeck dispatch --name a --agent scripted --wait 80s --prompt "SLEEP: 1
RUN: `+done+`"
wavedeck gate a --timeout 80s`), "watcher", "released: a")
}

func TestLookingNeedsNoWriteAccessAndRunsNothing(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: touch new; "+done, "--check=true")
	w.gate(exitOK, "released", "a", "--verify")
	w.Expect(exitOK, "stop", "a")
	w.Repo.Write(".wavedeck.toml", "setup = 'touch $T/ran'\non-event = 'touch $T/ran'")
	w.contains(w.confined(`
for dir in "$WAVEDECK_HOME" "$PWD"; do mount --bind "$dir" "$dir"; mount -o remount,bind,ro "$dir"; done; cd "$PWD"
expect 1 touch x
for verb in ls 'ls --changes' 'show a' 'read a --history' 'read a --transcript' 'gate a' 'diff a' 'inbox --peek' handoff
do wavedeck $verb; done
test ! -e "$T/ran"`), "verified")
}

func TestAfterARebootEveryWorkerHasATrueState(t *testing.T) {
	w := newWorld(t)
	w.agent("working", "RUN: "+forever)
	w.agent("asking", "RUN: "+blocked)
	w.plain("checked", "touch f; "+done, "--check=test -e $T/rebooted || sleep 600")
	w.plain("held", done, "--hold")
	w.idle("asking")
	w.gate(exitRetry, "timeout", "checked", "--verify", "--timeout=1s")
	w.Await("checked", worker.Checking)
	for _, p := range w.processes() {
		_ = syscall.Kill(p.PID, syscall.SIGSTOP) // so that none of them sees another one die
	}
	w.must(proc.Tree{Token: "WAVEDECK_HOME=" + w.Home}.End(0))
	w.File("rebooted", "")
	equal(w, "states", states(w.JSON(exitOK, "ls").Workers), "working:gone asking:blocked checked:done held:waiting")
	w.contains(w.JSON(exitOK, "read", "asking").Text, "scripted")
	for _, name := range []string{"working", "asking"} {
		w.Expect(exitOK, "resume", name, "RUN: "+done)
	}
	w.gate(exitOK, "released", "--all")
	w.Expect(exitOK, "land", "checked")
}

func TestRunGivesUpOnAHostThatCannotRecord(t *testing.T) {
	w := newWorld(t)
	w.plain("a", done, "--hold")
	w.must(os.Mkdir(filepath.Dir(w.Ledger().BinPath()), 0o700))
	// The state folder's copy of wavedeck has the size and time of this build, but exits at once.
	broken := "#!/bin/sh\necho no room >&2; exit 2\n"
	w.must(os.WriteFile(w.Ledger().BinPath(), []byte(broken), 0o700))
	info, err := os.Stat(clitest.Bin)
	w.must(err)
	w.must(os.Truncate(w.Ledger().BinPath(), info.Size()))
	w.must(os.Chtimes(w.Ledger().BinPath(), info.ModTime(), info.ModTime()))
	w.contains(w.JSON(exitMachine, "run").Error, "no room")
}

func TestManyDispatchesAtOnceGiveAsManyWorkers(t *testing.T) {
	t.Parallel()
	count := sized(8, 32, 32)
	for range sized(1, 1, 10) {
		t.Run("", func(t *testing.T) {
			w := newWorld(t)
			w.Repo.Git("remote", "add", "origin", w.Repo.Dir)
			w.Repo.Git("fetch", "origin")
			var all []*clitest.Running
			for range count {
				all = append(all, w.Start("dispatch", "--json", "--base=origin/main", "--wait=80s",
					"--prompt=the same words", "--", "wavedeck", "report", "--status=done"))
			}
			seen := map[string]bool{}
			for _, running := range all {
				k := running.Doc(exitOK).Workers[0]
				for _, value := range []string{k.Name, k.Branch, k.Worktree, fmt.Sprint(k.Number)} {
					seen[value] = true
				}
			}
			equal(w, "different names, branches, worktrees and numbers", len(seen), 4*count)
			w.gate(exitOK, "released", "--all")
			w.accountedFor()
		})
	}
}

func TestACheckEndsWithItsStateFolder(t *testing.T) {
	w := newWorld(t)
	wait, open := w.latch("checking")
	w.Expect(exitOK, "dispatch", "--name=a", "--check", `echo $$ > "$T/pid"; `+wait+"; exec sleep 600", "--", "sh", "-c", "touch new; "+done)
	w.gate(exitOK, "released", "a")
	folder := w.Worker("a").Path()
	w.Start("verify", "a")
	open()
	pid, err := strconv.Atoi(strings.TrimSpace(w.read(w.Tmp + "/pid")))
	w.must(err)
	check, err := proc.Identify(pid)
	w.must(err)
	w.must(os.Rename(w.Home, w.Home+".lost"))
	w.eventually("the end of the check", func() bool { return !check.Alive() })

	w.must(os.MkdirAll(folder+"/sandbox", 0o700)) // as a step that was under way may do
	w.Expect(exitOK, "dispatch", "--name=a", "--", "sh", "-c", done)
	w.gate(exitOK, "released", "a")
	equal(w, "the number of workers", len(w.JSON(exitOK, "ls").Workers), 1)
}

func TestNewWorkersShareNothingWithThoseOfALostStateFolder(t *testing.T) {
	w := newWorld(t)
	w.Expect(exitOK, "dispatch", "--name=a", "--check=true", "--", "sh", "-c", "echo precious > old; "+done)
	w.gate(exitOK, "released", "a")
	w.Expect(exitOK, "verify", "a")
	const atWork = `trap '' HUP; echo $$ $PPID > "$T/$WAVEDECK_WORKER.pids"; read -r _ < "$T/$WAVEDECK_WORKER.fifo"; exec sleep 600`
	var old []proc.Process
	for _, name := range []string{"hosted", "orphan"} {
		_, open := w.latch(name)
		w.Expect(exitOK, "dispatch", "--name="+name, "--", "sh", "-c", atWork)
		open()
		for pid := range strings.FieldsSeq(w.read(w.Tmp + "/" + name + ".pids")) {
			number, err := strconv.Atoi(pid)
			w.must(err)
			process, err := proc.Identify(number)
			w.must(err)
			old = append(old, process)
		}
	}
	w.must(syscall.Kill(old[3].PID, syscall.SIGKILL)) // the orphan's host
	w.must(os.Rename(w.Home, w.Home+".lost"))

	w.Expect(exitOK, "dispatch", "--name=a", "--check=true", "--", "sh", "-c", "touch new; "+done)
	equal(w, "whether an old process is alive", slices.ContainsFunc(old, proc.Process.Alive), false)
	w.gate(exitOK, "released", "a")
	w.Expect(exitOK, "land", "a", "--prune")
	kept := w.Repo.Git("for-each-ref", "--count=1", "--format=%(refname)", "refs/wavedeck/snapshots/1-a")
	equal(w, "the old worker's file", w.Repo.Git("show", kept+":old"), "precious")
}
