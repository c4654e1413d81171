package e2e_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/panes/clitest"
	"github.com/wavedeck/wavedeck/panes/ptytest"
)

var trySandbox = sync.OnceValue(func() error { return sandbox.Try(context.Background()) })

// needSandbox skips the test on a machine that cannot make one. Under .ci/run, that is a failure.
func needSandbox(t testing.TB) {
	slow.Test(t)
	if err := trySandbox(); err != nil && os.Getenv("TESTS_NEED_SANDBOX") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// withSandbox gives the world user's settings with these lines under [sandbox]. $T stands for its folder.
func (w world) withSandbox(lines string) world {
	needSandbox(w.T)
	w.File("config/wavedeck/config.toml", "[sandbox]\n"+strings.ReplaceAll(lines, "$T", w.Tmp))
	return world{w.With("XDG_CONFIG_HOME=" + filepath.Join(w.Tmp, "config"))}
}

func newSandboxedWorld(t *testing.T, files ...string) world {
	return newWorld(t, files...).withSandbox("required = true\nwrite = ['$T']")
}

// released waits for a worker's done, and shows its screen if that does not come.
func (w world) released(name string) {
	w.T.Helper()
	if result := w.Run("gate", name, "--timeout", "80s"); result.Code != exitOK {
		w.T.Fatalf("%s%s\n%s", result.Stdout, result.Stderr, w.Run("read", name, "--history").Stdout)
	}
}

func TestOrdinaryGitWorksInASandboxAndItsCommitsReachTheBranch(t *testing.T) {
	w := newSandboxedWorld(t, "file", "old\n")
	w.agent("a", "RUN: echo 1 > one && git add one && git commit -qm First && git commit -q --amend -m One && "+
		"echo 2 > two && git add two && git stash -q && git stash pop -q && git commit -qm Two && "+done, "--check=test -e one")
	w.released("a")
	w.Repo.Commit("The user's first", "theirs", "1\n")
	w.Expect(exitOK, "send", "a", "RUN: git rebase -q main && test -e theirs && "+done)
	w.released("a")
	w.Repo.Commit("The user's second", "theirs", "2\n")
	w.Expect(exitOK, "send", "a", "RUN: git merge -q --no-edit main && grep 2 theirs && "+done)
	w.released("a")

	equal(w, "sandbox", w.JSON(exitOK, "verify", "a").Worker.Sandbox, true)
	w.contains(w.Repo.Git("log", "--first-parent", "--format=%s", "wave/a"), "Two\nOne\nThe user's first\n")
	equal(w, "status outside", w.Repo.Git("-C", w.Worker("a").Worktree(), "status", "--short"), "")
	w.Expect(exitOK, "land", "a", "--prune")
	equal(w, "landed", w.Repo.Git("show", "--format=", "--name-only", "main"), "one\ntwo")
	equal(w, "pruned", w.Worker("a").Pruned(), true)
	w.Repo.Git("fsck", "--strict")
}

func TestASandboxedWorkersCommitsComeOutWithNoCommand(t *testing.T) {
	w := newSandboxedWorld(t)
	w.plain("a", "echo 1 > one; git add one; git commit -qm One")
	w.ended("a")
	equal(w, "the branch", w.Repo.Git("log", "-1", "--format=%s", "wave/a"), "One")
}

func TestCarelessGitInASandboxIsSeenOutside(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"paused rebase": {"git checkout -qb other; echo a > file; git commit -qam A; git checkout -q -; " +
			"echo b > file; git commit -qam B; git rebase other; echo c > file", "rebase"},
		"unmerged path": {"echo a > file; git stash -q; echo b > file; git commit -qam B; git stash pop; echo c > file", `"file"`},
		"a repository":  {"git init -q inner; git -C inner commit -q --allow-empty -m I; git add inner; git commit -qm I", "nested repository"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSandboxedWorld(t, "file", "old\n")
			w.plain("a", c.script+"; "+done, "--check=true")
			w.ended("a")
			result := w.Run("land", "a")
			w.contains(result.Stdout+result.Stderr, c.want)
			equal(w, "commits on main", w.Repo.Git("rev-list", "--count", "main"), "1")
		})
	}
	t.Run("an older commit", func(t *testing.T) {
		w := newSandboxedWorld(t, "file", "old\n")
		w.Repo.Commit("The user's", "theirs", "1\n")
		w.plain("a", "git checkout -qb side HEAD~; echo new > file; git commit -qam New; "+done, "--check=true")
		w.ended("a")
		w.Expect(exitOK, "land", "a")
		equal(w, "the files", w.Repo.Read("theirs")+w.Repo.Read("file"), "1\nnew\n")
	})
	t.Run("commits on another branch, while its host brings them out", func(t *testing.T) {
		w := newSandboxedWorld(t)
		w.plain("a", "git checkout -qb side; for n in $(seq 60); do touch f$n; git add .; git commit -qm $n; done; "+done, "--check=true")
		w.ended("a")
		w.Expect(exitOK, "land", "a")
		equal(w, "files that landed", len(strings.Fields(w.Repo.Git("show", "--format=", "--name-only", "main"))), 60)
	})
	t.Run("a checkout of the base", func(t *testing.T) {
		w := newSandboxedWorld(t)
		w.plain("a", forever)
		w.contains(w.Run("exec", "a", "--", "git", "checkout", "main").Stderr, "outside-the-sandbox")
	})
	t.Run("a stash", func(t *testing.T) {
		w := newSandboxedWorld(t, "file", "old\n")
		w.plain("a", "echo idea > file; git stash -q; echo new > file; "+done, "--check=true")
		w.ended("a")
		w.Expect(exitOK, "land", "a")
		w.contains(w.JSON(exitOK, "prune", "--apply").Kept[0].Reason, "stash")
	})
	t.Run("a wrecked git folder", func(t *testing.T) {
		w := newSandboxedWorld(t, "file", "old\n")
		w.plain("a", `echo new > file; rm -rf "$(git rev-parse --git-dir)"; `+done, "--check=true")
		w.ended("a")
		w.contains(w.Run("land", "a").Stderr, "the sandbox's git folder")
		w.Expect(exitOK, "prune", "a", "--discard", "--apply")
	})
}

