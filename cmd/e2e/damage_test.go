package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/slow"
)

func TestAnyDamagedFileGivesATrueStateOrAClearError(t *testing.T) {
	slow.Test(t)
	w := newWorld(t)
	w.plain("a", "touch f; echo text | "+done+" --file -", "--check=true")
	w.plain("whole", blocked)
	w.gate(exitOK, "released", "a", "--verify")
	w.ended("a")
	w.ended("whole")
	w.Expect(exitOK, "inbox")
	w.must(filepath.WalkDir(w.Ledger().Dir(), func(path string, entry fs.DirEntry, err error) error {
		w.must(err)
		if entry.Name() == "trees" || entry.Name() == "2-whole" {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || w.read(path) == "" {
			return nil
		}
		whole := []byte(w.read(path))
		w.lookWithDamage(path, whole[:len(whole)/2])
		if exhaustive {
			w.lookWithDamage(path, make([]byte, len(whole)))
		}
		return os.WriteFile(path, whole, 0o600)
	}))
}

// lookWithDamage overwrites a file. Each command that only looks must then succeed, or name that file.
func (w world) lookWithDamage(path string, damaged []byte) {
	w.must(os.WriteFile(path, damaged, 0o600))
	for _, args := range [][]string{{"ls"}, {"show", "a"}, {"read", "a"}, {"inbox", "--peek"}} {
		result := w.Run(args...)
		isUnexplained := result.Code != exitOK && !strings.Contains(result.Stderr, filepath.Base(path))
		if isUnexplained || strings.Contains(result.Stderr, "goroutine") {
			w.T.Fatalf("with %s damaged, %q: exit %d: %s", path, args, result.Code, result.Stderr)
		}
		if args[0] == "ls" && result.Code == exitOK {
			w.contains(result.Stdout, " a ", "blocked")
		}
	}
	equal(w, "the damaged file is kept", w.read(path), string(damaged))
}

func TestAWorkerWithADamagedRecordCanBeStoppedAndKeepsItsWork(t *testing.T) {
	w := newWorld(t)
	a := w.plain("a", forever)
	w.must(os.WriteFile(w.Worker("a").Path("worker.json"), nil, 0o600))
	equal(w, "state", w.JSON(exitOK, "show", "a").Worker.State, "unknown")
	w.contains(w.JSON(exitUsage, "gate", "a").Error, "damaged")
	w.contains(w.Expect(exitOK, "doctor").Stdout, "damaged")
	w.Expect(exitUsage, "dispatch", "--name=a", "--", "true")

	w.Expect(exitOK, "stop", "a", "--force")
	w.Expect(exitOK, "prune", "--apply")
	equal(w, "processes", len(w.processes()), 0)
	equal(w, "its work", w.read(filepath.Join(a.Worktree, "README.md")), w.Repo.Read("README.md"))
}

func TestStateOfANewerFormatIsRefused(t *testing.T) {
	w := newWorld(t)
	w.plain("a", done, "--hold")
	w.must(os.WriteFile(filepath.Join(w.Ledger().Dir(), "format"), []byte("99\n"), 0o600))
	for _, args := range [][]string{{"ls"}, {"dispatch", "--", "true"}, {"doctor"}} {
		result := w.Expect(exitMachine, args...)
		w.contains(result.Stdout+result.Stderr, "upgrade wavedeck")
	}
}

func TestADamagedMessageIsNamedAndTheNextOneIsTyped(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(path string) error{
		"missing": os.Remove,
		"empty":   func(path string) error { return os.Truncate(path, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.agent("a", "RUN: "+blocked, "--hold")
			w.must(damage(w.Worker("a").Path("message-1.md")))
			w.contains(w.JSON(exitUsage, "dispatch", "--ready").Error, "message-1.md")
			w.gate(exitRetry, "silent", "a")
			w.Expect(exitOK, "send", "a", "RUN: "+done)
			w.gate(exitOK, "released", "a")
		})
	}
}
