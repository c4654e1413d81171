package describe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// OutcomeError says why a gate did not release, with the exit code of its outcome. It is nil for a release.
func OutcomeError(result gate.Result) error {
	w := result.Target
	switch result.Outcome {
	case decide.Released:
		return nil
	case decide.Empty:
		return errors.New("there is nothing to wait for")
	case decide.Message:
		return apperr.New(apperr.Retry, "a message is waiting for you; end your turn, and it will be typed")
	case decide.Timeout:
		return timeoutError(result.Waiting)
	case decide.Rejected, decide.Inconclusive:
		return verdictError(result)
	case decide.Blocked:
		if reason := w.BlockedReason(); reason != "" {
			return workerError(apperr.NeedsPerson, w, "is blocked: it "+reason+QuotedNote(w.Final()))
		}
		return workerError(apperr.NeedsPerson, w, "is blocked"+QuotedNote(w.Report()))
	case decide.Stalled:
		return workerError(apperr.NeedsPerson, w, "is stalled: "+w.StallReason())
	case decide.Failed:
		report := w.Report()
		clause := "reported " + string(report.Status)
		if report.Status == worker.StatusDone {
			clause += ", which does not meet --until or --require-pr"
		}
		return workerError(apperr.Rejected, w, clause+QuotedNote(report))
	case decide.Silent:
		return workerError(apperr.Retry, w, "ended its turn twice without a report")
	case decide.WorkerGone:
		return workerError(apperr.Retry, w, "has no final report: "+ExitReason(&w.Facts))
	}
	return workerError(apperr.Usage, w, "has not finished: it is "+string(w.State()))
}

func workerError(kind apperr.Kind, w *ledger.Worker, clause string) error {
	return apperr.Errorf("worker %q %s", w.Name, clause).WithKind(kind)
}

func timeoutError(waiting []*ledger.Worker) error {
	err := apperr.Errorf("timed out waiting for %s", Few(ledger.Names(waiting))).WithKind(apperr.Retry)
	for _, w := range waiting {
		if w.Live && w.Launch != nil && w.Launch.Draft {
			return err.WithHint("a person may have left a line half typed in %q, and nothing is typed to it until "+
				`they submit or clear that; "wavedeck attach %[1]s"`, w.Name)
		}
	}
	return err
}

func verdictError(result gate.Result) error {
	if result.VerifyErr == nil {
		return verify.Err(result.Target.Name, result.Verdict)
	}
	// The cause is not wrapped, because its own kind would replace the exit code of the outcome.
	return &apperr.Error{
		Kind: apperr.Rejected,
		Err:  errors.New(result.VerifyErr.Error()),
		Hint: strings.Join(apperr.Hints(result.VerifyErr), "; "),
	}
}

// PlanError says why the workers of a plan that is over did not finish. Its kind is the run's exit code.
func PlanError(l *ledger.Ledger, plan decide.Plan) error {
	errs := make([]error, len(plan.Waiting))
	for i, reason := range plan.Waiting {
		errs[i] = ReasonError(l, reason)
	}
	return apperr.Join(errs)
}

// CutShortError is PlanError for a run that was ended early. The workers that could have gone on share one error.
func CutShortError(l *ledger.Ledger, plan decide.Plan, cause string) error {
	var errs []error
	var cutShort []*ledger.Worker
	for _, job := range plan.Begin {
		if job.Action != decide.EndAgent && job.Action != decide.Prune {
			cutShort = append(cutShort, l.WorkerOf(job.Worker))
		}
	}
	for _, reason := range plan.Waiting {
		switch reason.Cause {
		case decide.AtWork, decide.PersonAtPane:
			if !reason.Worker.Accepted() {
				cutShort = append(cutShort, l.WorkerOf(reason.Worker))
			}
		case decide.Recovering, decide.AwaitsCI, decide.NoSlot, decide.LandingQueue:
			cutShort = append(cutShort, l.WorkerOf(reason.Worker))
		default:
			errs = append(errs, ReasonError(l, reason))
		}
	}
	if len(cutShort) > 0 {
		slices.SortFunc(cutShort, func(a, b *ledger.Worker) int { return a.Number - b.Number })
		errs = append(errs, apperr.Errorf("%s, with %s unfinished", cause, text.QuoteList(ledger.Names(cutShort))).
			WithKind(apperr.Retry).WithHint("the agents that are at work go on; run it again to take them up"))
	}
	return apperr.Join(errs)
}

