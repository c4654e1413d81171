// Package kube makes, finds and deletes the pods and claims of workers, with the user's kubectl. It needs the rights to get,
// list, create and delete those in one namespace, and to exec in a pod.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
)

// callTimeout bounds a call of kubectl, which would repeat a request that meets silence.
const callTimeout = 12 * time.Second

func commandLine(m settings.Machine, args ...string) []string {
	argv := []string{"kubectl", "--context=" + m.Kubernetes}
	if m.Namespace != "" {
		argv = append(argv, "--namespace="+m.Namespace)
	}
	return append(argv, args...)
}

// A refusal is the answer of an API server that will not do what was asked.
type refusal string

func (r refusal) Error() string { return string(r) }

// run returns kubectl's output. Its error is a refusal, or else link.ErrUnreachable, unless kubectl is not set up.
func run(ctx context.Context, m settings.Machine, input []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	argv := commandLine(m, args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(input), time.Second
	out, err := cmd.Output()
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, link.Unreachable(m.Name, "the cluster does not answer")
	case !hasExited:
		return nil, apperr.Errorf("%w", err).WithKind(apperr.Machine).WithHint("install kubectl")
	}
	lines := strings.Split(strings.TrimSpace(string(exit.Stderr)), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return strings.Contains(line, "memcache.go") || strings.HasPrefix(line, "Warning:")
	})
	said := text.Escape(text.Clip(cmp.Or(strings.Join(lines, "; "), err.Error()), 600))
	for _, phrase := range []string{
		"(Forbidden)", "(AlreadyExists)", "(BadRequest)", "(NotFound)", "is invalid", "must be logged in", "context", "error validating data",
	} {
		if strings.Contains(said, phrase) && !strings.Contains(said, "context deadline") && !strings.Contains(said, "context canceled") {
			return nil, apperr.Errorf("machine %q refuses: %w", m.Name, refusal(said)).WithKind(apperr.Machine)
		}
	}
	return nil, link.Unreachable(m.Name, said)
}
