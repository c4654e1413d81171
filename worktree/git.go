// Package worktree holds all of wavedeck's use of git. It takes plain values and knows nothing of workers.
//
// Every call goes through one runner. The runner ignores an inherited GIT_DIR, runs no hook and never prompts. It takes
// no optional lock, so looking at a checkout cannot make its owner's commit fail. Only the functions that create, move,
// fast-forward or remove a checkout change its files, index or branch.
package worktree

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/proc"
)

// ErrGit means that git is missing or too old.
var ErrGit = apperr.New(apperr.Machine, "git 2.38 or newer is needed")

// exitUsage is git's exit status for an option that it does not have.
const exitUsage = 129

// Version returns git's version, such as "2.39.5". The error is ErrGit if git is missing or too old. If it is too old,
// the version is returned as well.
func Version(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	if err != nil {
		return "", noGit(err)
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(out)), "git version ")
	var major, minor int
	_, err = fmt.Sscanf(version, "%d.%d", &major, &minor)
	tooOld := slices.Compare([]int{major, minor}, []int{2, 38}) < 0
	if err != nil || tooOld {
		return version, apperr.Errorf("%w, and this is %q", ErrGit, version).WithHint("install a newer git")
	}
	return version, nil
}

func noGit(cause error) error {
	return apperr.Errorf("%w: %w", ErrGit, cause).WithHint("install git and put it on PATH")
}

// fixedEnv is added to the environment of every call.
var fixedEnv = []string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}

// fixedConfig overrides the user's config in every call. A git that does not know a key ignores it.
var fixedConfig = []string{
	"core.fsmonitor=false", "core.quotePath=false", "gc.auto=0", "maintenance.auto=false", "submodule.recurse=false",
	syncObjectsAndRefs, syncInBatches,

	// With reftable, all branches share one lock, and by default git waits only 100 ms for it.
	"reftable.lockTimeout=1000",

	// core.hooksPath turns off the hooks that are files. Hooks that are defined in git's config must be turned off for
	// each event. These are the events that wavedeck's calls can cause.
	"core.hooksPath=" + os.DevNull,
	"hook.reference-transaction.enabled=false", "hook.post-index-change.enabled=false",
	"hook.post-checkout.enabled=false", "hook.post-merge.enabled=false",
	"hook.pre-commit.enabled=false", "hook.prepare-commit-msg.enabled=false",
	"hook.commit-msg.enabled=false", "hook.post-commit.enabled=false",
}

// git is the runner. It holds the folder that a call runs in, and what the call is given.
type git struct {
	dir    string
	env    []string
	config []string
	stdin  string
	repo   *Repo // if set, a call that meets a lock tries to clear it

	stdinFile, stdoutFile *os.File // for data that may not fit in memory
	// confined, if set, is the command line that runs git in a sandbox. It then gets none of this process's environment.
	confined       []string
	refusesFilters bool // see safeFilters
	// common, if set, is the git folder of a sandboxed checkout whose files git is to write. See guarded.
	common string
	prefix []string // comes before git on its command line

	// lock, if set, is inherited by git, so that nobody else acts until git has exited. Such a call is not ended by
	// its context or by the terminal's signals.
	lock *os.File
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// By default git syncs no object and no ref. After a power cut they may then be empty, which breaks the whole repository.
const (
	syncObjectsAndRefs = "core.fsync=loose-object,reference"
	syncIndexToo       = syncObjectsAndRefs + ",index"
	syncNothing        = "core.fsync=none"
	syncInBatches      = "core.fsyncMethod=batch"
)

// SyncVariable makes someone else's git, such as an agent's, sync what it writes. GIT_CONFIG_COUNT would not do: some
// agents hide any name with KEY from their tools.
const SyncVariable = "GIT_CONFIG_PARAMETERS='" + syncIndexToo + "' '" + syncInBatches + "'"

func (g git) configured(settings ...string) git {
	g.config = slices.Concat(g.config, settings)
	return g
}

func (g git) input(text string) git {
	g.stdin = text
	return g
}

// run returns git's standard output, also when git fails.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	if g.lock != nil {
		ctx = context.WithoutCancel(ctx)
	}
	if g.refusesFilters {
		refusals, err := g.refusedFilters(ctx)
		if err != nil {
			return "", err
		}
		g = g.configured(refusals...)
	}
	if g.common != "" {
		mountPoint, err := os.MkdirTemp("", "wavedeck-"+rand.Text())
		if err != nil {
			return "", err
		}
		defer os.Remove(mountPoint)
		if g, err = g.guarded(mountPoint); err != nil {
			return "", err
		}
	}
	cmd := g.command(ctx, args)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if g.stdoutFile != nil {
		cmd.Stdout = g.stdoutFile
	}
	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a filter's daemon may keep git's output open
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", noGit(err)
	case !errors.As(err, &exit):
		return "", fmt.Errorf("git: %w", err)
	case exit.ExitCode() == exitUsage:
		if _, err := Version(ctx); err != nil {
			return "", err
		}
	}
	failure := &gitError{exit: exit, stderr: stderr.String()}
	if failure.metLock() && g.repo != nil && g.repo.clearLock(ctx, failure.stderr) && g.stdinFile == nil && g.common == "" {
		g.repo = nil // so that it is tried again only once
		return g.run(ctx, args...)
	}
	return stdout.String(), explainFailure(failure)
}

