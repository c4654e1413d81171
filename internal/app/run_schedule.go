package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/worktree/github"
)

// turnGrace is how long a worker that has reported keeps its slot, while its turn or its process runs on.
const turnGrace = 5 * time.Second

// slotPoll is how soon a run looks again for a slot that a worker outside the run may have freed.
const slotPoll = 5 * time.Second

// A schedule decides which jobs a run begins. It starts nothing itself. Its maps are by worker number.
type schedule struct {
	options  RunOptions
	delivery delivery
	breakAt  int // the first worker with session-break that was open when the run took it up, or 0

	workers   []*ledger.Worker
	get       gate.Lookup
	isInRun   map[int]bool
	reviewOf  map[int]*ledger.Worker
	winners   map[ledger.Group]*ledger.Worker
	outsiders []*ledger.Worker // rivals that had closed before the run took up their group
	restarts  map[int]int      // of an agent that did not start
	tokens    map[int]tokenCount
	confirmed map[int]bool // a person has agreed to start it
	verified  map[int]bool // in this run
	running   map[int]job
	failed    map[int]failure
	// noShortcut has the retry key under which a shortcut failed. See job.isShortcut.
	noShortcut map[int]string

	// fullAt says when a start last found no slot, by the machine that its brief asks for.
	fullAt map[string]time.Time

	deliveringSince time.Time // when the delivery that is under way began, or zero
}

func newSchedule(o RunOptions, d delivery) *schedule {
	return &schedule{
		options: o, delivery: d, isInRun: map[int]bool{}, confirmed: map[int]bool{}, verified: map[int]bool{},
		running: map[int]job{}, failed: map[int]failure{}, noShortcut: map[int]string{},
		restarts: map[int]int{}, tokens: map[int]tokenCount{}, fullAt: map[string]time.Time{},
	}
}

// add takes up those of the workers that are new to the run.
func (s *schedule) add(workers []*ledger.Worker) {
	for _, w := range workers {
		if s.isInRun[w.Number] {
			continue
		}
		s.isInRun[w.Number] = true
		s.workers = append(s.workers, w)
		rivals, _ := w.Rivals() // without them, landing still refuses a second worker of the group
		s.outsiders = append(s.outsiders, slices.DeleteFunc(rivals, func(rival *ledger.Worker) bool {
			return rival.State() != ledger.Landed
		})...)
		if s.breakAt == 0 && w.Spec.SessionBreak && !w.Closed() {
			s.breakAt = w.Number
		}
	}
}

// setWorkers replaces the run's workers with a newer reading of them.
func (s *schedule) setWorkers(workers []*ledger.Worker, l *ledger.Ledger) {
	s.workers, s.get, s.reviewOf = workers, gate.NewLookup(l, workers), map[int]*ledger.Worker{}
	for _, w := range workers {
		if w.Spec.Subject != 0 {
			s.reviewOf[w.Spec.Subject] = w
		}
	}
	s.winners = ledger.Winners(slices.Concat(workers, s.outsiders))
}

// lostTo returns the rival whose work the run has taken in place of this worker's, or of the one that it reviews.
func (s *schedule) lostTo(w *ledger.Worker) *ledger.Worker {
	w = cmp.Or(s.get(w.Spec.Subject), w)
	winner := s.winners[w.Spec.Group]
	if winner == nil || winner.Number == w.Number || s.isDue(winner) {
		return nil
	}
	return winner
}

// isRivalAhead keeps a second worker of a group from being accepted.
func (s *schedule) isRivalAhead(w *ledger.Worker) bool {
	if !w.InGroup() {
		return false
	}
	for _, j := range s.running {
		if (j.action == gate.Accept || j.action == actionDeliver) && j.worker.Spec.Group == w.Spec.Group {
			return true
		}
	}
	winner := s.winners[w.Spec.Group]
	return winner != nil && winner.Number != w.Number
}

// A pass is what a run does after one reading of its workers.
type pass struct {
	jobs         []job // to begin now
	keepWaiting  bool
	isOverBudget bool      // the token budget has held back a job
	alarm        time.Time // when to read the workers again, even if nothing has changed
}

// wakeAt brings the alarm forward. It ignores the zero time.
func (p *pass) wakeAt(t time.Time) {
	if !t.IsZero() && t.Before(p.alarm) {
		p.alarm = t
	}
}

