// Package gate waits for workers. What it answers is a pure function of the ledger, so it misses no report, consumes
// none, and can be killed and run again. It says what is due, and starts no worker.
package gate

import (
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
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

	// These end no wait: something must be done before it can go on.
	VerifyDue Outcome = "verify_due"
	ReworkDue Outcome = "rework_due"
	ResumeDue Outcome = "resume_due"
)

// Conditions say what releases a gate.
type Conditions struct {
	Until     []ledger.Status // done, if empty
	RequirePR bool
	Verify    bool
	Rework    bool // implies Verify
	Stall     time.Duration
}

// An Event is what has happened to a worker, and when. Its Outcome is empty while there is only waiting to do; At is
// then the time at which that changes by itself, if there is one.
type Event struct {
	Outcome Outcome
	At      time.Time
}

// Evaluate says what has happened in a worker's current round. The verdict is one that the caller knows to be fresh, or nil.
func (t Conditions) Evaluate(w *ledger.Worker, verdict *ledger.Verdict, now time.Time) Event {
	report := w.Report()
	switch {
	case report != nil && t.releases(report):
		if report.Status == ledger.StatusDone && (t.Verify || t.Rework) && !w.Accepted() {
			return t.evaluateDone(w, verdict)
		}
		return Event{Released, report.At}
	case w.Accepted() && t.releases(&ledger.Report{ReportFields: ledger.ReportFields{Status: ledger.StatusDone}}):
		return Event{Released, w.StateSince().At} // a person took the work without waiting for a done
	case report != nil && report.Status == ledger.StatusBlocked:
		return Event{Blocked, report.At}
	case report != nil && report.Final():
		return Event{Failed, report.At}
	}
	switch state := w.StateSince(); state.State {
	case ledger.Stalled:
		due := state.At.Add(t.Stall)
		if now.Before(due) {
			return Event{At: due}
		}
		return Event{Stalled, due}
	case ledger.Silent:
		return Event{Silent, state.At}
	case ledger.Gone:
		if t.Rework && needsRelaunch(w) {
			return Event{ResumeDue, state.At}
		}
		return Event{WorkerGone, state.At}
	case ledger.Stopped, ledger.Accepted, ledger.Landed:
		return Event{WorkerGone, state.At}
	}
	return Event{}
}

func (t Conditions) releases(r *ledger.Report) bool {
	wanted := slices.Contains(t.Until, r.Status) ||
		r.Status == ledger.StatusDone && (len(t.Until) == 0 || slices.Contains(t.Until, ledger.StatusPlanned))
	return wanted && (r.PR != nil || !t.RequirePR)
}

func (t Conditions) evaluateDone(w *ledger.Worker, verdict *ledger.Verdict) Event {
	report := w.Report()
	switch {
	case verdict == nil || verdict.Report != report.ID:
		return Event{VerifyDue, report.At}
	case verdict.Result == ledger.Pass:
		return Event{Released, report.At}
	case verdict.Result == ledger.Inconclusive:
		return Event{Inconclusive, report.At}
	case t.Rework && w.MayRework() && !conflicts(verdict):
		return Event{ReworkDue, report.At}
	}
	return Event{Rejected, report.At}
}

// conflicts reports a merge conflict, which is not reworked: it needs both sides' intent.
func conflicts(v *ledger.Verdict) bool {
	return slices.ContainsFunc(v.Steps, func(s ledger.VerdictStep) bool { return s.Name == "merge" && s.Result == ledger.Fail })
}

// needsRelaunch reports a message of wavedeck's own for which no agent has been launched: the old one exited before it
// could be typed, or its sender was killed.
func needsRelaunch(w *ledger.Worker) bool {
	return len(w.Queue) > 0 && (w.Queue[0].Kind == ledger.MessageRework || w.Queue[0].Kind == ledger.MessageReview) && !w.Launch.At.After(w.Queue[0].QueuedAt)
}
