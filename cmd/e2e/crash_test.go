package e2e_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestCrashInDispatch(t *testing.T) {
	args := func(w world) []string { return w.agentArgs("a", "RUN: "+done) }
	crash{
		sample:  []int{4, 12},
		prepare: func(world) {},
		act: func(w world) {
			w.Run(args(w)...)
			if w.Run("show", "a").Code == 0 {
				w.rests("a")
			}
		},
		recover: func(w world) {
			if w.Run("show", "a").Code != 0 {
				w.Expect(exitOK, args(w)...)
			}
			w.Expect(exitOK, "dispatch", "--ready")
			briefs := 1
			if k := w.rests("a"); k.Final() == nil && w.Run("resume", "a", "RUN: "+done).Code != 0 {
				// The agent may have been killed between taking the brief and saving it.
				briefs += w.times("the goal of a")
				saved := w.readAll(k.Path(), transcriptPath.MatchString)
				equal(w, "a conversation that is called lost has the brief", strings.Contains(fmt.Sprint(saved), "the goal of a"), false)
				w.Expect(exitOK, "resume", "a", "--fresh")
			}
			w.gate(exitOK, "released", "a")
			equal(w, "briefs", w.times("the goal of a"), briefs)
			equal(w, "the worktree", w.read(filepath.Join(w.Worker("a").Worktree(), "file")), "old\n")
		},
	}.testWithSandboxToo(t)
}

func TestCrashInReport(t *testing.T) {
	var code int
	crash{
		sample:  []int{1},
		prepare: func(w world) { w.plain("a", forever) },
		act:     func(w world) { code = w.As("a").Piping("findings").Run("report", "--status=done", "--file=-").Code },
		recover: func(w world) {
			k := w.Worker("a")
			equal(w, "malformed files", len(k.Malformed), 0)
			if code == 0 || k.Final() != nil {
				equal(w, "the report's file", w.read(w.gate(exitOK, "released").Report.File), "findings")
			}
		},
	}.test(t)
}

// messageCrash is a second message, by the given verb, to an agent that has reported.
func messageCrash(verb string, before func(w world, k *ledger.Worker)) crash {
	const text = "SAY: second message\nRUN: " + done + " --note new"
	return crash{
		sample: []int{5},
		prepare: func(w world) {
			w.agent("a", "RUN: echo findings | "+done+" --note old --file -")
			before(w, w.saved("a"))
		},
		act: func(w world) { w.File("code", strconv.Itoa(w.Run(verb, "a", text).Code)); w.rests("a") },
		recover: func(w world) {
			k := w.rests("a")
			if report := k.Final(); report != nil && report.Note == "old" && (w.read("code") == "0" || k.RoundNumber() > 1) {
				w.T.Fatal("the old report still counts")
			}
			switch {
			case k.RoundNumber() == 1: // the caller was not told that it had been sent
				w.Expect(exitOK, "resume", "a", text)
			case k.Delivery() == worker.Queued:
				w.Expect(exitOK, "resume", "a")
			case k.Final() == nil:
				w.Expect(exitOK, "resume", "a", "RUN: "+done+" --note new")
			}
			equal(w, "note", w.gate(exitOK, "released", "a").Report.Note, "new")
			if n := w.times("second message"); n > 1 || n == 0 && k.Delivery() != worker.Unconfirmed {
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

func TestCrashInSend(t *testing.T) { messageCrash("send", func(world, *ledger.Worker) {}).test(t) }

func TestCrashInResume(t *testing.T) {
	messageCrash("resume", func(w world, k *ledger.Worker) { w.kill(k.Launch.Agent.PID); w.ended("a") }).testWithSandboxToo(t)
}

func finished(w world) {
	w.plain("a", "echo new > file; echo new > added; "+done, "--check=grep new file")
	w.ended("a")
}

func TestCrashInVerify(t *testing.T) {
	crash{
		sample:  []int{5},
		prepare: finished,
		act:     func(w world) { w.Run("verify", "a"); w.rests("a") },
		recover: func(w world) {
			equal(w, "state", w.JSON(exitOK, "verify", "a").Worker.State, "verified")
			status := w.Repo.Git("-C", w.Worker("a").Worktree(), "status", "--porcelain")
			equal(w, "the worker's status", status, "M file\n?? added")
			equal(w, "worktrees", strings.Count(w.Repo.Git("worktree", "list"), "\n")+1, 2)
		},
	}.testWithSandboxToo(t)
}

func TestCrashInLand(t *testing.T) {
	crash{
		sample:  []int{4, 7},
		prepare: func(w world) { finished(w); w.Expect(exitOK, "verify", "a") },
		act:     func(w world) { w.Run("land", "a"); w.rests("a") },
		recover: func(w world) {
			base := func() string {
				commits, status := w.Repo.Git("rev-list", "--count", "main"), w.Repo.Git("status", "--porcelain")
				return fmt.Sprintf("%s|%s|%v|%s", commits, w.Repo.Read("file"), w.Repo.Has("added"), status)
			}
			if now := base(); now != "1|old\n|false|" && now != "2|new\n|true|" {
				w.T.Fatalf("the base moved in part: %q", now)
			}
			equal(w, "state", states(w.JSON(exitOK, "land", "a").Workers), "a:landed")
			equal(w, "the base", base(), "2|new\n|true|")
		},
	}.test(t)
}

func TestCrashInPrune(t *testing.T) {
	crash{
		sample:  []int{4},
		prepare: finished,
		act:     func(w world) { w.Run("prune", "a", "--discard", "--apply") },
		recover: func(w world) {
			if !w.Worker("a").Pruned() {
				w.Expect(exitOK, "prune", "a", "--discard", "--apply")
			}
			w.Expect(exitOK, "prune", "--apply")
			equal(w, "branches", w.Repo.Git("branch", "--list", "wave/*"), "")
			equal(w, "worktrees", strings.Count(w.Repo.Git("worktree", "list"), "\n")+1, 1)
			w.Repo.Git("gc", "--prune=now", "--quiet")
			w.contains(w.Repo.Git("log", "--glob=refs/wavedeck", "--patch"), "+++ b/added")
			w.plain("a", done)
		},
	}.testWithSandboxToo(t)
}

// Only run itself is killed here. The tests above kill the processes that it starts.
func TestCrashInRun(t *testing.T) {
	var args []string
	crash{
		onlyVerb: "run",
		sample:   []int{17},
		prepare: func(w world) {
			w.brief("a", "review: true\ncheck: true", "echo $WAVEDECK_WORKER >> $T/runs\n"+reviewed)
			args = []string{"run", w.brief("b", "after: a\nkind: ops", "echo b >> $T/runs; "+done), "--land"}
		},
		act: func(w world) { w.Run(args...) },
		recover: func(w world) {
			equal(w, "wave", states(w.JSON(exitOK, args...).Workers), "a:landed a-review:accepted b:landed")
			equal(w, "runs", strings.Join(strings.Fields(w.read("runs")), " "), "a a-review a a-review b")
			equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), "2")
		},
	}.test(t)
}

var transcriptPath = regexp.MustCompile(`/workers/([^/]+)/.*scripted-[^/]*\.jsonl$`)
