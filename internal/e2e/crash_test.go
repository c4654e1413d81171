package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/clitest"
)

// A crash is one operation, to be killed at each of its durable steps in turn. A step is any that the command takes,
// or the hosts and checks that it starts or wakes, and the end of each of their git calls.
type crash struct {
	only    string // if set, only this verb's own steps count, and none of git's
	skip    int    // steps passed over after each that is tried
	prepare func(w world)
	act     func(w world) // must cope with being killed
	recover func(w world) // does what a user would, and checks the end
}

// gitShim counts the end of each git call that may change something as a step, in the same log as ledger.Step.
const gitShim = `#!/bin/sh
%q "$@"; status=$?
for word; do case $word in worktree|update-ref|branch|merge|commit-tree|reset|checkout|read-tree)
	if [ -e "$WAVEDECK_CRASH/at" ]; then
		echo "git: $word" >> "$WAVEDECK_CRASH/steps"
		[ "$(grep -c '' "$WAVEDECK_CRASH/steps")" != "$(cat "$WAVEDECK_CRASH/at")" ] || kill -KILL $PPID
	fi 2>/dev/null
	break
esac; done
exit $status
`

func (c crash) everyStep(t *testing.T) {
	t.Parallel()
	for step, last := 1, false; !last; step += 1 + c.skip {
		ok := t.Run(fmt.Sprint(step), func(t *testing.T) {
			w := world{clitest.New(t, "file", "old\n")}
			w.File("crash/steps", "")
			if c.only == "" {
				w.File("shim/git", fmt.Sprintf(gitShim, filepath.Join(filepath.Dir(clitest.Bin), "git")))
			}
			w = world{w.With("WAVEDECK_CRASH="+filepath.Join(w.Tmp, "crash"), "WAVEDECK_CRASH_VERB="+c.only, "PATH="+w.Tmp+"/shim:"+os.Getenv("PATH"))}
			c.prepare(w)
			at := w.File("crash/at", fmt.Sprint(step))
			c.act(w)
			w.must(os.Remove(at))
			steps := strings.Split(w.read("crash/steps"), "\n")
			if last = len(steps)-1 < step; last {
				t.Logf("%d steps", len(steps)-1)
			} else {
				t.Log("killed at", steps[step-1])
			}
			w.accountedFor()
			c.recover(w)
			w.accountedFor()
			if last && step == 1 {
				t.Fatal("no step was taken")
			}
		})
		if !ok {
			return
		}
	}
}

// accountedFor checks that each record opens, and that no branch or worktree is without its worker.
func (w world) accountedFor() {
	w.T.Helper()
	branches, trees := w.Repo.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/wave"), w.Repo.Git("worktree", "list", "--porcelain")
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
		return !k.Checking && (!k.Live || k.Final() != nil && k.Launch.Activity == ledger.Idle)
	})
}

// times counts the messages to agent a that hold text.
func (w world) times(text string) int {
	if _, err := os.Stat(filepath.Join(w.Tmp, "a.log")); err != nil {
		return 0
	}
	return len(slices.DeleteFunc(w.logged("a", "message"), func(m string) bool { return !strings.Contains(m, text) }))
}

func TestCrashInDispatch(t *testing.T) {
	args := func(w world) []string { return w.agentArgs("a", "RUN: "+done) }
	crash{
		prepare: func(world) {},
		act: func(w world) {
			if w.Run(args(w)...); w.Run("show", "a").Code == 0 {
				w.rests("a")
			}
		},
		recover: func(w world) {
			if w.Run("show", "a").Code != 0 {
				w.Expect(0, args(w)...)
			}
			w.Expect(0, "dispatch", "--ready")
			typed := w.times("the goal of a")
			if k := w.rests("a"); k.Final() == nil && w.Run("resume", "a", "RUN: "+done).Code != 0 {
				equal(w, "briefs in a conversation that is called lost", typed, 0)
				w.Expect(0, "resume", "a", "--fresh")
			}
			w.gate(0, "released", "a")
			equal(w, "briefs", w.times("the goal of a"), 1)
			equal(w, "the worktree", w.read(filepath.Join(w.Worker("a").Worktree(), "file")), "old\n")
		},
	}.everyStep(t)
}

func TestCrashInReport(t *testing.T) {
	var code int
	crash{
		prepare: func(w world) { w.plain("a", forever) },
		act:     func(w world) { code = w.As("a").Piping("findings").Run("report", "--status=done", "--file=-").Code },
		recover: func(w world) {
			k := w.Worker("a")
			equal(w, "malformed files", len(k.Malformed), 0)
			if code == 0 || k.Final() != nil {
				equal(w, "the report's file", w.read(w.gate(0, "released").Report.File), "findings")
			}
		},
	}.everyStep(t)
}

