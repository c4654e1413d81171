package describe

import (
	"errors"
	"strings"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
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
