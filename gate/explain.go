package gate

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// Err says why the result is not a release, or is nil if it is one.
func (a Result) Err() error {
	switch a.Outcome {
	case Released:
		return nil
	case Empty:
		return errors.New("there is nothing to wait for")
	case Message:
		return apperr.New(apperr.Retry, "a message is waiting for you; end your turn, and it will be typed")
	case Timeout:
		err := apperr.Errorf("timed out waiting for %s", strings.Join(Names(a.Waiting), ", ")).WithKind(apperr.Retry)
		for _, w := range a.Waiting {
			if w.Live && w.Launch != nil && w.Launch.Draft {
				return err.WithHint(`a person may have left a line half typed in %q, and nothing is typed to it until they submit or clear that; "wavedeck attach %[1]s"`, w.Name)
			}
		}
		return err
	case Rejected, Inconclusive:
		if a.VerifyErr != nil {
			return &apperr.Error{Kind: apperr.Rejected, Err: errors.New(a.VerifyErr.Error()), Hint: strings.Join(apperr.Hints(a.VerifyErr), "; ")}
		}
		return verify.Err(a.Target.Name, a.Verdict)
	case Blocked, Stalled:
		return apperr.New(apperr.NeedsPerson, a.explain())
	case Failed:
		return apperr.New(apperr.Rejected, a.explain())
	case Silent, WorkerGone:
		return apperr.New(apperr.Retry, a.explain())
	}
	return errors.New(a.explain())
}

func (a Result) explain() string {
	w, report := a.Target, a.Target.Report()
	who := fmt.Sprintf("worker %q ", w.Name)
	switch a.Outcome {
	case Blocked:
		return who + "is blocked" + QuotedNote(report)
	case Failed:
		if report.Status == ledger.StatusDone {
			return who + "reported done, which does not meet --until or --require-pr" + QuotedNote(report)
		}
		return who + "reported " + string(report.Status) + QuotedNote(report)
	case Stalled:
		return who + "is stalled: " + StallReason(w)
	case Silent:
		return who + "ended its turn twice without a report"
	}
	return who + "has no final report: " + ExitReason(w)
}

// QuotedNote quotes a report's note as the worker's words, to follow a clause. It is empty if there is no note.
func QuotedNote(r *ledger.Report) string {
	if r == nil || r.Note == "" {
		return ""
	}
	return ", and says " + text.Quote(r.Note)
}

// StallReason says what a stalled worker is stuck at.
func StallReason(w *ledger.Worker) string {
	bare, quoting := "it is on a screen that wavedeck does not know", "it is on a screen that wavedeck does not know, which ends "
	switch w.Launch.Activity {
	case ledger.AtDialog:
		bare, quoting = "it is at a dialog", "it asks "
	case ledger.InError:
		bare, quoting = "it shows an error", "it shows the error "
	}
	if w.Launch.Detail == "" {
		return bare
	}
	return quoting + text.Quote(w.Launch.Detail)
}

// ExitReason says what became of a worker's process.
func ExitReason(w *ledger.Worker) string {
	switch {
	case !w.StoppedAt.IsZero():
		return "it was stopped"
	case w.Live:
		return "it is running"
	case w.Launch == nil:
		return "it has not started"
	case w.Launch.Exit == nil:
		return "its host was killed"
	}
	return "it ended with " + text.Escape(w.Launch.Exit.Reason)
}

// Names lists the workers' names.
func Names(workers []*ledger.Worker) []string {
	names := make([]string, len(workers))
	for i, w := range workers {
		names[i] = w.Name
	}
	return names
}

// repoFlag is the flag, and a space, by which a command run in l reaches a worker of another repository.
func repoFlag(l *ledger.Ledger, w *ledger.Worker) string {
	if w.Ledger.Key == l.Key {
		return ""
	}
	return text.Escape(shellquote.Join("-C", w.Ledger.Checkout)) + " "
}

// failedStep names the step that kept a verdict from passing, as " (step)", or is empty.
func failedStep(v *ledger.Verdict) string {
	if v.Result != ledger.Pass {
		return " (" + string(v.Problem().Name) + ")"
	}
	return ""
}

// Age says how long ago t was, in its largest unit.
func Age(t time.Time) string {
	switch d := max(time.Since(t), 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// Detail is the one line that matters most about a worker besides its state. It is safe to print.
func Detail(w *ledger.Worker, get Lookup) string {
	report := w.Report()
	switch state := w.State(); {
	case state == ledger.Unknown:
		return "its record is damaged"
	case state == ledger.Waiting:
		return waitsFor(w, get)
	case state == ledger.Stalled:
		return StallReason(w)
	case state == ledger.Gone:
		return ExitReason(w)
	case len(w.Queue) > 0 && w.Live && w.Launch != nil && w.Launch.Draft:
		return "a message waits for a person to submit or clear their line"
	case len(w.Queue) > 0 && len(w.Rounds) > 0:
		return "a message is queued"
	case state == ledger.Rejected, state == ledger.Done && w.Verdict() != nil:
		step := w.Verdict().Problem()
		headline, _, _ := strings.Cut(step.Detail, "\n")
		return string(step.Name) + ": " + text.Escape(headline)
	case report != nil && report.Note != "":
		return "says " + text.Quote(report.Note)
	case len(w.Malformed) > 0:
		return "has written a malformed report"
	}
	return text.Escape(text.Clip(w.Spec.Title, 60))
}

func waitsFor(w *ledger.Worker, get Lookup) string {
	var names []string
	for _, n := range WaitsFor(w, get) {
		if before := get(n); before != nil {
			names = append(names, fmt.Sprintf("%s (%s)", before.Name, before.State()))
		}
	}
	switch {
	case len(names) > 0:
		return "after " + strings.Join(names, ", ")
	case w.Spec.NeedsHuman():
		return "ready to start, on a person's word"
	}
	return "ready to start"
}