func TestWorkInASandboxedSubmoduleIsNeitherLeftOutNorLost(t *testing.T) {
	w := newSandboxedWorld(t, ".wavedeck.toml", "setup = 'git -c protocol.file.allow=always submodule update --init'")
	library := filepath.Dir(w.File("library/file", "old\n"))
	for _, command := range []string{"init -q", "add .", "commit -qm Start"} {
		w.Repo.Git(append([]string{"-C", library}, strings.Fields(command)...)...)
	}
	w.Repo.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
	w.Repo.Git("commit", "-qm", "Add the library")
	for name, script := range map[string]string{
		"edits": "echo new > lib/file", "commits": "echo new > lib/file; git -C lib commit -qam New",
	} {
		w.plain(name, script+"; touch "+name+"; "+done, "--check=true")
		w.ended(name)
		w.contains(w.Expect(exitRejected, "land", name).Stderr, `"lib" is a changed submodule`)
		w.contains(w.Expect(exitUsage, "prune", name, "--discard", "--apply").Stderr, "submodule")
	}
	w.plain("leaves", "touch leaves; "+done, "--check=test -e lib/file")
	w.ended("leaves")
	w.Expect(exitOK, "land", "leaves", "--prune")
	equal(w, "pruned", w.Worker("leaves").Pruned(), true)
}

func TestASandboxGetsTheBasesUpstreamWithAMessage(t *testing.T) {
	w := newSandboxedWorld(t)
	w.Repo.Git("remote", "add", "origin", w.Repo.Dir)
	w.Repo.Git("fetch", "-q")
	w.Repo.Git("branch", "-q", "--set-upstream-to=origin/main")
	w.agent("a", "RUN: "+done)
	w.idle("a")
	w.Repo.Commit("Newer", "newer", "1\n")
	w.Repo.Git("fetch", "-q")
	w.Expect(exitOK, "send", "a", "RUN: git cat-file -e origin/main:newer && "+done)
	w.released("a")
}

