package e2e_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/testkit/clitest"
)

// confined runs a script in user and mount namespaces of its own, where it may mount and set limits.
func (w world) confined(script string) string {
	w.T.Helper()
	if out, err := exec.Command("unshare", "-Urm", "true").CombinedOutput(); err != nil {
		w.T.Skipf("this needs Linux's user namespaces: %v %s", err, out)
	}
	cmd := exec.Command("unshare", "-Urm", "sh", "-ec", `expect() { want=$1; shift; got=0; "$@" || got=$?; [ $got = $want ] || { echo "$*: exit $got, want $want"; exit 1; }; }
`+script)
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
wavedeck gate a --timeout 80s`), "no file watcher is left", "released: a")
}

func TestLookingNeedsNoWriteAccessAndRunsNothing(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "RUN: touch new; "+done, "--check=true")
	w.gate(0, "released", "a", "--verify")
	w.Expect(0, "stop", "a")
	w.Repo.Write(".wavedeck.toml", "setup = 'touch $T/ran'\non-event = 'touch $T/ran'")
	w.contains(w.confined(`
for dir in "$WAVEDECK_HOME" "$PWD"; do mount --bind "$dir" "$dir"; mount -o remount,bind,ro "$dir"; done; cd "$PWD"
expect 1 touch x
for verb in ls 'ls --changes' 'show a' 'read a --history' 'read a --transcript' 'gate a' 'diff a' 'inbox --peek' handoff; do wavedeck $verb; done
test ! -e "$T/ran"`), "as verified")
}

func TestAfterARebootEveryWorkerHasATrueState(t *testing.T) {
	w := newWorld(t)
	w.agent("working", "RUN: "+forever)
	w.agent("asking", "RUN: "+blocked)
	w.plain("checked", "touch f; "+done, "--check=test -e $T/rebooted || sleep 600")
	w.plain("held", done, "--hold")
	w.idle("asking")
	w.gate(4, "timeout", "checked", "--verify", "--timeout=1s")
	w.Await("checked", ledger.Checking)
	for _, p := range w.processes() {
		_ = syscall.Kill(p.PID, syscall.SIGSTOP) // so that none sees another end
	}
	w.must(proc.Tree{Token: "WAVEDECK_HOME=" + w.Home}.End(0))
	w.File("rebooted", "")
	equal(w, "states", states(w.JSON(0, "ls").Workers), "working:gone asking:blocked checked:done held:waiting")
	w.contains(w.JSON(0, "read", "asking").Text, "scripted")
	for _, name := range []string{"working", "asking"} {
		w.Expect(0, "resume", name, "RUN: "+done)
	}
	w.gate(0, "released", "--all")
	w.Expect(0, "land", "checked")
}

func TestAnyDamagedFileGivesATrueStateOrAClearError(t *testing.T) {
	w := newWorld(t)
	w.plain("a", "touch f; echo text | "+done+" --file -", "--check=true")
	w.plain("whole", blocked)
	w.gate(0, "released", "a", "--verify")
	w.ended("a")
	w.ended("whole")
	w.Expect(0, "inbox")
	w.must(filepath.WalkDir(w.Ledger().Dir(), func(path string, entry fs.DirEntry, err error) error {
		w.must(err)
		if entry.Name() == "trees" || entry.Name() == "2-whole" {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || w.read(path) == "" {
			return nil
		}
		whole := []byte(w.read(path))
		for _, damaged := range [][]byte{make([]byte, len(whole)), whole[:len(whole)/2]} {
			w.must(os.WriteFile(path, damaged, 0o600))
			for _, args := range [][]string{{"ls"}, {"show", "a"}, {"read", "a"}, {"inbox", "--peek"}} {
				result := w.Run(args...)
				if result.Code != 0 && !strings.Contains(result.Stderr, filepath.Base(path)) || strings.Contains(result.Stderr, "goroutine") {
					t.Fatalf("with %s damaged, %q: exit %d: %s", path, args, result.Code, result.Stderr)
				}
				if args[0] == "ls" && result.Code == 0 {
					w.contains(result.Stdout, " a ", "blocked")
				}
			}
			equal(w, "the damaged file is kept", w.read(path), string(damaged))
		}
		return os.WriteFile(path, whole, 0o600)
	}))

	live := w.plain("live", forever)
	w.must(os.WriteFile(w.Worker("live").Path("worker.json"), nil, 0o600))
	equal(w, "state", w.JSON(0, "show", "live").Worker.State, "unknown")
	w.contains(w.JSON(1, "gate", "live").Error, "damaged")
	w.contains(w.Expect(0, "doctor").Stdout, "damaged")
	w.Expect(1, "dispatch", "--name=live", "--", "true")
	w.Expect(0, "stop", "live", "--force")
	w.Expect(0, "prune", "--apply")
	equal(w, "processes", len(w.processes()), 0)
	equal(w, "its work", w.read(filepath.Join(live.Worktree, "README.md")), w.Repo.Read("README.md"))

	w.must(os.WriteFile(filepath.Join(w.Ledger().Dir(), "format"), []byte("2\n"), 0o600))
	for _, args := range [][]string{{"ls"}, {"dispatch", "--", "true"}, {"doctor"}} {
		doc := w.Expect(2, args...)
		w.contains(doc.Stdout+doc.Stderr, "upgrade wavedeck")
	}
}

func TestAWorktreeDeletedByHand(t *testing.T) {
	w := newWorld(t)
	a := w.plain("a", "test -e kept && exec "+done+"; touch kept; git add kept; git commit -qm kept; "+blocked, "--check=true")
	w.ended("a")
	w.must(os.RemoveAll(a.Worktree))
	w.contains(w.Expect(0, "doctor").Stdout, "was deleted", "resume a")
	w.contains(w.JSON(1, "diff", "a").Error, "missing")
	w.contains(w.Expect(0, "resume", "a", "go on").Stderr, "was deleted")
	w.gate(0, "released", "a", "--verify")
}

func TestManyDispatchesAtOnceGiveAsManyWorkers(t *testing.T) {
	for range rounds {
		t.Run("", func(t *testing.T) {
			w := world{clitest.New(t)}
			w.Repo.Git("remote", "add", "origin", w.Repo.Dir)
			w.Repo.Git("fetch", "origin")
			var all []*clitest.Running
			for range 32 {
				all = append(all, w.Start("dispatch", "--json", "--base=origin/main", "--wait=80s", "--prompt=the same words", "--", "wavedeck", "report", "--status=done"))
			}
			seen := map[string]bool{}
			for _, running := range all {
				k := running.Doc(0).Workers[0]
				seen[k.Name], seen[k.Branch], seen[k.Worktree], seen[fmt.Sprint(k.Number)] = true, true, true, true
			}
			equal(w, "different names, branches, worktrees and numbers", len(seen), 4*32)
			w.gate(0, "released", "--all")
			w.accountedFor()
		})
	}
}

func TestADamagedMessageIsNamedAndHoldsNothingUp(t *testing.T) {
	w := newWorld(t)
	for name, damage := range map[string]func(string) error{"missing": os.Remove, "empty": func(path string) error { return os.Truncate(path, 0) }} {
		w.agent(name, "RUN: "+blocked, "--hold")
		w.must(damage(w.Worker(name).Path("message-1.md")))
		w.contains(w.JSON(1, "dispatch", "--ready").Error, "message-1.md")
		w.gate(4, "silent", name)
		w.Expect(0, "send", name, "RUN: "+done)
		w.gate(0, "released", name)
	}
}

func TestRunGivesUpOnAHostThatCannotRecord(t *testing.T) {
	w := newWorld(t)
	w.plain("a", done, "--hold")
	w.must(os.Mkdir(filepath.Dir(w.Ledger().BinPath()), 0o700))
	// The home's copy passes for this build, and ends at once.
	broken := "#!/bin/sh\necho no room >&2; exit 2\n"
	w.must(os.WriteFile(w.Ledger().BinPath(), []byte(broken), 0o700))
	info, err := os.Stat(clitest.Bin)
	w.must(errors.Join(err, os.Truncate(w.Ledger().BinPath(), info.Size()), os.Chtimes(w.Ledger().BinPath(), info.ModTime(), info.ModTime())))
	w.contains(w.JSON(2, "run").Error, "no room")
}
