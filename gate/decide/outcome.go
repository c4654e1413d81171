package decide

import (
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// An Outcome is how a wait ended.
type Outcome string

// The outcomes.
const (
	Released     Outcome = "released"
	Blocked      Outcome = "blocked"
	Failed       Outcome = "failed"
	Rejected     Outcome = "rejected"
	Inconclusive Outcome = "inconclusive"
	Stalled      Outcome = "stalled"
	Silent       Outcome = "silent"
	WorkerGone   Outcome = "worker_gone"
	Message      Outcome = "message"
	Timeout      Outcome = "timeout"
	Empty        Outcome = "empty"

	// VerifyDue ends no wait: the work must be verified before it can go on.
	VerifyDue Outcome = "verify_due"
)

// Conditions say what releases a gate.
type Conditions struct {
	Until     []worker.Status // done, if empty
	RequirePR bool
	Verify    bool
	Stall     time.Duration
}

// An Event is what has happened to a worker, and when. Its Outcome is empty while there is only waiting to do; At is
// then the time at which that changes by itself, if there is one.
type Event struct {
	Outcome Outcome
	At      time.Time
}

// Evaluate says what has happened in a worker's current round. The verdict is one that the caller knows to be fresh,
// or nil.
func (c Conditions) Evaluate(w *worker.Facts, verdict *worker.Verdict, now time.Time) Event {
	if w.MustBeWaitedFor() {
		return Event{}
	}
	report := w.Report()
	plainDone := &worker.Report{ReportFields: worker.ReportFields{Status: worker.StatusDone}}
	switch {
	case report != nil && c.releases(report):
		if report.Status == worker.StatusDone && c.Verify && !w.Accepted() {
			return evaluateDone(w, verdict)
		}
		return Event{Released, report.At}
	case w.Accepted() && c.releases(plainDone):
		return Event{Released, w.StateSince().At} // a person accepted the work without waiting for a done
	case report != nil && report.State() == worker.Blocked:
		return Event{Blocked, report.At}
	case report != nil && report.Final():
		return Event{Failed, report.At}
	}
	return c.evaluateUnreported(w, now)
}

// evaluateUnreported is Evaluate for a round with no final report.
func (c Conditions) evaluateUnreported(w *worker.Facts, now time.Time) Event {
	state := w.StateSince()
	switch state.State {
	case worker.Stalled:
		due := state.At.Add(c.Stall)
		if now.Before(due) {
			return Event{At: due}
		}
		return Event{Stalled, due}
	case worker.Blocked:
		return Event{Blocked, state.At}
	case worker.Silent:
		return Event{Silent, state.At}
	case worker.Gone, worker.Stopped, worker.Accepted, worker.Landed:
		return Event{WorkerGone, state.At}
	}
	return Event{}
}

// releases reports whether the report is one that the gate waits for. A done also satisfies planned.
func (c Conditions) releases(r *worker.Report) bool {
	if c.RequirePR && r.PR == nil {
		return false
	}
	if slices.Contains(c.Until, r.Status) {
		return true
	}
	doneWillDo := len(c.Until) == 0 || slices.Contains(c.Until, worker.StatusPlanned)
	return r.Status == worker.StatusDone && doneWillDo
}

func evaluateDone(w *worker.Facts, verdict *worker.Verdict) Event {
	report := w.Report()
	switch {
	case verdict == nil || verdict.Report != report.ID:
		return Event{VerifyDue, report.At}
	case verdict.Result == worker.Pass:
		return Event{Released, report.At}
	case verdict.Result == worker.Inconclusive:
		return Event{Inconclusive, report.At}
	}
	return Event{Rejected, report.At}
}
