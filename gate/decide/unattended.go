package decide

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// DefaultBackoff is the first wait after an error of an agent's provider. It doubles each time, up to maxBackoff.
const DefaultBackoff = 30 * time.Second

const maxBackoff = 15 * time.Minute

// recoveryFor returns what an unattended run does for a worker that would otherwise need a person. If that is not due
// yet, it returns when it will be.
func (d *decision) recoveryFor(w *worker.Facts) (action Action, dueAt time.Time) {
	if w.Closed() || w.Restarting {
		return "", time.Time{}
	}
	if w.Live && w.Launch != nil && w.Launch.Attended {
		return "", time.Time{} // a person has it in hand
	}
	switch state := w.StateSince(); {
	case d.FullDisk.mayHaveEnded(w, state):
		action = CarryOn
	case !d.Unattended:
	case w.IsStalledOnError() && !w.Launch.Retrying:
		action, dueAt = CarryOn, w.Stall().ResetsAt
		if !dueAt.After(state.At) {
			dueAt = state.At.Add(d.backoff(errorsInARow(w)))
		}
	case state.State == worker.Gone && len(w.Queue) > 0: // its agent did not start
		if restarts := w.RestartsInARow(); restarts < w.Spec.Attempts-1 || (restarts > 0 && state.At.Before(d.Began)) {
			action, dueAt = Retry, state.At.Add(d.backoff(restarts))
		}
	case state.State == worker.Rejected && w.Verdict().Conflicts() && (w.LostARace() || w.MayRework()):
		action = Merge
	case !w.MayRework():
	case state.State == worker.Gone || state.State == worker.Silent:
		action = Retry
	case state.State == worker.Done && workerCanMend(w.Verdict()):
		action = Rework
	}
	if d.now.Before(dueAt) {
		return "", dueAt
	}
	return action, time.Time{}
}

// A FullDisk is the latest time during which a watching run saw a disk full.
type FullDisk struct {
	From  time.Time // when the disk last had room before that
	Until time.Time
	Lasts bool
}

// mayHaveEnded reports whether the disk may have kept a worker from reporting, which is no fault of the worker's.
func (full FullDisk) mayHaveEnded(w *worker.Facts, state worker.Transition) bool {
	if (state.State != worker.Gone && state.State != worker.Silent) || w.MayLackBrief() {
		return false
	}
	hasBegunSince := w.Launch.At.After(full.Until) || (w.Current() != nil && w.Current().TypedAt.After(full.Until))
	isUnrecorded := !w.Live && w.Launch.Exit == nil
	return !full.Until.IsZero() && !hasBegunSince && (isUnrecorded || state.At.After(full.From))
}

// workerCanMend reports whether a verdict is inconclusive for such things as conflict markers, which the worker can mend.
// A check that the work has redefined is for a person to judge.
func workerCanMend(v *worker.Verdict) bool {
	return v != nil && v.DoubtsWork() && v.Problem().Name != worker.StepCheck
}

// backoff returns the wait that follows so many earlier waits.
func (p Policy) backoff(earlier int) time.Duration {
	return doubled(p.Backoff, earlier, max(maxBackoff, p.Backoff))
}

// errorsInARow counts the worker's latest rounds that were each opened to carry on after an error.
func errorsInARow(w *worker.Facts) (count int) {
	for count < len(w.Rounds) && w.Rounds[len(w.Rounds)-1-count].Kind == worker.MessageCarryOn {
		count++
	}
	return count
}

// waitsInSlot reports whether a worker keeps its slot while it waits out an error. Otherwise an outage would start the
// whole backlog. A usage limit holds back its agent instead, and an error that lasts must not block other work for ever.
func (d *decision) waitsInSlot(w *worker.Facts) bool {
	if !d.Unattended || !w.IsStalledOnError() || w.AtUsageLimit(d.now) || d.backoff(errorsInARow(w)) >= maxBackoff {
		return false
	}
	until := w.Stall().Since.Add(maxBackoff)
	d.wakeAt(until)
	return d.now.Before(until)
}