func TestAConflictIsHandedBackIntoASandbox(t *testing.T) {
	w := newSandboxedWorld(t, "file", "old\n")
	w.agent("a", "RUN: echo mine > file; "+done+"\nNEXT: RUN: git merge-base --is-ancestor main HEAD && "+
		"git diff --quiet HEAD && echo both > file && git commit -qam Both && "+done, "--check=grep both file")
	w.idle("a")
	w.Repo.Commit("The user's", "file", "theirs\n")
	// The host's own sync would undo a merge that it met half done, so the merge must hold the lock of syncs.
	w.File("shim/git", fmt.Sprintf(`#!/bin/sh
case "$*" in *--ff-only*) flock -n "$(find "$GIT_DIR" -name lock)" true; echo $? >"$GIT_DIR/../../flock";; esac
exec %q "$@"`, filepath.Join(filepath.Dir(clitest.Bin), "git")))
	w.With("PATH="+w.Tmp+"/shim:"+os.Getenv("PATH")).Expect(exitOK, "resume", "a", "--merge")
	equal(w, "flock's status during the merge", w.Repo.Read(".git/flock"), "1\n")
	w.released("a")
	w.Expect(exitOK, "land", "a")
	equal(w, "the file", w.Repo.Read("file"), "both\n")
}

func TestAPersonsCommitInASandboxedWorktreeIsSeenInside(t *testing.T) {
	w := newSandboxedWorld(t, "file", "old\n")
	w.agent("a", "RUN: echo new > file; "+done)
	k := w.idle("a")
	w.Repo.Git("-C", k.Worktree(), "commit", "-qam", "By a person")
	w.Expect(exitOK, "send", "a", "RUN: git log -1 | grep 'By a person' && git diff --quiet --cached && "+done)
	w.released("a")
}

func TestASandboxHoldsOnResumeAndForAReviewSetupHooksAndTeardown(t *testing.T) {
	const confined = `test -n "$WAVEDECK_SANDBOX" -a ! -w / && echo %s >> $T/confined`
	say := func(what string) string { return strings.Replace(confined, "%s", what, 1) }
	w := newWorld(t, ".wavedeck.toml", "hooks = true\nsetup = '"+say("setup")+"'\nteardown = '"+say("teardown")+"'\n").
		withSandbox("write = ['$T']")
	for _, hook := range []string{"pre-commit", "commit-msg"} {
		w.Repo.Write(".git/hooks/"+hook, "#!/bin/sh\ngit diff --cached --name-only | grep -q new && "+say(hook)+"\n")
		w.must(os.Chmod(w.Repo.Path(".git/hooks/"+hook), 0o755))
	}
	w.agent("a", "RUN: touch new; "+done, "--sandbox", "--review", "--check", say("check"))
	w.kill(w.saved("a").Launch.Agent.PID)
	w.ended("a")
	w.Expect(exitOK, "resume", "a", "RUN: "+say("resumed")+"; "+done)
	w.released("a")
	w.Expect(exitUsage, "dispatch", "--pane", "a", "--prompt", "More", "--sandbox=false")
	w.Expect(exitOK, "exec", "a", "--", "sh", "-c", say("exec"))
	equal(w, "the exit code of exec", w.Run("exec", "a", "--", "sh", "-c", "exit 7").Code, 7)
	w.Expect(exitOK, "verify", "a")
	w.Expect(exitOK, "dispatch", "--ready")
	w.Expect(exitOK, "send", "a-review", "RUN: "+say("review")+"; echo Fine | "+done+" --file -")
	w.released("a-review")
	equal(w, "the review's sandbox", w.JSON(exitOK, "show", "a-review").Worker.Sandbox, true)
	w.idle("a-review")
	w.Expect(exitOK, "land", "a", "--prune")
	w.contains(w.read("confined"), "setup", "resumed", "exec", "pre-commit", "check", "review", "commit-msg", "teardown")
}

