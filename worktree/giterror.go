package worktree

import (
	"errors"
	"os/exec"
	"strings"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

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
	case says(".lock': File exists"), says("cannot lock references"):
		return explained.WithHint(`if no git is running, delete the lock file; "wavedeck doctor" lists such files`)
	}
	return failure
}

// exited reports whether err is git exiting with that status.
func exited(err error, status int) bool {
	var failure *gitError
	return errors.As(err, &failure) && failure.exit.ExitCode() == status
}