// ReasonError returns nil for a finished worker, for one that only waits for another of the run, and for one that is
// left for the next run by a session-break.
func ReasonError(l *ledger.Ledger, r decide.Reason) error {
	w := l.WorkerOf(r.Worker)
	switch r.Cause {
	case decide.Damaged:
		return w.LoadErr
	case decide.JobFailed:
		return w.LastFailure.Err()
	case decide.Unreachable:
		return fmt.Errorf("worker %q: %w", w.Name, w.LinkErr())
	case decide.OutsideRun, decide.OverBudget, decide.UsageLimit, decide.MachineFull, decide.NoSlot:
		if w.State() == worker.Waiting {
			return workerError(apperr.Retry, w, "was not started, as "+HeldBack(r))
		}
		return workerError(apperr.Retry, w, fmt.Sprintf("is %s, and %s", w.State(), HeldBack(r)))
	case decide.Unconfirmed:
		if w.Spec.AwaitsApproval {
			return apperr.Errorf("worker %q has an outsider's issue, and was not started", w.Name).WithKind(apperr.NeedsPerson).
				WithHint(`read and approve it with "wavedeck dispatch --ready %s", or add its label again`, w.Name)
		}
		return apperr.Errorf("worker %q needs a human, and was not started", w.Name).WithKind(apperr.NeedsPerson).
			WithHint("confirm it at a terminal, or pass --yes if a person has agreed")
	case decide.DidNotStart:
		return panes.StartError(w)
	case decide.Stopped:
		return workerError(apperr.Retry, w, "was stopped before its work was accepted")
	case decide.StoppedUnlanded:
		return apperr.Errorf("worker %q was stopped, and a run does not land it", w.Name).
			WithKind(apperr.NeedsPerson).WithHint(`"wavedeck land %s" does`, w.Name)
	case decide.LandingUndone:
		return apperr.Errorf("the landing of worker %q was undone, and a run does not land it again", w.Name).
			WithKind(apperr.NeedsPerson).WithHint(`"wavedeck land %s" does`, w.Name)
	case decide.ReviewClosed:
		return apperr.Errorf("worker %q has no approval, and its review is closed", w.Name).WithHint("wavedeck %s", Command(r.Next))
	case decide.PullClosed:
		return w.ClosedPullError()
	case decide.PullStopped:
		return pullError(w, "is not followed, as the worker was stopped", `"wavedeck resume %s" starts it again`)
	case decide.PullConflicts:
		return pullError(w, "conflicts with its base", `"wavedeck resume %s --merge" hands that back`)
	case decide.PullIsDraft:
		return pullError(w, "is a draft, as its work has changed what counts as right", `review it there, or say what to change with "wavedeck resume %s TEXT"`)
	case decide.PullUnapproved:
		return pullError(w, "has an outsider's new commits", `to approve them, add the run's label again, or run "wavedeck land %s --pr"`)
	case decide.PullIsRed:
		return pullError(w, w.RedReason(), `look at the pull request, and say what to change with "wavedeck resume %s TEXT"`)
	case decide.NeedsOwner:
		return OutcomeError(gate.Result{Outcome: r.Outcome, Target: w, Verdict: w.Verdict()})
	}
	return nil
}

// HeldBack says, as a clause, what keeps a worker's next job from beginning.
func HeldBack(r decide.Reason) string {
	switch {
	case r.Cause == decide.OverBudget:
		return "the run has used its token budget"
	case r.Cause == decide.UsageLimit:
		return r.Worker.Spec.Agent + " is at a usage limit"
	case r.Cause == decide.MachineFull:
		return fmt.Sprintf("machine %q has no free slot", r.Worker.MachineName())
	case r.Cause == decide.NoSlot:
		return "the run has no free slot"
	case r.Other == nil:
		return "a worker that it waits for is missing"
	case r.Cause == decide.OutsideRun:
		return fmt.Sprintf("it waits for %q, which is not in this run", r.Other.Name)
	case r.Cause == decide.PastBreak && r.Other.Spec.BreakReason != "":
		return fmt.Sprintf("%q has a session-break: %s", r.Other.Name, text.Escape(r.Other.Spec.BreakReason))
	case r.Cause == decide.PastBreak:
		return fmt.Sprintf("%q has a session-break", r.Other.Name)
	}
	return fmt.Sprintf("it waits for %q, which is %s", r.Other.Name, r.Other.State())
}

// Unstarted has a line for the workers that a plan leaves unstarted, and whose reasons are no error.
func Unstarted(plan decide.Plan) (lines []string) {
	names := map[string][]string{}
	for _, r := range plan.Waiting {
		if r.Worker.State() != worker.Waiting || (r.Cause != decide.PastBreak && r.Cause != decide.OtherWorker) {
			continue
		}
		why := HeldBack(r)
		if names[why] == nil {
			lines = append(lines, why)
		}
		names[why] = append(names[why], r.Worker.Name)
	}
	for i, why := range lines {
		lines[i] = fmt.Sprintf("did not start %s, as %s", Few(names[why]), why)
	}
	return lines
}