// messageCrash is a second message, by the given verb, to an agent that has reported.
func messageCrash(verb string, before func(w world, k *ledger.Worker)) crash {
	const text = "SAY: second message\nRUN: " + done + " --note new"
	var code int
	return crash{
		prepare: func(w world) {
			w.agent("a", "RUN: echo findings | "+done+" --note old --file -")
			before(w, w.Until("a", "saved", func(k *ledger.Worker) bool {
				return k.Conversation.Transcript != "" && k.Launch.Activity == ledger.Idle
			}))
		},
		act: func(w world) { code = w.Run(verb, "a", text).Code; w.rests("a") },
		recover: func(w world) {
			k := w.rests("a")
			if report := k.Final(); report != nil && report.Note == "old" && (code == 0 || k.RoundNumber() > 1) {
				w.T.Fatal("a stale report stands")
			}
			switch {
			case k.RoundNumber() == 1: // the caller was not told that it had been sent
				w.Expect(0, "resume", "a", text)
			case k.Delivery() == ledger.Queued:
				w.Expect(0, "resume", "a")
			case k.Final() == nil:
				w.Expect(0, "resume", "a", "RUN: "+done+" --note new")
			}
			equal(w, "note", w.gate(0, "released", "a").Report.Note, "new")
			if n := w.times("second message"); n > 1 || n == 0 && k.Delivery() != ledger.Unconfirmed {
				w.T.Fatalf("a message that was %s arrived %d times", k.Delivery(), n)
			}
			equal(w, "briefs", w.times("the goal of a"), 1)
			first := w.Worker("a").FinalsOf(1)
			if len(first) != 1 || w.read(first[0].Path) != "findings\n" {
				w.T.Fatalf("the first round's reports: %v", first)
			}
		},
	}
}

func TestCrashInSend(t *testing.T) { messageCrash("send", func(world, *ledger.Worker) {}).everyStep(t) }

func TestCrashInResume(t *testing.T) {
	messageCrash("resume", func(w world, k *ledger.Worker) { w.kill(k.Launch.Agent.PID); w.ended("a") }).everyStep(t)
}

func finished(w world) {
	w.plain("a", "echo new > file; echo new > added; "+done, "--check=grep new file")
	w.ended("a")
}

func TestCrashInVerify(t *testing.T) {
	crash{
		prepare: finished,
		act:     func(w world) { w.Run("verify", "a"); w.rests("a") },
		recover: func(w world) {
			equal(w, "state", w.JSON(0, "verify", "a").Worker.State, "verified")
			equal(w, "the worker's status", w.Repo.Git("-C", w.Worker("a").Worktree(), "status", "--porcelain"), "M file\n?? added")
			equal(w, "worktrees", strings.Count(w.Repo.Git("worktree", "list"), "\n")+1, 2)
		},
	}.everyStep(t)
}

func TestCrashInLand(t *testing.T) {
	crash{
		prepare: func(w world) { finished(w); w.Expect(0, "verify", "a") },
		act:     func(w world) { w.Run("land", "a"); w.rests("a") },
		recover: func(w world) {
			base := func() string {
				return strings.Join([]string{w.Repo.Git("rev-list", "--count", "main"), w.Repo.Read("file"), fmt.Sprint(w.Repo.Has("added")), w.Repo.Git("status", "--porcelain")}, "|")
			}
			if now := base(); now != "1|old\n|false|" && now != "2|new\n|true|" {
				w.T.Fatalf("the base moved in part: %q", now)
			}
			equal(w, "state", states(w.JSON(0, "land", "a").Workers), "a:landed")
			equal(w, "the base", base(), "2|new\n|true|")
		},
	}.everyStep(t)
}

func TestCrashInPrune(t *testing.T) {
	crash{
		prepare: finished,
		act:     func(w world) { w.Run("prune", "a", "--discard", "--apply") },
		recover: func(w world) {
			if !w.Worker("a").Pruned() {
				w.Expect(0, "prune", "a", "--discard", "--apply")
			}
			w.Expect(0, "prune", "--apply")
			equal(w, "branches", w.Repo.Git("branch", "--list", "wave/*"), "")
			equal(w, "worktrees", strings.Count(w.Repo.Git("worktree", "list"), "\n")+1, 1)
			w.Repo.Git("gc", "--prune=now", "--quiet")
			w.contains(w.Repo.Git("log", "--glob=refs/wavedeck", "--patch"), "+++ b/added")
			w.plain("a", done)
		},
	}.everyStep(t)
}

// Only run itself is killed here: the others' deaths are the tests above.
func TestCrashInRun(t *testing.T) {
	var args []string
	crash{
		only: "run", skip: runStepsSkipped,
		prepare: func(w world) {
			w.brief("a", "review: true\ncheck: true", "echo $WAVEDECK_WORKER >> $T/runs\n"+reviewed)
			args = []string{"run", w.brief("b", "after: a\nkind: ops", "echo b >> $T/runs; "+done), "--land"}
		},
		act: func(w world) { w.Run(args...) },
		recover: func(w world) {
			equal(w, "wave", states(w.JSON(0, args...).Workers), "a:landed a-review:accepted b:landed")
			equal(w, "runs", strings.Join(strings.Fields(w.read("runs")), " "), "a a-review a a-review b")
			equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), "2")
		},
	}.everyStep(t)
}
