package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// installHooks gives the repository a formatter, a rule for messages and a scanner of pushes. Each first runs guard.
func (w world) installHooks(guard string) {
	for name, script := range map[string]string{
		"pre-commit": `for f in $(git diff --cached --name-only); do tr a-z A-Z <$f >$f.new; mv $f.new $f; git add $f; done`,
		"commit-msg": `grep -q '^feat: ' "$1" && echo 'Change-Id: I1' >>"$1"`,
		"pre-push":   `while read -r _ commit _; do git grep -q TOKEN $commit && echo a token && exit 1; done; exit 0`,
	} {
		w.Repo.Write(".git/hooks/"+name, "#!/bin/sh\n"+guard+" || exit 127\n"+script+"\n")
		w.must(os.Chmod(w.Repo.Path(".git/hooks/"+name), 0o755))
	}
}

// pushPastHooks has a worker sent back by commit-msg and then by pre-push, before its formatted work is pushed.
func (w world) pushPastHooks(guard string, flags ...string) {
	origin := w.Tmp + "/origin.git"
	w.Repo.Git("clone", "-q", "--bare", ".", origin)
	w.Repo.Git("remote", "add", "origin", origin)
	w.installHooks(guard)
	const script = `if [ ! -e new ]; then echo token >new; elif [ ! -e second ]; then touch second; else echo clean >new; fi; ` +
		done + ` --note 'feat: add a file'`
	w.Expect(exitOK, append(append([]string{"dispatch", "--name=a", "--attempts=3", "--check=! grep '[a-z]' new"}, flags...),
		"--", "sh", "-c", script)...)
	w.Expect(exitOK, "gate", "a", "--rework", "--timeout=2m")
	w.contains(w.Expect(exitRejected, "land", "a", "--push").Stderr, "pre-push", "a token")
	w.Expect(exitOK, "gate", "a", "--rework", "--timeout=2m")
	w.Expect(exitOK, "land", "a", "--push")
	pushed := w.Repo.Git("-C", origin, "show", "--format=%B", "wave/a")
	w.contains(pushed, "+CLEAN", "Change-Id: I1")
	equal(w, "the title", strings.HasPrefix(pushed, "feat: add a file\n"), true)
}

func TestHooksSendWorkBack(t *testing.T) { newWorld(t).pushPastHooks("true") }

func TestHooksRunInTheSandbox(t *testing.T) {
	newWorld(t).withSandbox("").pushPastHooks(`test -n "$WAVEDECK_SANDBOX" -a ! -w /`, "--sandbox")
}

func TestHooksRunOnTheWorkersMachine(t *testing.T) {
	withStandIns(t, "", func(f fleet) { f.pushPastHooks(`echo "$HOME" | grep -q alpha`, "--machine=alpha") })
}

func TestARunSpendsNoAttemptOnABrokenHook(t *testing.T) {
	w := newWorld(t)
	w.Repo.Write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
	w.must(os.Chmod(w.Repo.Path(".git/hooks/pre-commit"), 0o755))
	w.File("wave/a.md", "---\ncommand: [sh, -c, \"touch a; "+done+"\"]\ncheck: test -f a\nattempts: 3\n---\nDo a")
	result := w.Run("run", w.Tmp+"/wave", "--land", "--unattended", "--timeout=1m")
	w.contains(result.Stdout+result.Stderr, "fails on the base too")
	equal(w, "rounds", len(w.ended("a").Rounds), 1)
	w.Expect(exitOK, "land", "a", "--no-hooks")
}

func TestAnMCPClientCannotSkipHooks(t *testing.T) {
	w := newWorld(t)
	w.plain("a", "touch a; "+done, "--check=true")
	w.ended("a")
	w.contains(fmt.Sprintf("%+v", w.mcp().call("land", `{"names": ["a"], "no_hooks": true}`)), `does not take "no-hooks"`)
	equal(w, "the landed files", w.Repo.Git("ls-files", "a"), "")
}
