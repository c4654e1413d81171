package verify

import (
	"fmt"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// ErrRejected and ErrInconclusive are the two ways for a verdict not to pass.
// Both mean that the work must be redone; any other error is a refusal.
var (
	ErrRejected     = apperr.New(apperr.Rejected, "rejected")
	ErrInconclusive = apperr.New(apperr.Rejected, "inconclusive")
)

// Err is nil for a pass. Otherwise it wraps ErrRejected or ErrInconclusive, and
// gives the step that decided.
func Err(name string, v *ledger.Verdict) error {
	step := v.Problem()
	switch {
	case v.Result == ledger.Pass:
		return nil
	case v.Result == ledger.Fail:
		return apperr.Errorf("worker %q is %w at %s: %s", name, ErrRejected, step.Name, step.Detail).
			WithHint(`say what to change with "wavedeck resume %s TEXT"`, name)
	case v.Merged == "":
		return fmt.Errorf("the verdict on %q is %w at %s: %s", name, ErrInconclusive, step.Name, step.Detail)
	}
	return apperr.Errorf("the verdict on %q is %w at %s: %s", name, ErrInconclusive, step.Name, step.Detail).
		WithHint("verify with --check COMMAND or --again, or accept or land with --unchecked")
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
