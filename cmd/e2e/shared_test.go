package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/slow"
)

// savedNote prunes the one finished worker, and returns the ignored file that it wrote.
func (w world) savedNote() string {
	w.T.Helper()
	w.contains(w.Expect(exitOK, "prune", "--apply").Stdout, "kept for 30 days")
	found, err := filepath.Glob(filepath.Join(w.Home, "*/workers/*/ignored/notes/plan"))
	w.must(err)
	equal(w, "saved notes", len(found), 1)
	name, err := filepath.Rel(w.Tmp, found[0])
	w.must(err)
	return w.read(name)
}

func TestMachinesGuardTheirStashAndSendIgnoredFilesHome(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.Repo.Commit("Ignore", ".gitignore", "notes/\n", "file", "base\n")
		f.agentOn("a", "alpha", "RUN: echo half of the work >>file; git stash -m wip; touch a; mkdir notes; echo mine >notes/plan; "+done, "--check=true")
		f.gate(exitOK, "released", "a")
		f.agentOn("b", "alpha", "RUN: git stash pop; "+done, "--check=true")
		f.gate(exitOK, "released", "b")
		f.contains(f.JSON(exitRejected, "land", "b").Error, "wip", "back in the stash")
		f.contains(f.Expect(exitOK, "land", "a").Stderr, "stashed work", "wip")
		equal(f.world, "the note", f.savedNote(), "mine\n")
	})
}

func TestASandboxedWorkersStashIsNamedAndItsIgnoredFilesAreSaved(t *testing.T) {
	w := newSandboxedWorld(t, ".gitignore", "notes/\n", "file", "base\n")
	w.plain("a", "echo half >>file; git stash; touch a; mkdir notes; echo mine >notes/plan; "+done, "--check=true")
	w.gate(exitOK, "released", "a")
	w.contains(w.Expect(exitOK, "land", "a").Stderr, "stash in its sandbox")
	w.Expect(exitOK, "exec", "a", "--", "git", "stash", "drop")
	equal(w, "the note", w.savedNote(), "mine\n")
}

// finish runs a script as a worker, to its end.
func (w world) finish(name, script string, flags ...string) {
	w.T.Helper()
	w.plain(name, script+"; "+done, append([]string{"--check=true"}, flags...)...)
	w.ended(name)
}

func (w world) setHook(script string) {
	w.Repo.Write(".git/hooks/pre-commit", script)
	w.must(os.Chmod(w.Repo.Path(".git/hooks/pre-commit"), 0o755))
}

// follow runs the command that ends a message.
func (w world) follow(message string) {
	w.T.Helper()
	_, command, _ := strings.Cut(message, " with: ")
	sh := exec.Command("sh", "-ec", strings.SplitN(command, "\n", 2)[0])
	sh.Dir = w.Repo.Dir
	if out, err := sh.CombinedOutput(); err != nil || command == "" {
		w.T.Fatalf("following %q: %v\n%s", message, err, out)
	}
}

const (
	sharedHook = `"$(git rev-parse --git-path hooks)/pre-commit"`
	refusesBad = "#!/bin/sh\n! test -e bad\n"
)

func TestNothingLandsPastAHookThatAWorkerHasDamaged(t *testing.T) {
	for _, damage := range []string{"rm ", "chmod -x ", "echo true >"} {
		t.Run(damage, func(t *testing.T) {
			w := newWorld(t)
			w.setHook(refusesBad)
			w.finish("a", "touch bad; "+damage+sharedHook)
			w.follow(w.Expect(exitUsage, "land", "a").Stderr)
			w.contains(w.Expect(exitRejected, "land", "a").Stderr, "the pre-commit hook")
		})
	}
}

func TestAHookThatSetupPointsAtItsCheckoutIsPutBack(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", `setup = 'echo "$PWD/tool" >`+sharedHook+`; chmod +x tool'`, "tool", "true\n")
	w.setHook(refusesBad)
	w.finish("a", "touch a")
	w.Expect(exitOK, "land", "a")
	equal(w, "the hook", w.Repo.Read(".git/hooks/pre-commit"), refusesBad)
}

