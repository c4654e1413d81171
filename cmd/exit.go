package cmd

import (
	"context"
	"errors"
	"syscall"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/doctor"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// The exit codes say what the caller should do.
const (
	fixTheCall = iota + 1
	fixTheMachine
	getAPerson
	waitAgain
	haveItRedone
)

// exitCode is the one table from errors to exit codes. Of several joined errors, the lowest code wins.
func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if joined, ok := err.(panes.Errors); ok { //nolint:errorlint // only the outermost error is a list of workers' errors
		code := haveItRedone
		for _, one := range joined {
			code = min(code, exitCode(one))
		}
		return code
	}
	for _, row := range []struct {
		code int
		errs []error
	}{
		{fixTheMachine, []error{worktree.ErrGit, briefs.ErrAgentMissing, agents.ErrMissing, panes.ErrStart, ledger.ErrFormat, doctor.ErrUnfit,
			syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EIO, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM}},
		{getAPerson, []error{gate.Blocked, gate.Stalled, panes.ErrNotReady, errNeedsInput}},
		{waitAgain, []error{gate.Timeout, gate.WorkerGone, gate.Silent, gate.Message, context.DeadlineExceeded}},
		{haveItRedone, []error{gate.Failed, gate.Rejected, gate.Inconclusive, verify.ErrRejected, verify.ErrInconclusive, errHeld}},
	} {
		for _, kind := range row.errs {
			if errors.Is(err, kind) {
				return row.code
			}
		}
	}
	return fixTheCall
}
