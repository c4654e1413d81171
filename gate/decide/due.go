package decide

import (
	"github.com/wavedeck/wavedeck/internal/worker"
)

// An Action is the next thing that must happen to a worker.
type Action string

// The actions that wavedeck can take by itself.
const (
	Start        Action = "start"
	Verify       Action = "verify"
	Rework       Action = "rework"        // send the failing verdict back
	Notify       Action = "notify"        // tell the worker of a verdict that need not be its fault
	Relaunch     Action = "relaunch"      // start the agent for a rework that is queued already
	RerunReview  Action = "rerun review"  // give the review a newer snapshot
	SendFindings Action = "send findings" // send the review's findings to the reviewed worker
	Accept       Action = "accept"
	Land         Action = "land"
	Prune        Action = "prune"
	Sync         Action = "sync" // read what has become of the pull request
)

// The jobs by which a run takes a step that would otherwise need the worker's owner, or that only a run needs.
const (
	// LandEarly lands work that has no verdict yet, or several workers at once. If that fails, each is verified and
	// landed by itself, which gives it a verdict and an error of its own.
	LandEarly     Action = "land early"
	EndAgent      Action = "end agent"
	Stop          Action = "stop"           // a rival has won
	Retry         Action = "retry"          // it is gone or silent
	CarryOn       Action = "carry on"       // it is stalled on an error
	Feedback      Action = "feedback"       // CI has failed, or people have commented
	RerunCI       Action = "rerun CI"       // a job has failed once
	PostAnswers   Action = "post answers"   // to the remarks on its pull request
	HearIssue     Action = "hear issue"     // its issue has a reply, or was edited
	MergeUpstream Action = "merge upstream" // its pull request conflicts
	MergeTaken    Action = "merge taken"    // someone else's commit on its branch conflicts
)

// Lands reports whether the action takes work to a branch or a pull request.
func (a Action) Lands() bool { return a == Land || a == LandEarly }

func (a Action) setsAgentToWork() bool {
	return a != Verify && a != Accept && a != EndAgent && a != Prune && a != Stop && a != RerunCI && a != PostAnswers && !a.Lands()
}

// The actions that need a decision by the worker's owner.
const (
	VerifyAgain      Action = "verify again"       // the verdict is inconclusive
	VerifyWithCheck  Action = "verify with check"  // the verdict is inconclusive because the brief has no check
	LandWithoutHooks Action = "land without hooks" // a git hook cannot judge the work
	AddReview        Action = "add review"         // the work needs a review, and has none
	Answer           Action = "answer"             // the worker has asked a question
	ApprovePlan      Action = "approve plan"
	Instruct         Action = "instruct" // the worker must be told what to change
	Merge            Action = "merge"    // its work conflicts with the base
	Resume           Action = "resume"
	ResumeFresh      Action = "resume fresh"
	Attach           Action = "attach"  // a person must use the worker's pane
	Inspect          Action = "inspect" // the worker's record is damaged, or its pull request was closed
)

// The ways of waiting.
const (
	Wait         Action = "wait"
	AwaitVerdict Action = "await verdict"
	Follow       Action = "follow" // nothing is due until Step.Worker has moved on
)

// A Step is an action and the worker to take it on. That may be another worker than the one asked about: its review,
// the worker that it reviews, or a worker that it is after. Worker is nil only if Follow names one that is missing.
type Step struct {
	Action Action
	Worker *worker.Facts
}

// Due says what must happen next for a worker, whoever is to do it.
func Due(w *worker.Facts, wave *worker.Wave) Step {
	state, pair := w.State(), wave.PairOf(w)
	isReview := pair.Review == w && pair.Work != nil
	switch {
	case w.MustBeWaitedFor():
		return Step{Wait, w}
	case w.OnlyWatchesPull() && !w.PullNeedsWorker() && !w.HasUntoldConflict():
		return Step{Sync, w}
	case wave.Ready(w):
		return Step{Start, w}
	case state == worker.Waiting:
		return Step{Follow, wave.Get(wave.WaitsFor(w)[0])}
	case isReview && pair.NeedsRerun():
		return Step{RerunReview, w}
	case isReview && pair.RequestsChanges():
		return Step{SendFindings, w}
	case isReview && !w.Closed() && (state == worker.Done || pair.IsForOldRound()):
		return Step{Follow, pair.Work}
	case w.UntoldCause() != "" && !w.Closed():
		return Step{Notify, w}
	case w.Spec.Review && pair.CanStart():
		return dueWithReview(pair)
	}
	return Step{actionFor(w), w}
}

