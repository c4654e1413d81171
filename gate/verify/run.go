// Package verify turns a worker's claim into a verdict on one snapshot.
//
// It never believes a report's note. It changes a worker's files only to add what a pre-commit hook has rewritten, and never
// its index or branch. The steps run in a detached
// process, the verifier. Killing the caller neither stops nor repeats them, and a second caller joins the same
// verification. Whatever could not be established is inconclusive, never a pass.
package verify

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// Options adjust one verification.
type Options struct {
	// Check replaces the brief's checks.
	Check []string
	// Again runs the checks even if a verdict on the same work is kept.
	Again bool
	// Recheck runs them if the kept verdict is that they failed. It is for a caller that would send the work back.
	Recheck bool
	// SkipHooks names the git hooks that are not to run.
	SkipHooks []string
}

// maxStarts limits how many verifiers one call starts. It needs a second only if another caller's result has replaced
// its own before it could read it.
const maxStarts = 3

// Run verifies the worker as it is now, or joins the verification that is under way. The verdict is stored in the
// worker's record too. A verdict that is not a pass is not an error: see Err. Cancelling ctx ends only the wait. The
// checks write to w.CheckLog() as they go.
func Run(ctx context.Context, w *ledger.Worker, o Options) (*worker.Verdict, error) {
	if err := checkRequest(w, o); err != nil {
		return nil, err
	}
	args := []string{strconv.Itoa(w.RoundNumber()), strconv.FormatBool(o.Again), strconv.FormatBool(o.Recheck), strings.Join(o.SkipHooks, " ")}
	for starts := 0; starts < maxStarts; {
		before := w.LastVerification().EndedAt
		started, err := startVerifier(w.WorkerDir, append(args, o.Check...)...)
		if err != nil {
			return nil, err
		}
		if err := w.AwaitVerification(ctx); err != nil {
			return nil, err
		}
		last := w.LastVerification()
		ended := !last.EndedAt.Equal(before)
		answered := ended && slices.Equal(last.Check, o.Check) && mayStandIn(last, o)
		switch {
		case answered && last.Failure != nil:
			return nil, last.Failure.Err()
		case answered && last.Verdict != nil && (started || last.Verdict.Report == w.FinalID()):
			return last.Verdict, nil
		case started && !ended:
			return nil, apperr.Errorf("verifying %q was cut short: it was killed, or the disk is full", w.Name).
				WithHint("try again; the output so far is in %s", w.CheckLog())
		case started:
			starts++
		}
	}
	return nil, apperr.Errorf("other callers keep verifying %q with other checks", w.Name).WithHint("try again")
}

// mayStandIn reports whether a verification ran each hook that o asks for, and was not stopped by another.
func mayStandIn(last ledger.Verification, o Options) bool {
	if slices.Equal(last.SkipHooks, o.SkipHooks) {
		return true
	}
	return len(last.SkipHooks) == 0 && last.Verdict != nil && last.Verdict.Result == worker.Pass
}

func checkRequest(w *ledger.Worker, o Options) error {
	for _, check := range o.Check {
		// A verdict stores its checks as JSON, which would change such a command.
		if !utf8.ValidString(check) {
			return apperr.Errorf("the check %q is not UTF-8", check).WithKind(apperr.Usage).
				WithHint("put the command in a script, or write the byte with printf")
		}
	}
	if err := changes.RequireWorktree(w); err != nil {
		return err
	}
	if len(w.Rounds) == 0 {
		return apperr.Errorf("worker %q has not had its brief yet", w.Name).
			WithHint(`wait with "wavedeck gate %s"`, w.Name)
	}
	return nil
}

// startVerifier starts a verifier unless one runs. It holds the worker's verify lock until it has published its result.
func startVerifier(w ledger.WorkerDir, args ...string) (started bool, err error) {
	bin, err := w.Ledger.Bin()
	if err != nil {
		return false, err
	}
	lock, err := w.TryVerify()
	if errors.Is(err, ledger.ErrLocked) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer lock.Unlock()
	return true, proc.Detached{
		Argv: append([]string{bin, ledger.VerifyVerb, w.Path()}, args...), Dir: w.Path(),
		Env: proc.CleanEnv(os.Environ()), Files: lock.ShareWithChild(),
	}.Start()
}
