package clitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// userEnv is the environment from before Main replaced the home folder. The go command needs it to find its caches.
var userEnv = os.Environ()

var buildingCommit sync.Mutex

// BuildCommit returns the path of wavedeck as it was at a commit of this repository. It builds each commit once.
// It skips the test if git does not have the commit, as in a shallow clone or a source archive.
func BuildCommit(t testing.TB, commit string) string {
	t.Helper()
	buildingCommit.Lock()
	defer buildingCommit.Unlock()
	source := filepath.Join(filepath.Dir(Bin), "commit-"+commit)
	binary := filepath.Join(source, "wavedeck")
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	if err := runAsUser(".", "git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		t.Skipf("this needs commit %s from git's history: %v", commit, err)
	}
	if err := os.MkdirAll(source, 0o700); err != nil {
		t.Fatal(err)
	}
	const extract = `cd "./$(git rev-parse --show-cdup)" && git archive "$1" | tar -x -C "$2"`
	if err := runAsUser(".", "sh", "-c", extract, "sh", commit, source); err != nil {
		t.Fatal(err)
	}
	// Go's cache cannot help with sources in a new folder, so compile them without optimising.
	err := runAsUser(source, "go", "build", "-buildvcs=false", "-gcflags=./...=-N -l -dwarf=false", "-ldflags=-s -w",
		"-o", binary, "./cmd/wavedeck")
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func runAsUser(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, userEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
