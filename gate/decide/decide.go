// Package decide says what happens next. It has no I/O and no clock, and keeps nothing between calls: each answer is a
// function of the facts that it is given. run, dispatch --ready and gate --rework are three policies for Decide. The
// dashboard, the summary and the printed next commands show what Due says, which is also where Decide begins.
package decide

import (
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// Facts are what a decision is made from.
type Facts struct {
	Workers []*worker.Facts // those to drive, oldest first
	Wave    *worker.Wave    // those and their relatives
	Tokens  int64           // that count against the budget
	// RenewsAt is when Tokens goes back to 0. It is zero if never.
	RenewsAt time.Time

	// The rest is what a run knows of its own doings. Losing it costs at most one more try.
	Running    map[int]Job          // by worker number
	Verified   map[int]bool         // the workers that it has verified, on a base that it does not know to be mended since
	PruneTried map[int]int          // the round in which it has asked for a worker to be pruned, which may have been kept
	FullAt     map[string]time.Time // when a start last found no slot, by the machine that the brief asks for
	FullDisk   FullDisk
}

// A Job is one step that is taken for a worker unasked.
type Job struct {
	Action Action
	Worker *worker.Facts
	Began  time.Time
	// Behind is the number of the worker that lands just before this one, or 0. This landing may take its snapshot now, and
	// must leave the rest until that one has ended.
	Behind int
}

// A Plan says what to do now.
type Plan struct {
	Begin   []Job
	Waiting []Reason  // for each of the other workers
	WakeAt  time.Time // when to decide again, even if no fact has changed; zero if never
}

// IsOver reports whether nothing more can happen without a person.
func (p Plan) IsOver() bool {
	return len(p.Begin) == 0 && !slices.ContainsFunc(p.Waiting, func(r Reason) bool { return r.Passes })
}

// Decide returns what to begin, and why each other worker waits. Work that has begun is finished first, then reviews
// start, and then new workers.
func Decide(f Facts, p Policy, now time.Time) Plan {
	d := &decision{Facts: f, Policy: p, now: now, hasSlot: map[int]bool{}}
	d.plan.Waiting = make([]Reason, 0, len(f.Workers))
	var due, reviews, unstarted []Job
	for _, w := range f.Workers {
		action, why := d.next(w)
		d.isBaseRed = d.isBaseRed || w.Launch != nil && w.WaitsForBase()
		if d.fillsSlot(w, action) {
			d.hasSlot[w.Number] = true
		}
		switch job := (Job{Action: action, Worker: w, Began: now}); {
		case action == "":
			d.wait(w, why)
		case action != Start:
			due = append(due, job)
		case w.Spec.Subject != 0:
			reviews = append(reviews, job)
		default:
			unstarted = append(unstarted, job)
		}
	}
	for _, job := range slices.Concat(due, reviews, unstarted) {
		if why, isHeld := d.holdBack(job); isHeld {
			d.wait(job.Worker, why)
			continue
		}
		if job.Action.setsAgentToWork() {
			d.hasSlot[job.Worker.Number] = true
		}
		d.plan.Begin = append(d.plan.Begin, job)
	}
	d.settleLandings()
	return d.plan
}

// A decision is one call of Decide.
type decision struct {
	Facts
	Policy
	now       time.Time
	plan      Plan
	hasSlot   map[int]bool
	isBaseRed bool            // so workers start one at a time, in case one of them is to mend it
	atLimit   map[string]bool // see agentsAtLimit
}

func (d *decision) wait(w *worker.Facts, why Reason) {
	why.Worker = w
	d.plan.Waiting = append(d.plan.Waiting, why)
	d.wakeAt(why.Until)
}

// wakeAt ignores a time that is zero or has passed.
func (d *decision) wakeAt(t time.Time) {
	if t.After(d.now) && (d.plan.WakeAt.IsZero() || t.Before(d.plan.WakeAt)) {
		d.plan.WakeAt = t
	}
}

// next returns the job that is due for a worker, or else why none is.
func (d *decision) next(w *worker.Facts) (Action, Reason) {
	if _, isRunning := d.Running[w.Number]; isRunning {
		return "", Reason{Cause: JobUnderWay, Passes: true}
	}
	action, why := d.take(w)
	if action == "" {
		return "", why
	}
	if len(d.Only) > 0 && !slices.Contains(d.Only, action) {
		return "", Reason{Cause: NeedsOwner}
	}
	if why, isHeld := d.afterFailure(w, action); isHeld {
		return "", why
	}
	return action, Reason{}
}

// take returns the job by which the policy takes the step that is due for a worker.
func (d *decision) take(w *worker.Facts) (Action, Reason) {
	if w.Unreachable && !w.Closed() {
		return "", Reason{Cause: Unreachable, Passes: true}
	}
	if d.hasLost(w) && !w.Closed() {
		return Stop, Reason{}
	}
	if w.HasUnapprovedCommits() && !w.MayEndAgent() {
		return "", Reason{Cause: PullUnapproved}
	}
	if w.OnlyWatchesPull() {
		return d.takeWatch(w)
	}
	if d.mustHearOfIssue(w) {
		return HearIssue, Reason{}
	}
	if action := d.feedbackFor(w); action != "" {
		return action, Reason{}
	}
	if w.Accepted() && d.isToLand(w) {
		return Land, Reason{}
	}
	step := Due(w, d.Wave)
	isOwnStep := step.Worker == w
	switch {
	case w.State() == worker.Waiting:
		return d.takeStart(w, step)
	case len(d.Only) == 0 && w.State() == worker.Rejected && w.Verdict().ChecksFailed() && !d.Verified[w.Number] && !w.HeldByPerson():
		return Verify, Reason{} // the failure may have been chance, or the base's
	case isOwnStep && slices.Contains([]Action{RerunReview, Relaunch, Rework, Notify}, step.Action):
		return step.Action, Reason{}
	}
	if action, _ := d.recoveryFor(w); action != "" {
		return action, Reason{}
	}
	if w.MayEndAgent() {
		return EndAgent, Reason{}
	}
	if d.mayPrune(w) {
		return Prune, Reason{}
	}
	// The jobs of the work send its review's findings, and close that review.
	if w.Spec.Subject == 0 && !w.Closed() {
		if action := d.takeJudgement(w, step.Action); action != "" {
			return action, Reason{}
		}
	}
	return "", d.whyIdle(w)
}

// takeJudgement is take for the steps from a done to its acceptance.
func (d *decision) takeJudgement(w *worker.Facts, due Action) Action {
	switch outcome := d.evaluate(w).Outcome; {
	case due == Verify && d.mayLandEarly(w):
		return LandEarly
	case due == Verify || due == AwaitVerdict:
		return Verify
	case outcome == Inconclusive && !d.Verified[w.Number]:
		return Verify // the cause may have been mended since an earlier run
	case d.Goal == ToPullRequest && due == Instruct && w.Verdict().ChangesJudges() && w.MayGoAsDraft() && d.isToLand(w):
		return Land
	case due == SendFindings:
		return SendFindings
	case outcome != Released || (due != Accept && due != Land && due != AddReview):
		return ""
	case d.isToLand(w):
		return Land // for AddReview this fails, and the error says how to add the review
	}
	return Accept
}

// whyIdle says why a worker that has started has no job.
func (d *decision) whyIdle(w *worker.Facts) Reason {
	atWork, until := d.atWork(w)
	_, recoveryAt := d.recoveryFor(w)
	pair := d.Wave.PairOf(w)
	isReview, outcome := w.Spec.Subject != 0, d.evaluate(w).Outcome
	switch {
	case w.LoadErr != nil:
		return Reason{Cause: Damaged}
	case !recoveryAt.IsZero():
		d.wakeAt(until)
		return Reason{Cause: Recovering, Passes: true, Until: recoveryAt}
	case w.MustBeWaitedFor():
		return Reason{Cause: PersonAtPane, Passes: true}
	case atWork || w.Checking:
		return Reason{Cause: AtWork, Passes: true, Until: until}
	case d.Unattended && w.IsStalledOnError() && w.Launch.Retrying:
		return Reason{Cause: Recovering, Passes: true}
	case w.Pruned() || d.hasLost(w) || w.StopReason == worker.IssueWithdrawn || w.IsNeedless():
		return Reason{Cause: Finished}
	case d.Goal == ToLand && w.UndoneLanding != nil:
		return Reason{Cause: LandingUndone}
	case w.Accepted():
		return d.whyAcceptedWaits(w)
	case w.State() == worker.Gone && len(w.Rounds) == 0:
		return Reason{Cause: DidNotStart}
	case w.Closed() && (outcome == Released || outcome == VerifyDue):
		return Reason{Cause: Stopped}
	case isReview && (w.State() == worker.Done || pair.IsForOldRound()):
		return Reason{Cause: OtherWorker, Other: pair.Work}
	case !isReview && (outcome == Released || w.Verdict().ChangesJudges()) && pair.Review != nil && (!pair.Review.Closed() || pair.NeedsRerun()):
		return Reason{Cause: OtherWorker, Other: pair.Review}
	case !isReview && outcome == Released && pair.Review != nil:
		return Reason{Cause: ReviewClosed, Next: NextStep(w, d.Wave)}
	}
	return Reason{Cause: NeedsOwner, Outcome: outcome}
}

func (d *decision) evaluate(w *worker.Facts) Event {
	return Conditions{Verify: true, Stall: d.Stall}.Evaluate(w, w.Verdict(), d.now)
}