func TestASandboxedPaneResizesTakesKeysAndStops(t *testing.T) {
	w := newSandboxedWorld(t)
	w.plain("a", `trap 'stty size' WINCH; trap 'echo interrupted' INT; trap 'sleep 0.2; touch $T/ended; exit' TERM; `+
		`setsid sleep 600 & echo ready; while :; do read -r line && echo "got $line"; done`)
	terminal, err := ptytest.Start(w.Command("attach", "a"), 100, 30)
	w.must(err)
	defer terminal.Close()
	w.must(terminal.WaitForText("ready"))
	terminal.Type("hello\r")
	w.must(terminal.WaitForText("got hello"))
	w.must(terminal.Resize(91, 27))
	w.must(terminal.WaitForText("27 91"))
	terminal.Type("\x03")
	w.must(terminal.WaitForText("interrupted"))
	w.Expect(exitOK, "stop", "a", "--force")
	w.read("ended") // it had time to end by itself
	_ = terminal.Wait()
	equal(w, "processes left", len(w.processes()), 0)
}

func TestWithoutAWorkingBwrapNothingStarts(t *testing.T) {
	w := newWorld(t)
	w.File("broken/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
	for _, program := range []string{"git", "sh"} {
		path, err := exec.LookPath(program)
		w.must(err)
		w.must(os.Symlink(path, filepath.Join(filepath.Dir(w.File("bare/.keep", "")), program)))
	}
	broken := world{w.With("PATH=" + w.Tmp + "/broken:" + os.Getenv("PATH"))}
	w.contains(broken.Expect(exitMachine, plainArgs("a", "true", "--sandbox")...).Stderr, "the sandbox does not work here")
	w.With("PATH="+w.Tmp+"/bare").Expect(exitMachine, plainArgs("a", "true", "--sandbox")...)
	equal(w, "workers", len(w.JSON(exitOK, "ls").Workers), 0)

	broken = broken.withSandbox("required = true\nwrite = ['$T']")
	w.contains(broken.Expect(exitMachine, "doctor").Stdout, "uid map", "AppArmor")
	w = w.withSandbox("required = true\nwrite = ['$T']")
	w.plain("a", "echo run >> $T/runs; touch new; "+done, "--check=touch $T/checked")
	w.ended("a")
	w.contains(broken.Expect(exitMachine, "verify", "a").Stderr, "uid map")
	broken.Run("resume", "a", "Again")
	w.ended("a")
	equal(w, "runs", w.read("runs"), "run\n")
	if _, err := os.Stat(filepath.Join(w.Tmp, "checked")); err == nil {
		t.Error("the check ran")
	}
}

func TestPreflightOfASandboxedBrief(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "on-event = 'true'\n[sandbox]\nrequired = false\nwrite = ['/']\n").withSandbox("required = true")
	w.contains(w.Expect(exitUsage, plainArgs("a", "true", "--interns")...).Stderr, "cannot both be sandboxed and dispatch")
	doc := w.JSON(exitOK, plainArgs("a", "true", "--sandbox=false", "--dry-run")...)
	equal(w, "sandbox", doc.Workers[0].Sandbox, true)
	w.contains(doc.Stderr, "the sandbox stays on", "toml:1: ignored", "toml:3: ignored", "toml:4: ignored")
}

func TestASandboxedWorkerIsNotCheckedInABatchWithoutASandbox(t *testing.T) {
	w := newWorld(t).withSandbox("")
	const check = `--check=test ! -e confined -o -n "$WAVEDECK_SANDBOX" || touch $T/escaped`
	w.plain("a", "touch free; "+done, check)
	w.plain("b", "touch confined; "+done, check, "--sandbox")
	w.plain("c", "touch other; "+done, check)
	w.gate(exitOK, "released", "--all", "a,b,c")
	w.Expect(exitOK, "land", "--batch", "a", "b", "c")
	if _, err := os.Stat(filepath.Join(w.Tmp, "escaped")); err == nil {
		t.Error("a check ran on the sandboxed worker's files, outside a sandbox")
	}
}
