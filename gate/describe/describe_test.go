package describe_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

type steps = []is.Step

func TestAWorkerInOneLineAndItsNextCommand(t *testing.T) {
	draft := func(w *worker.Facts) { w.Launch.Draft = true }
	shows := func(activity worker.Activity, detail string) steps {
		return steps{is.Working, is.Shows(activity, detail)}
	}
	for _, test := range []struct {
		steps         steps
		summary, next string
	}{
		{nil, "is ready to start", "dispatch --ready"},
		{steps{is.WaitsFor(1)}, "starts after first", "verify first"},
		{steps{is.Working}, "· Goal of a", "gate a"},
		{steps{is.Working, is.Queued(worker.MessageSend)}, "has 1 message queued", "gate a"},
		{steps{is.Blocked}, `says "which?"`, "resume a ANSWER"},
		{steps{is.Rejected}, "did not pass check: exit status 1", "gate a --rework"},
		{steps{is.Inconclusive}, "did not pass check: killed", "verify a --again"},
		{steps{is.Verified}, "· Goal of a", "land a"},
		{steps{is.Verified, is.Held}, "has a person at its pane", "gate a"},
		{steps{is.Undone}, "is no longer on main: its landing was undone", "land a"},
		{shows(worker.AtDialog, "May I?"), `asks "May I?"`, "attach a"},
		{shows(worker.InError, "overloaded"), `shows the error "overloaded"`, "resume a"},
		{shows(worker.UnknownScreen, "x"), "is on an unknown screen", "attach a"},
		{append(shows(worker.Idle, ""), draft), "has a person's unsent text in its prompt", "attach a"},
		{steps{is.Working, is.Silent}, "is idle with no report", "resume a TEXT"},
		{steps{is.Working, is.Exited}, "ended: exit status 1", "resume a"},
		{steps{is.Damaged}, "has a damaged record", "show a"},
	} {
		w, wave := is.New(2, "a", test.steps...), worker.NewWave(is.New(1, "first", is.Done))
		if got := describe.Summary(w, wave).String(); got != test.summary {
			t.Errorf("the summary is %q, want %q", got, test.summary)
		}
		if got := describe.Next(w, wave); got != test.next {
			t.Errorf("%s: next is %q, want %q", test.summary, got, test.next)
		}
	}
}

func TestAUsageLimitSaysWhenItResets(t *testing.T) {
	w := is.New(1, "a", is.Working, is.Shows(worker.InError, "limit reached"))
	w.Launch.ResetsAt = time.Date(2030, time.March, 4, 15, 30, 0, 0, time.Local)
	if reason := w.StallReason(); !strings.HasSuffix(reason, "resets at 15:30 on Mar 4") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestAWorkersWordsAreEscaped(t *testing.T) {
	const clear = "\x1b[2J"
	titled := func(w *worker.Facts) { w.Spec.Title = clear }
	for _, steps := range []steps{
		{titled, is.Working},
		{is.Reported(worker.StatusBlocked, clear)},
		{is.Judged(worker.Fail, worker.StepCheck, clear)},
		{is.Working, is.Shows(worker.AtDialog, clear)},
	} {
		w := is.Stored(is.New(1, "a", steps...))
		handoff := describe.Handoff{Ledger: w.Ledger, Owners: []describe.OwnerStatus{{}}, Workers: []*ledger.Worker{w}}
		if words := describe.Detail(&w.Facts, worker.NewWave()) + handoff.Text(); strings.Contains(words, "\x1b") {
			t.Errorf("%q has an escape character", words)
		}
	}
}

func TestEachOutcomeHasItsExitCode(t *testing.T) {
	for _, test := range []struct {
		outcome decide.Outcome
		steps   steps
		want    apperr.Kind
	}{
		{decide.Released, steps{is.Done}, 0},
		{decide.Empty, nil, apperr.Usage},
		{decide.Blocked, steps{is.Blocked}, apperr.NeedsPerson},
		{decide.Stalled, steps{is.Working, is.Shows(worker.AtDialog, "")}, apperr.NeedsPerson},
		{decide.Silent, steps{is.Working, is.Silent}, apperr.Retry},
		{decide.WorkerGone, steps{is.Working, is.Exited}, apperr.Retry},
		{decide.Message, nil, apperr.Retry},
		{decide.Timeout, nil, apperr.Retry},
		{decide.Failed, steps{is.Failed}, apperr.Rejected},
		{decide.Rejected, steps{is.Rejected}, apperr.Rejected},
		{decide.Inconclusive, steps{is.Inconclusive}, apperr.Rejected},
	} {
		w := is.Stored(is.New(1, "a", test.steps...))
		err := describe.OutcomeError(gate.Result{Outcome: test.outcome, Target: w, Verdict: w.Verdict()})
		if got := apperr.KindOf(err); got != test.want {
			t.Errorf("%s exits %d, want %d: %v", test.outcome, got, test.want, err)
		}
	}
}
