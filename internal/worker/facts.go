// Package worker is the model: what is stored of a worker, and all that follows from it. It does no I/O and reads no
// clock. Package ledger reads and writes it.
package worker

import (
	"slices"
	"time"
)

// A Label names a worker in its repository. The number is never used again.
type Label struct {
	Number int
	Name   string
}

// Facts are a worker's record, together with what was observed of it at one moment. Treat them as read-only.
type Facts struct {
	Label
	Record
	LoadErr  error // why the record could not be read; the Record is then empty
	Live     bool  // its host runs and its agent has not exited
	Checking bool
	// Restarting means that a worker which is gone is only between two launches.
	Restarting  bool
	LastFailure *Failure
	Reports     []Report // of the round that owns the reports folder, oldest first
	Malformed   []Malformed
	SeenAt      time.Time
	Pushed      *Pushed // nil unless its work goes to a remote

	Placement   *Placement // nil unless it has been given to another machine
	LinkStatus  LinkStatus // if NeedsLink
	Unreachable bool       // its machine does not answer, so all else is as it was last heard

	// UndoneLanding is set by changes.ObserveLandings: the landing of this round, which the base no longer has.
	UndoneLanding *Landing

	HasHost bool // a process holds its host lock, here or on its machine
}

// Report returns the report that stands in the current round: the latest final one, else the latest. It is nil while
// a message is on its way.
func (w *Facts) Report() *Report {
	if w.RoundUnopened() || len(w.Reports) == 0 {
		return nil
	}
	for i, report := range slices.Backward(w.Reports) {
		if report.Final() {
			return &w.Reports[i]
		}
	}
	return &w.Reports[len(w.Reports)-1]
}

// Final returns the report that stands if it is a final one, and nil otherwise.
func (w *Facts) Final() *Report {
	if report := w.Report(); report != nil && report.Final() {
		return report
	}
	return nil
}

// WaitsForPerson reports whether the worker is interactive, and is between two of the person's prompts. wavedeck cannot
// see the turns of a plain command, so that always counts as waiting.
func (w *Facts) WaitsForPerson() bool {
	if !w.Spec.Interactive || !w.Live || w.Launch == nil || w.RoundUnopened() {
		return false
	}
	return w.Launch.Activity == Idle || !w.Spec.Can().ShowTurns
}

// FinalID returns the ID of the final report that stands, or the empty string.
func (w *Facts) FinalID() string {
	if final := w.Final(); final != nil {
		return final.ID
	}
	return ""
}

// MayLackBrief reports whether the worker is silent, and was never seen to take its brief.
func (w *Facts) MayLackBrief() bool {
	return w.State() == Silent && len(w.Rounds) == 1 && w.Delivery() == Unconfirmed
}

// FinalsOf returns the final reports of a round, counted from 1, oldest first.
func (w *Facts) FinalsOf(round int) []Report {
	if round == w.LastOpened() {
		return slices.DeleteFunc(slices.Clone(w.Reports), func(r Report) bool { return !r.Final() })
	}
	return w.Rounds[round-1].Finals
}

// Verdict returns the verdict on the report that stands, or nil if that has none yet.
func (w *Facts) Verdict() *Verdict {
	if report := w.Final(); report != nil {
		if v := w.Current().Verdict; v != nil && v.Report == report.ID {
			return v
		}
	}
	return nil
}

// MayEndAgent reports whether the worker is accepted or landed, and has an agent that no person is using.
func (w *Facts) MayEndAgent() bool {
	if !w.Accepted() || !w.Live || w.Launch == nil || !w.Spec.Can().KeepConversation || w.Unreachable {
		return false
	}
	return !w.Launch.Attended && !w.Launch.Draft && !w.HeldByPerson()
}

// IsOver reports whether nothing more can happen to the worker.
func (w *Facts) IsOver() bool { return w.Pruned() && !w.HasHost && !w.IsElsewhere() }

// RestartPoll is how soon to read a worker that is Restarting again. The release of a lock makes no file event.
const RestartPoll = 100 * time.Millisecond
