package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
)

const tmuxConfig = `set -g history-limit 10000
set -g status off
set -g automatic-rename off
set -g default-size 120x40
set -g default-shell /bin/sh
set -g exit-empty off
`

// A world is a scratch repository with a state home and a tmux server of its own.
type world struct {
	*bench
	dir, repo   string
	env         []string
	ledger      *ledger.Ledger
	names       int
	open        []io.Closer
	stopCleanup func() bool
}

// world makes a world whose repository has the given number of small files, a hundred to a folder.
func (b *bench) world(files int) *world {
	w := &world{bench: b, dir: must(os.MkdirTemp(b.dir, ""))}
	w.repo = w.path("repo")
	w.env = []string{
		w.token(), "PATH=" + os.Getenv("PATH"), "WAVEDECK_HOME=" + w.path("state"),
		"HOME=" + w.dir, "TMUX_TMPDIR=" + w.dir, "TMPDIR=" + w.dir,
		"TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}
	// Ending the processes also ends any call that is blocked on one of them.
	w.stopCleanup = context.AfterFunc(b.ctx, func() { _ = w.end() })
	b.worlds = append(b.worlds, w)
	check(os.Mkdir(w.repo, 0o700))
	w.write("tmux.conf", tmuxConfig)
	w.write(".gitconfig", "[user]\nname = bench\nemail = bench@example.invalid\n")

	var commit strings.Builder
	commit.WriteString("commit refs/heads/main\ncommitter bench <bench@example.invalid> 0 +0000\ndata 0\n")
	for i := range files {
		fmt.Fprintf(&commit, "M 644 inline %d/%d.txt\ndata <<END\nfile %[2]d\nEND\n", i/100, i)
	}
	w.run("git", "init", "-q", "-b", "main")
	load := w.command("git", "fast-import", "--quiet")
	load.Stdin = strings.NewReader(commit.String())
	check(load.Run())
	w.run("git", "reset", "-q", "--hard")
	w.ledger = must(ledger.Open(w.path("state"), w.path("repo", ".git"), w.repo))
	syscall.Sync() // or wavedeck's syncs would wait for what earlier work has left unwritten
	return w
}

func (w *world) token() string { return "BENCH_WORLD=" + w.dir }

func (w *world) end() error { return proc.Tree{Token: w.token()}.End(0) }

// close leaves the files until the run ends: ext4 is slow to create files just after many have been deleted.
func (w *world) close() error {
	w.stopCleanup()
	for _, f := range w.open {
		_ = f.Close()
	}
	return w.end()
}

func (w *world) path(parts ...string) string { return filepath.Join(w.dir, filepath.Join(parts...)) }

func (w *world) write(name, text string) string {
	check(os.WriteFile(w.path(name), []byte(text), 0o600))
	return w.path(name)
}

// newName returns a name that this world has not used.
func (w *world) newName() string {
	w.names++
	return fmt.Sprintf("pane-%d", w.names)
}

// command prepares a program to run in the repository. "wavedeck" is the binary under test, and "tmux" this world's.
func (w *world) command(program string, args ...string) *exec.Cmd {
	switch program {
	case "wavedeck":
		program = w.bin
	case "tmux":
		args = append([]string{"-L", "bench", "-f", w.path("tmux.conf")}, args...)
	}
	c := exec.CommandContext(w.ctx, program, args...)
	c.Dir, c.Env = w.repo, w.env
	return c
}

// run returns what a program printed. It must succeed.
func (w *world) run(program string, args ...string) string {
	out, err := w.command(program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %w\n%s", program, args[0], err, exit.Stderr)
	}
	return strings.TrimSpace(string(must(out, err)))
}

// expectOutput runs a program, whose output must have want in it.
func (w *world) expectOutput(want, program string, args ...string) {
	out, err := w.command(program, args...).CombinedOutput()
	found := strings.Contains(string(out), want)
	expect(found, "%s %s did not say %q (%v):\n%.2000s", program, args[0], want, err, out)
}

// countCalls puts a script in front of a program, which counts its calls.
func (w *world) countCalls(program string) {
	check(os.Mkdir(w.path("bin"), 0o700))
	script := fmt.Sprintf("#!/bin/sh\necho >> %s\nexec %s \"$@\"\n", shellquote.Join(w.write("calls", "")), shellquote.Join(must(exec.LookPath(program))))
	check(os.Chmod(w.write("bin/"+program, script), 0o700))
	w.env = append(w.env, "PATH="+w.path("bin")+":"+os.Getenv("PATH"))
}

func (w *world) calls() float64 { return float64(len(read(w.path("calls")))) }

// dispatch starts n workers on one brief, in one call.
func (w *world) dispatch(n int, brief string, flags ...string) []*ledger.Worker {
	args, names := []string{"dispatch"}, make([]string, n)
	for i := range names {
		names[i] = w.newName()
		args = append(args, w.write(names[i]+".md", brief))
	}
	w.run("wavedeck", append(args, flags...)...)
	return must(w.ledger.FindAll(names))
}

func hosts(workers []*ledger.Worker) (pids []int) {
	for _, w := range workers {
		pids = append(pids, w.Launch.Host.PID)
	}
	return pids
}
