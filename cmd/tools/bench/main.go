// Bench runs wavedeck and tmux side by side on the same work, and prints a Markdown table of paired ratios:
// go run ./cmd/tools/bench [ROW...]. Each measure checks that its work was done. It needs Linux, for /proc.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// A group is the rows of the table that one name on the command line selects.
type group struct {
	name string
	run  func(*bench)
}

var groups = []group{
	{"output", output}, {"report", report}, {"echo", echo}, {"memory", memory},
	{"idle", idle}, {"hidden", hidden}, {"tiles", tiles}, {"dispatch", dispatch},
	{"workers", workers}, {"repos", repos}, {"ledger", closed}, {"pruned", pruned},
	{"sandbox", sandboxed}, {"first-check", firstCheck}, {"machines", machines}, {"wave", wave}, {"waves", largeWave},
	{"git-calls", gitCalls}, {"warm", warm}, {"real-wave", realWave}, {"weeks", weeks},
}

// A bench is one run of the command.
type bench struct {
	ctx    context.Context
	out    io.Writer
	dir    string
	bin    string
	worlds []*world
}

func main() {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	bin := flag.String("bin", "", "measure the binary at `PATH`, and build none")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./cmd/tools/bench [-bin PATH] [-issues N] [ROW...]")
		fmt.Fprintln(os.Stderr, "rows:", strings.Join(names, " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	if slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		os.Exit(2)
	}
	if flag.NArg() > 0 {
		names = flag.Args()
	}
	// SIGPIPE too, or "bench | head" would leave panes running.
	ctx, stop := signal.NotifyContext(context.Background(),
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, os.Stdout, *bin, names)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run measures the named groups. One that fails does not stop the rest.
func run(ctx context.Context, out io.Writer, bin string, names []string) (err error) {
	if _, err := exec.LookPath("tmux"); err != nil || runtime.GOOS != "linux" {
		return errors.New("the benchmark needs Linux and tmux")
	}
	b := &bench{ctx: ctx, out: out}
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.removeScratch()) }()
	if b.dir, err = filepath.EvalSymlinks(b.dir); err != nil {
		return err
	}
	if bin == "" {
		bin = filepath.Join(b.dir, "built")
		// These are the flags in .goreleaser.yaml.
		build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", bin, "./cmd/wavedeck")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := build.Run(); err != nil {
			return err
		}
	}
	// Install it, as a package does. The file that the linker has just written is in small pages of the kernel's cache,
	// and takes a millisecond longer to start than a copy, or than the same file after a reboot.
	b.bin = filepath.Join(b.dir, "wavedeck")
	program, err := os.ReadFile(bin)
	if err := cmp.Or(err, os.WriteFile(b.bin, program, 0o755)); err != nil {
		return err
	}
	if os.Getenv("RIG") == "" { // in the rig, it adds rows to the table of its caller
		err = b.runGroup(group{"heading", heading})
	}
	for _, g := range groups {
		if !slices.Contains(names, g.name) {
			continue
		}
		err = errors.Join(err, b.runGroup(g))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return err
}

// removeScratch deletes many folders at once, since each deletion may wait for the disk.
func (b *bench) removeScratch() error {
	folders, _ := fs.Glob(os.DirFS(b.dir), "*/*")
	var removals errgroup.Group
	removals.SetLimit(16)
	for _, folder := range folders {
		removals.Go(func() error { return os.RemoveAll(filepath.Join(b.dir, folder)) })
	}
	return errors.Join(removals.Wait(), os.RemoveAll(b.dir))
}

// A failure abandons a group of rows, as t.Fatal does a test.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

// runGroup runs a group, and then ends every process that it started, however it ends.
func (b *bench) runGroup(g group) (err error) {
	defer func() {
		for _, w := range b.worlds {
			err = errors.Join(err, w.close())
		}
		b.worlds = nil
		switch r := recover().(type) {
		case nil:
		case failure:
			err = errors.Join(err, fmt.Errorf("%s: %w", g.name, r.error))
		default:
			err = errors.Join(err, fmt.Errorf("%s: %v\n%s", g.name, r, debug.Stack()))
		}
	}()
	g.run(b)
	return nil
}
