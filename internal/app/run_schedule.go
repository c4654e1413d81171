package app

import (
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// turnGrace is how long a worker that has reported keeps its slot, while its turn or its process runs on.
const turnGrace = 5 * time.Second

// A schedule decides which jobs a run begins. It starts nothing itself. Its maps are by worker number.
type schedule struct {
	options   RunOptions
	confirmed bool // needs-human work may start
	breakAt   int  // the first worker with session-break that was open when the run began, or 0

	workers  []*ledger.Worker
	get      gate.Lookup
	reviewOf map[int]*ledger.Worker
	verified map[int]bool // in this run
	running  map[int]job
	failed   map[int]jobResult // not tried again until the retry key changes
}

// A job is one step that a run takes for a worker.
type job struct {
	action   gate.Action
	worker   *ledger.Worker
	review   *ledger.Worker // the worker's paired review, or nil
	retryKey string         // as it was when the job began
}

type jobResult struct {
	job
	err error
}

// takesSlot reports whether the job sets an agent to work.
func (j job) takesSlot() bool {
	return j.action != gate.Verify && j.action != gate.Accept && j.action != gate.Land
}

// rank orders jobs: work that has begun is finished first, then reviews start, and then new workers.
func (j job) rank() int {
	switch {
	case j.action != gate.Start:
		return 0
	case j.worker.Spec.Subject != 0:
		return 1
	}
	return 2
}

func newSchedule(o RunOptions, workers []*ledger.Worker) *schedule {
	s := &schedule{
		options: o, workers: workers, verified: map[int]bool{}, running: map[int]job{}, failed: map[int]jobResult{},
	}
	for _, w := range workers {
		if s.breakAt == 0 && w.Spec.SessionBreak && !w.Closed() {
			s.breakAt = w.Number
		}
	}
	return s
}

func (s *schedule) setWorkers(workers []*ledger.Worker, l *ledger.Ledger) {
	s.workers, s.get, s.reviewOf = workers, gate.NewLookup(l, workers), map[int]*ledger.Worker{}
	for _, w := range workers {
		s.reviewOf[w.Spec.Subject] = w
	}
}

// A pass is what a run does after one reading of its workers.
type pass struct {
	jobs        []job // to begin now
	keepWaiting bool
	alarm       time.Time // when to read the workers again, even if nothing has changed
}

// next chooses the jobs to begin, and records them as running.
func (s *schedule) next(now time.Time) pass {
	next := pass{alarm: now.Add(time.Minute)}
	var due []job
	freeSlots := s.options.Jobs
	for _, w := range s.workers {
		j, isRunning := s.running[w.Number]
		if !isRunning {
			j = s.jobFor(w, now)
		}
		if !isRunning && j.action != "" {
			due = append(due, j)
		}
		atWork, until := s.atWork(w, now)
		if !until.IsZero() && until.Before(next.alarm) {
			next.alarm = until
		}
		// A worker keeps its slot while it is verified, so that a rework need not wait for one.
		if atWork || j.action == gate.Verify || (isRunning && j.takesSlot()) {
			freeSlots--
		}
		if atWork || w.Checking || isHeld(w) {
			next.keepWaiting = true
		}
	}
	slices.SortStableFunc(due, func(a, b job) int { return a.rank() - b.rank() })
	for _, j := range due {
		if j.takesSlot() {
			if freeSlots < 1 {
				continue
			}
			freeSlots--
		}
		s.running[j.worker.Number] = j
		next.jobs = append(next.jobs, j)
	}
	next.keepWaiting = next.keepWaiting || len(s.running) > 0
	return next
}

func isHeld(w *ledger.Worker) bool { return w.HeldByPerson() && !w.Closed() }

// finish records the end of a job.
func (s *schedule) finish(result jobResult) {
	number := result.worker.Number
	if result.action == gate.Verify {
		s.verified[number] = true
	}
	delete(s.running, number)
	delete(s.failed, number)
	if result.err != nil {
		s.failed[number] = result
	}
}

func (s *schedule) evaluate(w *ledger.Worker, now time.Time) gate.Event {
	return gate.Conditions{Rework: true, Stall: s.options.Stall}.Evaluate(w, w.Verdict(), now)
}

// atWork reports whether the worker's agent fills a slot. If that ends by itself at some time, it returns that too.
func (s *schedule) atWork(w *ledger.Worker, now time.Time) (atWork bool, until time.Time) {
	if w.IsBeingRestarted() {
		return true, now.Add(ledger.RestartPoll)
	}
	if !w.Live || w.LoadErr != nil {
		return false, time.Time{}
	}
	if final := w.Final(); final != nil {
		until = final.At.Add(turnGrace)
		atWork = w.Launch.Activity == ledger.Busy && now.Before(until)
	} else {
		event := s.evaluate(w, now)
		atWork, until = event.Outcome == "", event.At
	}
	if !atWork {
		return false, time.Time{}
	}
	return true, until
}

// jobFor returns the job that is due for a worker. Its action is empty if there is none.
func (s *schedule) jobFor(w *ledger.Worker, now time.Time) job {
	key := s.retryKey(w)
	if s.failed[w.Number].retryKey == key {
		return job{}
	}
	return job{action: s.actionFor(w, now), worker: w, review: s.reviewOf[w.Number], retryKey: key}
}

// actionFor narrows what is due for a worker to what a run does unasked.
func (s *schedule) actionFor(w *ledger.Worker, now time.Time) gate.Action {
	if w.Accepted() && w.Spec.Subject == 0 {
		if s.options.Land && isUnlanded(w) && w.UndoneLanding == nil {
			return gate.Land
		}
		return ""
	}
	step, outcome := gate.Due(w, s.reviewOf[w.Number], s.get), s.evaluate(w, now).Outcome
	isOwnStep := step.Worker == w
	switch {
	case isOwnStep && step.Action == gate.Start && s.mayStart(w):
		return gate.Start
	case isOwnStep && (step.Action == gate.RerunReview || step.Action == gate.Relaunch):
		return step.Action
	case w.Spec.Subject != 0 || w.Closed():
		return "" // the reviewed worker's jobs send a review's findings and close it
	case step.Action == gate.Verify || step.Action == gate.AwaitVerdict:
		return gate.Verify
	case outcome == gate.Inconclusive && !s.verified[w.Number]:
		return gate.Verify // the cause may have been fixed since an earlier run
	case step.Action == gate.Rework || step.Action == gate.SendFindings:
		return step.Action
	case outcome != gate.Released:
		return ""
	case step.Action == gate.Accept || step.Action == gate.Land || step.Action == gate.AddReview:
		// For AddReview this fails, and the error says how to add the review.
		if s.options.Land && gate.ProducesCommit(w) {
			return gate.Land
		}
		return gate.Accept
	}
	return ""
}

func (s *schedule) mayStart(w *ledger.Worker) bool {
	for _, number := range w.Spec.After {
		// A predecessor that is being landed is accepted already, but may still be sent back.
		if _, isRunning := s.running[number]; isRunning {
			return false
		}
	}
	isConfirmed := s.confirmed || !w.Spec.NeedsHuman()
	return isConfirmed && !s.isPastBreak(w)
}

// isPastBreak reports whether a session-break keeps the worker from starting in this run.
func (s *schedule) isPastBreak(w *ledger.Worker) bool {
	if s.breakAt == 0 || w.Spec.Subject != 0 {
		return false
	}
	return w.Number > s.breakAt || s.get(s.breakAt).Closed()
}

// retryKey holds all that a worker's next job depends on.
func (s *schedule) retryKey(w *ledger.Worker) string {
	key := fmt.Sprint(w.RoundNumber(), w.FinalID())
	if review := s.reviewOf[w.Number]; review != nil {
		key += fmt.Sprint(review.RoundNumber(), review.FinalID())
	}
	for _, number := range w.Spec.After {
		if predecessor := s.get(number); predecessor != nil {
			key += fmt.Sprint(predecessor.Accepted(), predecessor.RoundNumber(), hasLanded(predecessor))
		}
	}
	return key
}

// hasLanded reports whether the worker's round was landed, even if that was undone since.
func hasLanded(w *ledger.Worker) bool { return w.State() == ledger.Landed || w.UndoneLanding != nil }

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
	case failure.retryKey == s.retryKey(w):
		return failure.err
	case s.options.Land && w.UndoneLanding != nil:
		return apperr.Errorf("the landing of worker %q was undone, and a run does not land it again", w.Name).
			WithKind(apperr.NeedsPerson).WithHint(`"wavedeck land %s" does`, w.Name)
	case w.Accepted() || hasApproved || reviews.IsForOldRound(w, s.get(w.Spec.Subject)):
		return nil
	case state == ledger.Waiting:
		return s.whyWaiting(w)
	case state == ledger.Gone && len(w.Rounds) == 0:
		return panes.StartError(w)
	case outcome == gate.Released && review != nil && review.Closed():
		return apperr.Errorf("worker %q has no approval, and its review is closed", w.Name).
			WithHint("wavedeck %s", describe.Next(w, s.get))
	}
	return describe.OutcomeError(gate.Result{Outcome: outcome, Target: w, Verdict: w.Verdict()})
}

func (s *schedule) whyWaiting(w *ledger.Worker) error {
	if s.isPastBreak(w) {
		return nil
	}
	waitsFor := gate.WaitsFor(w, s.get)
	if len(waitsFor) == 0 {
		return needsHumanError(w)
	}
	for _, number := range waitsFor {
		isInRun := slices.ContainsFunc(s.workers, func(other *ledger.Worker) bool { return other.Number == number })
		if other := s.get(number); !isInRun && other != nil {
			return apperr.Errorf("worker %q waits for %q, which is not in this run", w.Name, other.Name).
				WithKind(apperr.Retry)
		}
	}
	return nil
}
