// Package worktree is all of wavedeck's use of git. It takes plain values and
// knows nothing of workers.
//
// Every call goes through one runner, which ignores an inherited GIT_DIR, runs
// no hook, never prompts, and takes no optional lock, so looking at a checkout
// cannot make its owner's commit fail. Only Create, Move, Advance and the
// removals change a checkout; nothing else touches its files, index or branch.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// ErrGit means that git is missing or too old.
var ErrGit = apperr.New(apperr.Machine, "git 2.38 or newer is needed")

// exitUsage is how git refuses an option that it does not have.
const exitUsage = 129

// Version returns git's version, such as "2.39.5". The error is ErrGit if
// there is no git or it is too old; in the second case the version is set too.
func Version(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	if err != nil {
		return "", noGit(err)
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(out)), "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 38 {
		return version, apperr.Errorf("%w, and this is %q", ErrGit, version).WithHint("install a newer git")
	}
	return version, nil
}

func noGit(cause error) error {
	return apperr.Errorf("%w: %w", ErrGit, cause).WithHint("install git and put it on PATH")
}

// CleanEnv returns env without the variables by which a parent git, such as
// the one running a hook or an alias, ties its children to one repository.
// The user's identity, credentials and config files stay.
func CleanEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
			"GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
			"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_REFLOG_ACTION", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
			return true
		}
		return false
	})
}

// git is the runner: where a call runs, and what it is given.
type git struct {
	dir    string
	env    []string
	config []string
	stdin  string
	// lock is a lock that git inherits. Such a call is also kept from the
	// terminal's signals: it ends whole, and nobody acts before it has.
	lock *os.File
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// durable makes git sync what it writes, which by default it does not.
var durable = []string{"core.fsync=loose-object,reference", "core.fsyncMethod=batch"}

func (g git) synced() git {
	g.config = slices.Concat(g.config, durable)
	return g
}

func (g git) input(text string) git {
	g.stdin = text
	return g
}

// run returns git's standard output, also when it fails.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	var argv []string
	for _, setting := range append([]string{
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.quotePath=false",
		"gc.auto=0", "maintenance.auto=false", "submodule.recurse=false",
	}, g.config...) {
		argv = append(argv, "-c", setting)
	}
	if g.lock != nil {
		ctx = context.WithoutCancel(ctx)
	}
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	// SIGTERM lets git remove its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	cmd.Dir = g.dir
	cmd.Env = slices.Concat(CleanEnv(os.Environ()), []string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, g.env)
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	if g.lock != nil {
		cmd.ExtraFiles = []*os.File{g.lock}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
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
	return stdout.String(), &gitError{exit: exit, stderr: stderr.String()}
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

type gitError struct {
	exit   *exec.ExitError
	stderr string
}

// Error is git's complaint on one line, without its advice.
func (e *gitError) Error() string {
	var words []string
	for line := range strings.Lines(e.stderr) {
		if !strings.HasPrefix(line, "hint:") {
			words = append(words, strings.Fields(strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: "))...)
		}
	}
	if len(words) == 0 {
		return "git: " + e.exit.Error()
	}
	return "git: " + strings.Join(words[:min(len(words), 80)], " ")
}

// exited reports whether err is git ending with that status.
func exited(err error, status int) bool {
	var failure *gitError
	return errors.As(err, &failure) && failure.exit.ExitCode() == status
}