// next chooses the jobs to begin, and records them as running. Work that has begun is finished first, then reviews
// start, and then new workers. A pass hardly looks at a worker that is finished, or that has no slot to start in.
func (s *schedule) next(now time.Time) pass {
	next := pass{alarm: now.Add(time.Minute)}
	var due []job
	var waitingReviews, waitingOthers []*ledger.Worker
	freeSlots, hasSlot := s.options.Jobs, map[int]bool{}
	for _, w := range s.workers {
		j, isRunning := s.running[w.Number]
		isWaiting := !isRunning && w.Launch == nil && w.State() == ledger.Waiting && s.lostTo(w) == nil
		switch {
		case isWaiting && w.Spec.Subject != 0:
			waitingReviews = append(waitingReviews, w)
			continue
		case isWaiting:
			waitingOthers = append(waitingOthers, w)
			continue
		case !isRunning && s.isFinished(w):
			continue
		case !isRunning:
			j = s.jobFor(w, now)
			due = append(due, j)
		}
		atWork, until := s.atWork(w, now)
		_, recoveryAt := s.recoveryFor(w, now)
		next.wakeAt(until)
		next.wakeAt(recoveryAt)
		if atWork || s.keepsSlot(j) || (isRunning && j.takesSlot()) || s.waitsInSlot(w, now) {
			freeSlots--
			hasSlot[w.Number] = true
		}
		if f := s.failed[w.Number]; f.retryAt.After(now) {
			next.wakeAt(f.retryAt)
			next.keepWaiting = next.keepWaiting || f.isAwaited
		}
		if s.followsPull(w) && awaitsCI(w.PullRequest(), s.options.Poll) {
			next.keepWaiting = true
		}
		retriesByItself := s.options.Unattended && isStalledOnError(w) && w.Launch.Retrying
		if atWork || w.Checking || w.MustBeWaitedFor() || !recoveryAt.IsZero() || retriesByItself {
			next.keepWaiting = true
		}
	}
	isOverBudget := sync.OnceValue(s.isOverBudget)
	begin := func(j job) {
		needsSlot := j.takesSlot() && (j.action != actionCarryOn || !hasSlot[j.worker.Number])
		switch {
		case j.action == "", needsSlot && freeSlots < 1:
			return
		case j.takesSlot() && isOverBudget():
			next.isOverBudget = true
			return
		case (j.action == gate.Accept || j.action == actionDeliver && !s.delivery.movesBase) && s.isRivalAhead(j.worker):
			return
		case needsSlot:
			freeSlots--
		}
		j.retryKey = s.retryKey(j.worker)
		s.running[j.worker.Number] = j
		next.jobs = append(next.jobs, j)
	}
	for _, j := range s.queueDeliveries(due, now, &next) {
		begin(j)
	}
	atLimit := s.agentsAtLimit(now)
	for _, w := range slices.Concat(waitingReviews, waitingOthers) {
		if freeSlots < 1 {
			break
		}
		if retryAt := s.fullAt[w.Spec.Machine].Add(slotPoll); now.Before(retryAt) && w.Spec.Subject == 0 {
			next.wakeAt(retryAt)
			next.keepWaiting = next.keepWaiting || s.awaitsSlot()
		} else if !atLimit[w.Spec.Agent] {
			begin(s.jobFor(w, now))
		}
	}
	next.keepWaiting = next.keepWaiting || len(s.running) > 0
	return next
}

// awaitsSlot reports whether a slot may come free with no person's help, though no worker of the run is at work.
// One that is held by a worker of the run which needs a person will not.
func (s *schedule) awaitsSlot() bool {
	return s.isPatient() && !slices.ContainsFunc(s.workers, func(w *ledger.Worker) bool { return w.Live && !w.Closed() })
}

// isFinished reports whether the run has nothing more to do for the worker, as it now is.
func (s *schedule) isFinished(w *ledger.Worker) bool {
	return w.Accepted() && w.Spec.Subject == 0 && !w.Live && !w.Checking && !s.isDue(w) && !s.followsPull(w)
}

// keepsSlot reports whether a worker keeps its slot while the job is due or running. A rework then need not wait for
// one, and idle agents do not pile up behind a slow check. Those that wait for a batch must pile up.
func (s *schedule) keepsSlot(j job) bool {
	return j.action == gate.Verify || (j.action == actionDeliver && !s.options.Batch)
}

