package clitest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Patience bounds every wait, so that a fault fails a test and does not hang it.
const Patience = 90 * time.Second

// A World is a repository and a state folder. Tests with their own may run in parallel.
type World struct {
	T     testing.TB
	Repo  *gittest.Repo
	Bin   string   // the wavedeck that commands run; at first the one under test
	Dir   string   // where commands run; at first the repository
	Home  string   // the state folder
	Tmp   string   // for the test's own files; $T in the environment
	Env   []string // of every command; later entries win
	Stdin string   // of every command
}

// New makes a world whose repository has the given files, as path, content, path, content...
func New(t testing.TB, files ...string) *World {
	t.Helper()
	w := &World{T: t, Bin: Bin, Repo: gittest.New(t, files...), Tmp: gittest.TempDir(t)}
	w.Dir, w.Home = w.Repo.Dir, filepath.Join(gittest.TempDir(t), "state")
	w.Env = append(os.Environ(), "WAVEDECK_HOME="+w.Home, "TERM=xterm-256color", "T="+w.Tmp)
	w.Env = append(w.Env, Sweep(t)...)
	return w
}

// Sweep returns environment entries. When the test ends, it ends every process that has inherited them, and fails
// the test if the race detector found a race in any of them.
func Sweep(t testing.TB) []string {
	races := filepath.Join(t.TempDir(), "race")
	token := "CLITEST_WORLD=" + races
	t.Cleanup(func() {
		if err := (proc.Tree{Token: token}).End(0); err != nil {
			t.Error(err)
		}
		logs, _ := filepath.Glob(races + ".*")
		for _, log := range logs {
			report, _ := os.ReadFile(log)
			t.Errorf("%s", report)
		}
	})
	return []string{token, `GORACE=atexit_sleep_ms=0 log_path="` + races + `"`}
}

// With returns a copy of the world with more in its environment.
func (w *World) With(env ...string) *World {
	c := *w
	c.Env = append(append([]string{}, w.Env...), env...)
	return &c
}

// In returns a copy of the world whose commands run in dir.
func (w *World) In(dir string) *World {
	c := *w
	c.Dir = dir
	return &c
}

// Using returns a copy of the world whose commands run another build of wavedeck.
func (w *World) Using(binary string) *World {
	c := *w
	c.Bin = binary
	return &c
}

// Piping returns a copy of the world whose commands read stdin.
func (w *World) Piping(stdin string) *World {
	c := *w
	c.Stdin = stdin
	return &c
}

// As returns a copy of the world whose commands seem to come from inside a worker.
func (w *World) As(name string) *World {
	worker := w.Worker(name)
	return w.In(worker.Worktree()).With("WAVEDECK_WORKER="+worker.Name, "WAVEDECK_REPORTS="+worker.ReportsDir())
}

// File writes a file outside the repository and returns its path.
func (w *World) File(name, content string) string {
	w.T.Helper()
	path := filepath.Join(w.Tmp, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.T.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		w.T.Fatal(err)
	}
	return path
}

// Ledger opens the repository's ledger.
func (w *World) Ledger() *ledger.Ledger {
	w.T.Helper()
	l, err := ledger.Open(w.Home, w.Repo.Path(".git"), w.Repo.Dir)
	if err != nil && !errors.Is(err, ledger.ErrOldFormat) {
		w.T.Fatal(err)
	}
	return l
}

// Worker reads a worker as it is now.
func (w *World) Worker(name string) *ledger.Worker {
	w.T.Helper()
	worker, err := w.Ledger().Find(name)
	if err != nil {
		w.T.Fatal(err)
	}
	return worker
}

// Await waits for a worker, which need not exist yet, to be in a state.
func (w *World) Await(name string, state worker.State) *ledger.Worker {
	w.T.Helper()
	return w.Until(name, string(state), func(worker *ledger.Worker) bool { return worker.State() == state })
}

// Until waits for something to be true of a worker, which need not exist yet.
func (w *World) Until(name, what string, ok func(*ledger.Worker) bool) *ledger.Worker {
	w.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	watch, l := ledger.NewWatch(), w.Ledger()
	defer watch.Close()
	for {
		workers, err := watch.List(l)
		for _, worker := range workers {
			if worker.Name == name && ok(worker) {
				return worker
			}
		}
		if err != nil || watch.Wait(ctx) != nil {
			details, screen := w.Run("show", name).Stdout, w.Run("read", name).Stdout
			w.T.Fatalf("%s never became %s (%v)\n%s\n%s", name, what, err, details, screen)
		}
	}
}
