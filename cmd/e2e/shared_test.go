package e2e_test

import (
	"path/filepath"
	"testing"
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
