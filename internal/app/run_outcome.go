package app

import (
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
)

// unfinishedErrors joins the reasons why workers did not finish.
func (s *schedule) unfinishedErrors(now time.Time) error {
	errs := make([]error, len(s.workers))
	for i, w := range s.workers {
		errs[i] = s.whyUnfinished(w, now)
	}
	return apperr.Join(errs)
}

// whyUnfinished returns nil for a finished worker, and for one that only waits for another worker of the run.
func (s *schedule) whyUnfinished(w *ledger.Worker, now time.Time) error {
	state, outcome, review := w.State(), s.evaluate(w, now).Outcome, s.reviewOf[w.Number]
	hasApproved := w.Spec.Subject != 0 && state == ledger.Done
	switch failure := s.failed[w.Number]; {
	case w.LoadErr != nil:
		return w.LoadErr
	case w.Pruned(), s.lostTo(w) != nil, w.IsWithdrawn():
		return nil
	case failure.retryKey == s.retryKey(w):
		return failure.err
	case s.options.Land && w.UndoneLanding != nil:
		return apperr.Errorf("the landing of worker %q was undone, and a run does not land it again", w.Name).
			WithKind(apperr.NeedsPerson).WithHint(`"wavedeck land %s" does`, w.Name)
	case state != ledger.Waiting && s.jobFor(w, now).takesSlot() && s.isOverBudget():
		return apperr.Errorf("worker %q is %s, and the run has used its token budget", w.Name, state).WithKind(apperr.Retry)
	case s.options.PR && w.Accepted():
		return whyPullNeedsPerson(w)
	case w.Accepted() || hasApproved || reviews.IsForOldRound(w, s.get(w.Spec.Subject)):
		return nil
	case state == ledger.Unreachable:
		return fmt.Errorf("worker %q: %w", w.Name, w.LinkErr())
	case state == ledger.Waiting:
		return s.whyWaiting(w, now)
	case state == ledger.Gone && len(w.Rounds) == 0:
		return panes.StartError(w)
	case outcome == gate.Released && review != nil && review.Closed():
		return apperr.Errorf("worker %q has no approval, and its review is closed", w.Name).
			WithHint("wavedeck %s", describe.Next(w, s.get))
	}
	return describe.OutcomeError(gate.Result{Outcome: outcome, Target: w, Verdict: w.Verdict()})
}

func (s *schedule) whyWaiting(w *ledger.Worker, now time.Time) error {
	if s.isPastBreak(w) {
		return nil
	}
	waitsFor := gate.WaitsFor(w, s.get)
	notStarted := func(why string) error {
		return apperr.Errorf("worker %q was not started, as %s", w.Name, why).WithKind(apperr.Retry)
	}
	switch {
	case len(waitsFor) > 0:
	case s.isOverBudget():
		return notStarted("the run has used its token budget")
	case s.agentsAtLimit(now)[w.Spec.Agent]:
		return notStarted(w.Spec.Agent + " is at a usage limit")
	case s.mayStart(w):
		return notStarted(fmt.Sprintf("machine %q has no free slot", w.MachineName()))
	default:
		return needsHumanError(w)
	}
	for _, number := range waitsFor {
		if other := s.get(number); !s.isInRun[number] && other != nil {
			return apperr.Errorf("worker %q waits for %q, which is not in this run", w.Name, other.Name).
				WithKind(apperr.Retry)
		}
	}
	return nil
}

// cutShortErrors is unfinishedErrors for a run that was ended early. The workers that could have gone on share one error.
func (s *schedule) cutShortErrors(now time.Time, cause string) error {
	var errs []error
	var cutShort []*ledger.Worker
	for _, w := range s.workers {
		atWork, _ := s.atWork(w, now)
		hasNextStep := s.jobFor(w, now).action != "" && (!w.Accepted() || s.isDue(w))
		if _, dueAt := s.recoveryFor(w, now); !dueAt.IsZero() || (s.followsPull(w) && awaitsCI(w.PullRequest(), s.options.Poll)) {
			hasNextStep = true
		}
		if hasNextStep || (atWork && !w.Accepted()) {
			cutShort = append(cutShort, w)
		} else {
			errs = append(errs, s.whyUnfinished(w, now))
		}
	}
	if len(cutShort) > 0 {
		errs = append(errs, apperr.Errorf("%s, with %s unfinished", cause, text.QuoteList(gate.Names(cutShort))).
			WithKind(apperr.Retry).WithHint("the agents that are at work go on; run it again to take them up"))
	}
	return apperr.Join(errs)
}
