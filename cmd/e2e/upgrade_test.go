package e2e_test

// Hosts outlive an upgrade. These tests start workers with the released commit, and finish them with this build.

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

const releasedCommit = "790fdf31f345fae9354222c803c0a40dfdb29a23"

func TestUpgrade(t *testing.T) {
	t.Parallel()
	released := clitest.BuildCommit(t, releasedCommit)
	for name, test := range map[string]func(old, w world){
		"an old host delivers messages":           upgradeThenAnswerAndLand,
		"an old host delivers a rework":           upgradeThenRework,
		"an old host can be stopped and replaced": upgradeThenRestart,
		"run finishes an old wave":                upgradeThenRun,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			path := filepath.Dir(released) + string(os.PathListSeparator) + os.Getenv("PATH")
			test(world{w.Using(released).With("PATH=" + path)}, w)
		})
	}
}

func upgradeThenAnswerAndLand(old, w world) {
	before := old.agent("a", "RUN: "+blocked, "--check=test -e answer", "--owns=answer")
	equal(w, "note", w.gate(exitPerson, "blocked", "a").Report.Note, "which one?")
	w.contains(w.JSON(exitOK, "read", "a").Text, "scripted")
	equal(w, "events", len(w.JSON(exitOK, "inbox").Messages), 1)

	w.Expect(exitOK, "resume", "a", "RUN: touch answer; "+done)
	equal(w, "host", w.gate(exitOK, "released", "a", "--verify").Target.HostPID, before.HostPID)
	w.Expect(exitOK, "land", "a")
	equal(w, "landed", w.Repo.Has("answer"), true)

	// The old host rewrites the record as it ends, and that must not lose the landing.
	equal(w, "pruned", strings.Join(w.JSON(exitOK, "prune", "--apply").Removed, " "), "a")
	equal(w, "processes", len(w.processes()), 0)
}

func upgradeThenRework(old, w world) {
	script := "RUN: echo wrong > file; " + done + "\nNEXT: RUN: echo right > file; " + done
	before := old.agent("a", script, "--check=grep right file")
	after := w.gate(exitOK, "released", "a", "--rework").Target
	equal(w, "host", after.HostPID, before.HostPID)
	equal(w, "messages", len(w.logged("a", "message")), 2)
	w.Expect(exitOK, "land", "a")
	equal(w, "what landed", w.Repo.Read("file"), "right\n")
}

func upgradeThenRestart(old, w world) {
	before := old.agent("a", "RUN: "+blocked)
	w.saved("a")
	equal(w, "after stop", states(w.JSON(exitOK, "stop", "a").Workers), "a:stopped")
	equal(w, "processes", len(w.processes()), 0)

	w.Expect(exitOK, "resume", "a", "RUN: "+done)
	after := w.gate(exitOK, "released", "a").Target
	equal(w, "the host is new", after.HostPID != before.HostPID, true)
	equal(w, "resumed conversations", len(w.logged("a", "resume")), 1)
	equal(w, "briefs", w.times("the goal of a"), 1)
}

func upgradeThenRun(old, w world) {
	wait, open := w.latch("go")
	w.brief("first", "check: test -e one", wait+"; touch one; "+done)
	dir := w.brief("second", "after: first\ncheck: test -e one -a -e two", "touch two; "+done)
	old.Expect(exitOK, "dispatch", dir)
	equal(w, "the first worker", w.Worker("first").State(), worker.Working)

	run := w.Start("run", dir, "--land", "--json")
	open()
	equal(w, "wave", states(run.Doc(exitOK).Workers), "first:landed second:landed")
	equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), "3")
}
