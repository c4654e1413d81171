package e2e_test

import (
	"os"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
)

// However a hand-back is cut short, the next run lands both sides and undoes nothing of the base.
func TestCrashInHandingBackAConflict(t *testing.T) {
	// The agent dies with its host. It writes by a rename, or it could leave the file empty and later take that for resolved.
	const script = `if grep -q "<<<<<<<" file; then echo both > "$T/both" && mv "$T/both" file; elif ! test -e added; then echo mine > file; fi; touch added; `
	run := []string{"run", "--unattended", "--land", "--backoff=10ms"}
	crash{
		sample: []int{2},
		prepare: func(w world) {
			w.plain("a", script+done, "--check=true", "--attempts=5")
			w.ended("a")
			w.Repo.Commit("Theirs", "file", "theirs\n", "other", "theirs\n")
			w.Expect(exitRejected, "verify", "a")
		},
		act: func(w world) { w.Run("resume", "a", "--merge"); w.rests("a") },
		recover: func(w world) {
			w.Expect(exitOK, run...)
			equal(w, "the files", w.Repo.Read("file")+w.Repo.Read("other"), "both\ntheirs\n")
			equal(w, "the worker's new file", w.Repo.Has("added"), true)
		},
	}.test(t)
}

// However a run is cut short, the next lands one worker of a group and stops the other.
func TestCrashInARunOfRivals(t *testing.T) {
	var run []string
	crash{
		onlyVerb: "run",
		sample:   []int{8},
		prepare: func(w world) {
			dir := w.brief("job", "best-of: 2\ncheck: test -s f", "echo $WAVEDECK_WORKER > f; "+done)
			run = []string{"run", dir, "--unattended", "--land", "--backoff=10ms"}
		},
		act: func(w world) { w.Run(run...) },
		recover: func(w world) {
			w.Expect(exitOK, run...)
			equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), "2")
			equal(w, "both are closed", w.Worker("job-1").Closed() && w.Worker("job-2").Closed(), true)
		},
	}.test(t)
}

// However a run is cut short, the next one prunes the worker of an issue that was closed in between.
func TestCrashInTakingUpAnIssue(t *testing.T) {
	onlyExhaustive(t)
	var f forge
	crash{
		onlyVerb: "run", sample: []int{1},
		prepare: func(w world) {
			f = w.onGitHub()
			f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
		},
		act: func(world) { f.Run(runIssues(asksUntilAnswered)...) },
		recover: func(world) {
			f.hub.Close(1)
			running := f.Start(runIssues(asksUntilAnswered, "--watch", "--land")...)
			defer running.Wait()
			defer func() { f.must(running.Cmd.Process.Signal(os.Interrupt)) }()
			f.eventually("the prune", func() bool { return len(f.JSON(exitOK, "ls").Workers) == 0 })
		},
	}.test(t)
}
