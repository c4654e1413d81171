package app

import (
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// DefaultBackoff is the first wait after an error of an agent's provider. It doubles each time, up to maxBackoff.
const DefaultBackoff = 30 * time.Second

const maxBackoff = 15 * time.Minute

// recoveryFor returns what an unattended run does for a worker that would otherwise need a person. If that is not due
// yet, it returns when it will be.
func (s *schedule) recoveryFor(w *ledger.Worker, now time.Time) (action gate.Action, dueAt time.Time) {
	if !s.options.Unattended || w.Closed() || w.IsBeingRestarted() || s.lostTo(w) != nil {
		return "", time.Time{}
	}
	if w.Live && w.Launch != nil && w.Launch.Attended {
		return "", time.Time{} // a person has it in hand
	}
	switch state := w.StateSince(); {
	case isStalledOnError(w) && !w.Launch.Retrying:
		action, dueAt = actionCarryOn, w.Stall().ResetsAt
		if !dueAt.After(state.At) {
			dueAt = state.At.Add(s.backoff(errorsInARow(w)))
		}
	case state.State == ledger.Gone && len(w.Queue) > 0:
		// Its agent did not start. Another try needs no new message, so the record cannot count it.
		if restarts := s.restarts[w.Number]; restarts < w.Spec.Attempts-1 {
			action, dueAt = actionRetry, state.At.Add(s.backoff(restarts))
		}
	case !w.MayRework():
	case state.State == ledger.Gone || state.State == ledger.Silent:
		action = actionRetry
	case state.State == ledger.Rejected && w.Verdict().Conflicts():
		action = gate.Merge
	case state.State == ledger.Done && hasLeftAMess(w.Verdict()):
		action = gate.Rework
	}
	if now.Before(dueAt) {
		return "", dueAt
	}
	return action, time.Time{}
}

// hasLeftAMess reports whether a verdict is inconclusive for such things as conflict markers, which the worker can mend.
// A check that the work has redefined is for a person to judge.
func hasLeftAMess(v *ledger.Verdict) bool {
	return v != nil && v.DoubtsWork() && v.Problem().Name != ledger.StepCheck
}

// backoff returns the wait that follows so many earlier waits.
func (s *schedule) backoff(earlier int) time.Duration {
	wait, longest := s.options.Backoff, max(maxBackoff, s.options.Backoff)
	for ; earlier > 0 && wait < longest; earlier-- {
		wait *= 2
	}
	return min(wait, longest)
}

// errorsInARow counts the worker's latest rounds that were each opened to carry on after an error.
func errorsInARow(w *ledger.Worker) (count int) {
	for count < len(w.Rounds) && w.Rounds[len(w.Rounds)-1-count].Kind == ledger.MessageCarryOn {
		count++
	}
	return count
}

// waitsInSlot reports whether a worker keeps its slot while it waits out an error. Otherwise an outage would start the
// whole backlog. A usage limit holds back its agent instead, and an error that lasts must not block other work for ever.
func (s *schedule) waitsInSlot(w *ledger.Worker, now time.Time) bool {
	if !s.options.Unattended || !isStalledOnError(w) || w.AtUsageLimit(now) {
		return false
	}
	return s.backoff(errorsInARow(w)) < maxBackoff && now.Sub(w.Stall().Since) < maxBackoff
}

// agentsAtLimit returns the agents that a worker of the run has found at a usage limit.
func (s *schedule) agentsAtLimit(now time.Time) map[string]bool {
	agents := map[string]bool{}
	for _, w := range s.workers {
		if w.Live && w.AtUsageLimit(now) {
			agents[w.Spec.Agent] = true
		}
	}
	return agents
}