func (g git) command(ctx context.Context, args []string) *exec.Cmd {
	argv, inherited := append(slices.Clip(g.prefix), "git"), proc.WithoutGitVariables(os.Environ())
	if g.confined != nil {
		argv, inherited = slices.Clone(g.confined), nil
	}
	for _, setting := range slices.Concat(fixedConfig, g.config) {
		argv = append(argv, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, argv[0], append(argv[1:], args...)...)
	// SIGTERM lets git remove its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	cmd.Dir = g.dir
	cmd.Env = slices.Concat(inherited, fixedEnv, g.env)
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	} else if g.stdinFile != nil {
		cmd.Stdin = g.stdinFile
	}
	if g.lock != nil {
		cmd.ExtraFiles = []*os.File{g.lock}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	}
	return cmd
}

// runAll runs commands in order, up to the first that fails.
func (g git) runAll(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := g.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// line runs a command that prints one line.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list runs a command that ends each record with a NUL.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return splitNUL(out), err
}

func splitNUL(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00")
}

func joinNUL(records []string) string { return strings.Join(records, "\x00") + "\x00" }

// fields runs a command that prints ids or names with no spaces in them.
func (g git) fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return strings.Fields(out), err
}

// test runs a command that exits 0 for yes and 1 for no.
func (g git) test(ctx context.Context, args ...string) (bool, error) {
	_, err := g.run(ctx, args...)
	if exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// gitError is a git call that exited with a status other than 0.
type gitError struct {
	exit   *exec.ExitError
	stderr string
}

// Error returns git's message on one line, without git's advice.
func (e *gitError) Error() string {
	const maxWords = 80
	var words []string
	for line := range strings.Lines(e.stderr) {
		if strings.HasPrefix(line, "hint:") {
			continue
		}
		line = strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: ")
		words = append(words, strings.Fields(line)...)
	}
	if len(words) == 0 {
		return "git: " + e.exit.Error()
	}
	return "git: " + strings.Join(words[:min(len(words), maxWords)], " ")
}

func (e *gitError) metLock() bool {
	return strings.Contains(e.stderr, ".lock': File exists") || strings.Contains(e.stderr, "cannot lock references")
}

// Unwrap returns the system error that git's message names, if it is a fault of the machine.
func (e *gitError) Unwrap() error {
	message := strings.ToLower(e.stderr)
	if strings.Contains(message, "out of diskspace") {
		return syscall.ENOSPC
	}
	for _, errno := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS} {
		if strings.Contains(message, errno.Error()) {
			return errno
		}
	}
	return nil
}

// explainFailure adds a kind and a hint to the failures that any git call can meet.
func explainFailure(failure *gitError) error {
	explained := apperr.Errorf("%w", failure)
	says := func(phrase string) bool { return strings.Contains(failure.stderr, phrase) }
	switch {
	case errors.Is(failure, syscall.ENOSPC), errors.Is(failure, syscall.EDQUOT):
		return explained.WithHint("free some space, then run this again")
	case says("safe.directory"):
		return explained.WithKind(apperr.Machine).
			WithHint("another user owns this repository: run wavedeck as that user, or add it to git's safe.directory")
	case failure.metLock():
		return explained.WithHint(`if no git is running, delete the lock file; "wavedeck doctor" lists such files`)
	}
	return failure
}

// exited reports whether err is git exiting with that status.
func exited(err error, status int) bool {
	failure, isGits := errors.AsType[*gitError](err)
	return isGits && failure.exit.ExitCode() == status
}
