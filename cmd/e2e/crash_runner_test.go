package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// A crash is one operation that is killed after a durable step. The steps are those of the command, those of the hosts
// and checks that it starts or wakes, and the end of each git call of theirs.
type crash struct {
	onlyVerb  string // if set, only this verb's own steps count, and none of git's
	sample    []int  // the steps that are tried without the tag exhaustive
	sandboxed bool   // every worker has a sandbox

	prepare func(w world)
	act     func(w world) // runs the operation, which may be killed
	recover func(w world) // does what a user would do next, and checks the result
}

// gitShim makes the end of each git call that may change something a step, in the same log as crashpoint.Hit.
// It kills its parent only if that is still a process of this test: an orphan's $PPID is someone else's process.
const gitShim = `#!/bin/sh
%q "$@"; status=$?
parent_is_ours() {
	[ "$PPID" -gt 1 ] && grep -qzxF "WAVEDECK_CRASH=$WAVEDECK_CRASH" "/proc/$PPID/environ"
}
for word; do case $word in worktree|update-ref|branch|merge|commit-tree|reset|checkout|read-tree)
	if [ -e "$WAVEDECK_CRASH/at" ]; then
		echo "git: $word" >> "$WAVEDECK_CRASH/steps"
		if [ "$(grep -c '' "$WAVEDECK_CRASH/steps")" = "$(cat "$WAVEDECK_CRASH/at")" ] && parent_is_ours; then
			kill -KILL "$PPID"
		fi
	fi 2>/dev/null
	break
esac; done
exit $status
`

// test kills the operation after each of its steps in turn, or after those of the sample.
func (c crash) test(t *testing.T) {
	t.Parallel()
	for step, killed := 1, true; killed && !t.Failed(); step++ {
		if !exhaustive && step > slices.Max(c.sample) {
			return
		}
		if !exhaustive && !slices.Contains(c.sample, step) {
			continue
		}
		killed = false
		var isSkipped bool
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			defer func() { isSkipped = t.Skipped() }()
			killed = c.killAfter(t, step)
		})
		if isSkipped {
			t.Skip("its step was skipped, as for a missing program")
		}
		if !killed && step <= slices.Min(c.sample) && !t.Failed() {
			t.Errorf("the operation took fewer than %d steps, so the sample kills nothing", step)
		}
	}
}

// testWithSandboxToo runs the test once more with sandboxed workers, under the tag exhaustive.
func (c crash) testWithSandboxToo(t *testing.T) {
	t.Parallel()
	t.Run("unconfined", c.test)
	if c.sandboxed = true; exhaustive {
		needSandbox(t)
		t.Run("sandboxed", c.test)
	}
}

// killAfter runs the operation in a new world. It reports whether the operation got as far as that step.
func (c crash) killAfter(t *testing.T, step int) (killed bool) {
	w := world{clitest.New(t, "file", "old\n")}
	w.File("crash/steps", "")
	if c.onlyVerb == "" && runtime.GOOS == "linux" { // the shim needs /proc
		w.File("shim/git", fmt.Sprintf(gitShim, filepath.Join(filepath.Dir(clitest.Bin), "git")))
	}
	w = world{w.With(
		"WAVEDECK_CRASH="+filepath.Join(w.Tmp, "crash"),
		"WAVEDECK_CRASH_VERB="+c.onlyVerb,
		"PATH="+w.Tmp+"/shim:"+os.Getenv("PATH"),
	)}
	if c.sandboxed {
		w = w.withSandbox("required = true\nwrite = ['$T']")
	}
	c.prepare(w)
	at := w.File("crash/at", fmt.Sprint(step))
	c.act(w)
	w.must(os.Remove(at))

	steps := slices.Collect(strings.Lines(w.read("crash/steps")))
	killed = step <= len(steps)
	if killed {
		t.Log("killed after", strings.TrimSpace(steps[step-1]))
	} else {
		t.Logf("%d steps", len(steps))
	}
	w.accountedFor()
	c.recover(w)
	w.accountedFor()
	return killed
}

// accountedFor checks that each record opens, and that no branch or worktree is without its worker.
func (w world) accountedFor() {
	w.T.Helper()
	branches := w.Repo.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/wave")
	trees := w.Repo.Git("worktree", "list", "--porcelain")
	workers, err := w.Ledger().List()
	w.must(err)
	for _, k := range workers {
		w.must(k.LoadErr)
	}
	for branch := range strings.FieldsSeq(branches) {
		if !slices.ContainsFunc(workers, func(k *ledger.Worker) bool { return k.Branch == branch }) {
			w.T.Fatalf("no worker accounts for branch %s", branch)
		}
	}
	for line := range strings.Lines(trees) {
		tree, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree "+w.Ledger().TreesDir()+"/")
		if ok && !slices.ContainsFunc(workers, func(k *ledger.Worker) bool { return k.Name == tree }) {
			w.T.Fatalf("no worker accounts for worktree %s", tree)
		}
	}
}

// rests waits until a worker can do no more by itself.
func (w world) rests(name string) *ledger.Worker {
	w.T.Helper()
	return w.Until(name, "at rest", func(k *ledger.Worker) bool {
		isIdle := k.Live && k.Final() != nil && k.Launch.Activity == worker.Idle
		return !k.Checking && (isIdle || !k.Live)
	})
}

// times counts the messages to agent a that contain text.
func (w world) times(text string) int {
	if _, err := os.Stat(filepath.Join(w.Tmp, "a.log")); err != nil {
		return 0
	}
	return len(slices.DeleteFunc(w.logged("a", "message"), func(m string) bool { return !strings.Contains(m, text) }))
}