// finish records the end of a job.
func (s *schedule) finish(result jobResult) {
	number := result.worker.Number
	if result.action == gate.Verify || (result.action == actionDeliver && result.err == nil) {
		s.verified[number] = true
	}
	if result.action == actionDeliver {
		s.deliveringSince = time.Time{}
	}
	if result.action == actionRetry && len(result.worker.Queue) > 0 {
		s.restarts[number]++
	}
	repeats := 0
	if earlier, hasFailed := s.failed[number]; hasFailed {
		repeats = earlier.repeats + 1
	}
	delete(s.running, number)
	delete(s.failed, number)
	if result.action != gate.Start {
		clear(s.fullAt)
	}
	switch {
	case errors.Is(result.err, panes.ErrNoSlot):
		s.fullAt[result.worker.Spec.Machine] = time.Now()
	case result.err != nil && result.isShortcut:
		s.noShortcut[number] = result.retryKey
	case result.err != nil:
		s.failed[number] = s.failureOf(result, repeats)
	case result.action == actionDeliver:
		s.retryRefusedDeliveries()
	}
}

// isPatient reports whether the run waits for the network to come back.
func (s *schedule) isPatient() bool { return s.options.Unattended || s.options.Watch }

// failureOf decides when a job that has failed is tried again. A run waits for the network. It does not wait for the user
// to clear a landing's way, but keeps trying for as long as it lasts.
func (s *schedule) failureOf(result jobResult, repeats int) failure {
	f, kind := failure{jobResult: result, repeats: repeats}, apperr.KindOf(result.err)
	switch {
	case errors.Is(result.err, link.ErrUnreachable):
		f.retryAt, f.isAwaited = time.Now().Add(link.PingEvery), true
	case !s.isPatient():
	case s.options.PR && kind == apperr.Retry:
		f.retryAt, f.isAwaited = time.Now().Add(max(s.options.Poll, github.RetryAfter(result.err))), true
	case result.action == actionDeliver && kind != apperr.Rejected:
		f.retryAt = time.Now().Add(s.backoff(min(repeats, 2)))
	}
	return f
}

// retryRefusedDeliveries is for when a delivery has succeeded. What was in the way of the others may have gone.
func (s *schedule) retryRefusedDeliveries() {
	for number, f := range s.failed {
		if !f.retryAt.IsZero() && !f.isAwaited {
			f.retryAt = time.Now()
			s.failed[number] = f
		}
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
	if !w.Live || w.LoadErr != nil || w.Unreachable {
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
	if failure, hasFailed := s.failed[w.Number]; hasFailed && failure.retryKey == s.retryKey(w) {
		if failure.retryAt.IsZero() || now.Before(failure.retryAt) {
			return job{}
		}
	}
	j := job{action: s.actionFor(w, now), worker: w, review: s.reviewOf[w.Number]}
	if j.action == gate.Verify && s.maySkipVerify(w, now) {
		j.action, j.isShortcut = actionDeliver, true
	}
	return j
}

// actionFor narrows what is due for a worker to what a run does unasked.
func (s *schedule) actionFor(w *ledger.Worker, now time.Time) gate.Action {
	if w.Unreachable && !w.Closed() {
		return ""
	}
	if s.lostTo(w) != nil {
		if w.Closed() {
			return endAgentIfIdle(w)
		}
		return actionStop
	}
	if feedback := s.feedbackFor(w); feedback != "" {
		return feedback
	}
	if w.Accepted() && w.Spec.Subject == 0 {
		if s.isDue(w) {
			return actionDeliver
		}
		return endAgentIfIdle(w)
	}
	step, outcome := gate.Due(w, s.reviewOf[w.Number], s.get), s.evaluate(w, now).Outcome
	isOwnStep := step.Worker == w
	recovery, _ := s.recoveryFor(w, now)
	switch {
	case isOwnStep && step.Action == gate.Start && s.mayStart(w):
		return gate.Start
	case isOwnStep && (step.Action == gate.RerunReview || step.Action == gate.Relaunch):
		return step.Action
	case recovery != "":
		return recovery
	case w.Accepted():
		return endAgentIfIdle(w)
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
		if s.isDue(w) {
			return actionDeliver
		}
		return gate.Accept
	}
	return ""
}

func endAgentIfIdle(w *ledger.Worker) gate.Action {
	if panes.MayEndAgent(w) {
		return actionEndAgent
	}
	return ""
}

func (s *schedule) mayStart(w *ledger.Worker) bool {
	for _, number := range w.Predecessors(s.get) {
		// A predecessor that is still to be delivered may be accepted already, and yet be sent back.
		j, isRunning := s.running[number]
		if isRunning && j.action != actionEndAgent {
			return false
		}
		if before := s.get(number); s.isInRun[number] && s.isDue(before) && s.failed[number].err == nil {
			return false
		}
	}
	isConfirmed := s.options.Yes || s.confirmed[w.Number] || !w.Spec.NeedsHuman()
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
	if p := w.PullRequest(); p != nil {
		key += fmt.Sprint(p.State, p.Head, p.Checks, len(p.Comments), w.Remote.Taken)
	}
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
