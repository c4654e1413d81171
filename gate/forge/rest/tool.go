// Package rest asks a forge's API through its makers' command-line tool. gh and glab have the same "api" command, and
// their forges page, cache and limit calls in the same way. The tool has the login, so no token passes through here.
// A forge that has a library in place of a tool shares the errors and the memory of logins.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/text"
)

const callTimeout = 2 * time.Minute

// A Tool is a forge's command-line tool.
type Tool struct {
	Name, Site string
	Home       string // the page from which it is installed
}

// Run returns the tool's standard output, also when it fails. A failure that explain does not know means that the site is down.
func (t Tool) Run(
	ctx context.Context, dir string, env []string, stdin []byte, args []string, explain func(exitCode int, stderr string) error,
) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	cmd := exec.CommandContext(limited, t.Name, args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, bytes.NewReader(stdin), time.Second
	cmd.Env = append(proc.WithoutGitVariables(os.Environ()), env...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, Unreachable(t.Site, "no answer in "+callTimeout.String())
	case errors.Is(err, exec.ErrNotFound):
		return nil, apperr.Errorf("%s, %s's command-line tool, %w", t.Name, t.Site, errMissing).
			WithHint(`install it from %s, then run "%s auth login"`, t.Home, t.Name)
	case !ran:
		return nil, apperr.Errorf("%s cannot be run: %w", t.Name, err).WithKind(apperr.Machine)
	}
	said := text.Escape(strings.Join(strings.Fields(stderr.String()), " "))
	return stdout.Bytes(), cmp.Or(explain(exit.ExitCode(), said), Unreachable(t.Site, cmp.Or(said, err.Error())))
}

// Status says how the tool stands, from its run with --version.
func (t Tool) Status(out []byte, err error) (string, error) {
	if errors.Is(err, errMissing) {
		return "not installed; only issues and pull requests need it", nil
	}
	return fmt.Sprintf(`version %s; "%s auth status" checks its login`, regexp.MustCompile(`\d+\.\d\S*`).Find(out), t.Name), err
}
