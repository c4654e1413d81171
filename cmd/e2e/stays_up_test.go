package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestAWatchingRunOutlastsItsForgeAndPrunesWhatIsMergedOrClosed(t *testing.T) {
	f := newForge(t)
	until := func(what string, ok func() bool) {
		t.Helper()
		for end := time.Now().Add(clitest.Patience); !ok(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatal("gave up waiting for " + what)
			}
		}
	}
	failFor := func(status, calls int) {
		f.hub.FailAll(status)
		calls += f.hub.Requests("")
		until("calls that fail", func() bool { return f.hub.Requests("") >= calls })
	}
	for range 2 {
		f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	}
	wait, goOn := f.latch("go")
	f.hub.FailAll(http.StatusServiceUnavailable)
	script := "touch $WAVEDECK_WORKER; test $WAVEDECK_WORKER = issue-1 || " + wait + "; " + done
	running := f.Start(runIssues(script, "--pr", "--watch", "--unattended", "--attempts=1")...)
	defer func() {
		_ = running.Cmd.Process.Kill() // it has ended, unless the test has failed
		t.Log(running.Wait().Stderr)
	}()
	failFor(http.StatusServiceUnavailable, 3)
	f.hub.FailAll(0)
	until("the first pull request", func() bool { return len(f.hub.Pulls()) == 1 })
	f.Until("issue-1", "is proposed", (*ledger.Worker).IsProposed)
	f.Await("issue-2", worker.Working)

	failFor(http.StatusUnauthorized, 2)
	goOn()
	until("a landing that fails", func() bool { return f.Worker("issue-2").LastFailure != nil })
	f.hub.FailAll(0)
	f.Until("issue-2", "is proposed", (*ledger.Worker).IsProposed)

	f.hub.Merge(f.Worker("issue-1").PullRequest().Number, "squash")
	f.hub.Close(1)
	f.hub.Close(f.Worker("issue-2").PullRequest().Number)
	for _, name := range []string{"issue-1", "issue-2"} {
		equal(f.world, "attempts", f.Until(name, "is pruned", (*ledger.Worker).Pruned).AttemptsSpent(), 1)
	}
	failFor(0, 4)
	f.must(running.Cmd.Process.Signal(os.Interrupt))
	result := running.Expect(exitOK)
	f.contains(result.Stdout, "2 workers: 1 landed")
	f.contains(f.hub.Conversation(1)[0], "The work is merged.")
	times := func(words string) int { return strings.Count(result.Stderr, words) }
	equal(f.world, "pull requests, and what it said in\n"+result.Stderr,
		fmt.Sprint(len(f.hub.Pulls()), times("answered 503"), times("answered 401"), times("the login works again")), "2 1 1 1")
	refs := f.Repo.Git("for-each-ref", "--format=%(refname)", "refs/heads/wave", "refs/remotes/origin/wave/issue-1", "refs/wavedeck/pruned")
	equal(f.world, "the work that was given up", f.Repo.Git("ls-tree", "--name-only", refs, "issue-2"), "issue-2")
}

func TestAWatchingRunOutlastsAFullDisk(t *testing.T) {
	w := newWorld(t)
	onlyExhaustive(t)
	out := w.confined(`
mkdir "$WAVEDECK_HOME" "$T/wave"; mount -t tmpfs -o size=160m,mode=700 none "$WAVEDECK_HOME"
mkfifo "$T/began" "$T/go"
said() { n=0; until grep -qs "$1" "$T/said"; do test $((n += 1)) -lt 1200; sleep 0.05; done; }
echo First. > "$T/wave/a.md"
wavedeck run "$T/wave" --watch --land --unattended --attempts 1 --check true -- sh -c '
	if mkdir "$T/once"; then echo > "$T/began"; read -r _ < "$T/go"; fi
	echo work > $WAVEDECK_WORKER; ` + done + `; touch "$T/tried"' 2> "$T/said" & run=$!
trap 'cat "$T/said"; kill $run || true' EXIT
read -r _ < "$T/began"
expect 1 sh -c 'cat /dev/zero > "$WAVEDECK_HOME/filler"'
echo Second. > "$T/wave/b.md"
echo > "$T/go"
said 'is full'
said '(gone)'
rm "$WAVEDECK_HOME/filler"
said 'a: pruned'
said 'b: pruned'
kill $run; wait $run`)
	w.contains(out, "2 landed")
	equal(w, "what it said in\n"+out, fmt.Sprint(strings.Count(out, "warning:"), strings.Count(out, "the disk has room again")), "1 1")
	equal(w, "the work", w.Repo.Git("show", "main:a", "main:b"), "work\nwork")
}