// NextStep is Due for a person who wants to move a worker on. It follows the workers that this one waits for.
func NextStep(w *worker.Facts, wave *worker.Wave) Step {
	step := Due(w, wave)
	for step.Action == Follow && step.Worker != nil {
		step = Due(step.Worker, wave)
	}
	if step.Action != Accept && step.Action != Prune {
		return step
	}
	// A review that has approved needs nothing more. The work that it approved does.
	if work := wave.Get(step.Worker.Spec.Subject); work != nil && work.ReservesScope() {
		if due := Due(work, wave); due.Action == Accept || due.Action == Land {
			return due
		}
	}
	return step
}

// Shortcut returns Land in place of a first Verify that only landing would follow, since landing verifies too.
func (s Step) Shortcut() Step {
	if w := s.Worker; s.Action == Verify && w.Verdict() == nil && len(w.Spec.Check) > 0 && !w.Spec.Review && landOrAccept(w) == Land {
		s.Action = Land
	}
	return s
}

// NeedsOwner reports whether the step waits for a decision of the worker's owner. A run takes the others by itself.
func (s Step) NeedsOwner() bool {
	switch s.Action {
	case Wait, AwaitVerdict, Follow, Verify, Rework, Notify, Relaunch, RerunReview, SendFindings, Accept, Prune, Sync:
		return false
	case Start:
		return s.Worker.Spec.NeedsHuman()
	case Land:
		return s.Worker.UndoneLanding != nil
	}
	return true
}

// dueWithReview is Due for verified work that needs a review. It never returns Follow, so following steps cannot
// lead back and forth between a worker and its review.
func dueWithReview(pair worker.Pair) Step {
	w, review := pair.Work, pair.Review
	switch {
	case review == nil:
		return Step{AddReview, w}
	case pair.Approves(w.Verdict().Tree) && w.Verdict().ChangesJudges():
		return Step{Verify, w} // the approval makes that a pass
	case pair.Approves(w.Verdict().Tree):
		return Step{landOrAccept(w), w}
	case review.State() == worker.Waiting:
		return Step{Start, review}
	case pair.NeedsRerun():
		return Step{RerunReview, review}
	case pair.RequestsChanges():
		return Step{SendFindings, review}
	case review.State() == worker.Failed:
		return Step{Instruct, w} // the attempts are spent
	case review.Closed() || review.State() == worker.Done:
		return Step{Resume, review}
	}
	return Step{Wait, review}
}

// actionFor says what is due for a worker that depends on no other.
func actionFor(w *worker.Facts) Action {
	switch w.State() {
	case worker.Done:
		return actionForDone(w)
	case worker.Checking:
		return AwaitVerdict
	case worker.Verified:
		return landOrAccept(w)
	case worker.Accepted:
		return actionForAccepted(w)
	case worker.Landed, worker.Stopped:
		if w.LimitStop() != nil && !w.Pruned() {
			return Instruct
		}
		if w.IsProposed() {
			return actionForAccepted(w)
		}
		return Prune
	case worker.Rejected:
		if w.Verdict().Conflicts() {
			return Merge // the worker knows the intent of only one side
		}
		if w.WaitsForBase() {
			return VerifyAgain
		}
		if w.MayRework() && !w.FoundNothingToChange() {
			return Rework
		}
		return Instruct
	case worker.Blocked:
		if w.Plan() != nil {
			return ApprovePlan
		}
		if w.IsPersonsTurn() {
			return Attach
		}
		return Answer
	case worker.Failed, worker.Partial:
		return Instruct
	case worker.Silent:
		if w.MayLackBrief() {
			return ResumeFresh
		}
		return Instruct
	case worker.Gone:
		if needsRelaunch(w) {
			return Relaunch
		}
		return Resume
	case worker.Stalled:
		if w.Stall().Cause == worker.StallError {
			return Resume
		}
		return Attach
	case worker.Working:
		if w.Launch.Draft || w.Spec.Interactive {
			return Attach
		}
	case worker.Unknown:
		return Inspect
	}
	return Wait
}

func actionForDone(w *worker.Facts) Action {
	verdict := w.Verdict()
	switch {
	case verdict == nil:
		return Verify
	case verdict.StoppedByHook().Name != "":
		return LandWithoutHooks
	case verdict.Problem().Name == worker.StepCheck && len(w.Spec.Check) == 0:
		return VerifyWithCheck
	case verdict.DoubtsWork():
		return Instruct
	}
	return VerifyAgain
}

func landOrAccept(w *worker.Facts) Action {
	if canLand(w) {
		return Land
	}
	return Accept
}

func canLand(w *worker.Facts) bool {
	return w.ProducesCommit() && w.BaseRef() != ""
}

// needsRelaunch reports whether wavedeck queued a message for which no agent has been launched since. Either the agent
// exited before the message could be typed, or the sender was killed.
func needsRelaunch(w *worker.Facts) bool {
	if len(w.Queue) == 0 {
		return false
	}
	next := w.Queue[0]
	return next.Kind.SendsBack() && !w.Launch.At.After(next.QueuedAt)
}
