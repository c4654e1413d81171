package verify

import (
	"errors"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// ErrRejected and ErrInconclusive are the two ways for a verdict not to pass.
// Both mean that the work must be redone; any other error is a refusal.
var (
	ErrRejected     = errors.New("rejected")
	ErrInconclusive = errors.New("inconclusive")
)

// Err is nil for a pass. Otherwise it wraps ErrRejected or ErrInconclusive, and
// gives the step that decided.
func Err(name string, v *ledger.Verdict) error {
	step := v.Problem()
	switch {
	case v.Result == ledger.Pass:
		return nil
	case v.Result == ledger.Fail:
		return fmt.Errorf("worker %q is %w at %s: %s\nhint: say what to change with \"wavedeck resume %[1]s TEXT\"", name, ErrRejected, step.Name, step.Detail)
	case v.Merged == "":
		return fmt.Errorf("the verdict on %q is %w at %s: %s", name, ErrInconclusive, step.Name, step.Detail)
	}
	return fmt.Errorf("the verdict on %q is %w at %s: %s\nhint: verify with --check COMMAND or --again, or accept or land with --unchecked", name, ErrInconclusive, step.Name, step.Detail)
}

// remoteError is the detached process's error, which keeps what decides an exit code.
type remoteError ledger.Verification

func (r remoteError) Error() string { return r.Failure }

func (r remoteError) Unwrap() error {
	switch {
	case r.NoGit:
		return worktree.ErrGit
	case r.Errno != 0:
		return r.Errno
	}
	return nil
}