func TestNothingIsPushedAfterAWorkerChangesWhereOrHow(t *testing.T) {
	slow.Test(t)
	for _, change := range []string{
		"remote set-url origin ../other.git", "remote set-url --push origin host:other", "remote set-url --add origin host:other",
		"remote remove origin", "config url.host:.pushInsteadOf ../", "config http.sslVerify false",
		"config credential.helper store", "config core.fileMode false",
	} {
		t.Run(change, func(t *testing.T) {
			w := newWorld(t)
			w.Repo.Git("remote", "add", "origin", "../origin.git")
			settings := func() string {
				return strings.Join(slices.Sorted(strings.Lines(w.Repo.Git("config", "--local", "-l")+"\n")), "")
			}
			before := settings()
			w.finish("a", "touch a; git "+change)
			w.follow(w.Expect(exitUsage, "land", "a").Stderr)
			equal(w, "the config", settings(), before)
			w.finish("b", "touch b; git remote add second ../second.git")
			w.Expect(exitOK, "land", "a", "b")
		})
	}
}

func TestAPersonKeepsTheirOwnChangeToTheConfig(t *testing.T) {
	w := newWorld(t)
	w.finish("a", "touch a; git config user.email me@home.test")
	w.contains(w.Expect(exitOK, "doctor").Stdout, "user.email", "wavedeck trust")
	w.Run("run", "--land")
	w.contains(w.Expect(exitOK, "summary").Stdout, "wavedeck trust")
	for _, isAsked := range []bool{true, false} {
		code, shown := w.converse(map[string]string{"stay": "n"}, "land", "a")
		equal(w, "the exit code", code, exitUsage)
		equal(w, "whether it asks", strings.Contains(shown, "Was it you"), isAsked)
	}
	w.contains(w.Expect(exitPerson, "trust").Stderr, "me@home.test", "--yes")
	w.contains(w.Expect(exitOK, "trust", "--yes").Stdout, "kept", "me@home.test")
	w.Expect(exitOK, "land", "a")

	w.finish("b", "touch b; git config user.name Me")
	code, _ := w.converse(map[string]string{"stay": "y"}, "land", "b")
	equal(w, "the exit code", code, exitOK)
}

func TestTheUserHearsOnceOfAStashEntryThatAWorkerDropped(t *testing.T) {
	w := newWorld(t, "file", "base\n")
	w.Repo.Write("file", "my unfinished change\n")
	w.Repo.Git("stash", "-m", "precious")
	w.finish("a", "git stash clear; echo half >file; git stash -m half; touch a")
	landed := w.Expect(exitOK, "land", "a", "--prune")
	equal(w, "the warnings", strings.Count(landed.Stderr, "git stash store"), 1)
	w.contains(landed.Stdout, "its stash entry is moved")
	w.contains(w.Repo.Git("for-each-ref", "--format=%(subject)", "refs/wavedeck/pruned"), "half")
	equal(w, "the stash", w.Repo.Git("stash", "list"), "")
	equal(w, "whether doctor repeats it", strings.Contains(w.Run("doctor").Stdout, "precious"), false)
	w.follow(landed.Stderr)

	wait, open := w.latch("popped")
	begin, awaitBeginning := w.latch("began")
	w.plain("b", "touch b; "+begin+"; "+wait+"; "+done, "--check=true")
	awaitBeginning()
	w.Repo.Git("stash", "pop")
	open()
	w.ended("b")
	equal(w, "the user's file", w.Repo.Read("file"), "my unfinished change\n")
	equal(w, "whether land warns of a pop", strings.Contains(w.Expect(exitOK, "land", "b").Stderr, "stash"), false)
}

func TestApprovalSaysThatASettingTurnsHooksOff(t *testing.T) {
	w := newWorld(t)
	w.pull("hooks = false\n")
	_, shown := w.converse(map[string]string{"Approve": "y"}, "trust")
	w.contains(shown, "hooks = false (turns your git hooks off)", "loosen a guard")
}

func TestAGateDoesNotCallItsOwnVerdictKept(t *testing.T) {
	w := newWorld(t)
	w.finish("a", "touch a", "--check=false", "--attempts=2")
	equal(w, "whether it says kept", strings.Contains(w.Run("gate", "a", "--rework").Stdout, "is kept from"), false)
}
