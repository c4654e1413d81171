package gate

import (
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// An Action is the next thing that must happen to a worker.
type Action string

// The actions that wavedeck can take by itself.
const (
	Start        Action = "start"
	Verify       Action = "verify"
	Rework       Action = "rework"        // send the failing verdict back
	Relaunch     Action = "relaunch"      // start the agent for a rework that is queued already
	RerunReview  Action = "rerun review"  // give the review a newer snapshot
	SendFindings Action = "send findings" // send the review's findings to the reviewed worker
	Accept       Action = "accept"
	Land         Action = "land"
	Prune        Action = "prune"
	Sync         Action = "sync" // read what has become of the pull request
)

// The actions that need a decision by the worker's owner.
const (
	VerifyAgain     Action = "verify again"      // the verdict is inconclusive
	VerifyWithCheck Action = "verify with check" // the verdict is inconclusive because the brief has no check
	AddReview       Action = "add review"        // the work needs a review, and has none
	Answer          Action = "answer"            // the worker has asked a question
	Instruct        Action = "instruct"          // the worker must be told what to change
	Merge           Action = "merge"             // its work conflicts with the base
	Resume          Action = "resume"
	ResumeFresh     Action = "resume fresh"
	Attach          Action = "attach"  // a person must use the worker's pane
	Inspect         Action = "inspect" // the worker's record is damaged, or its pull request was closed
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
	Worker *ledger.Worker
}

// DueNow is Due with the worker's review read from the ledger.
func DueNow(w *ledger.Worker, get Lookup) Step { return Due(w, reviews.For(w), get) }

// Due says what must happen next for a worker. The review is the worker's paired review, or nil. The next commands that
// wavedeck prints, "run", "dispatch --ready", "gate --rework" and the dashboard's keys all ask here.
func Due(w, review *ledger.Worker, get Lookup) Step {
	state, reviewed := w.State(), get(w.Spec.Subject)
	isOpenReview := reviewed != nil && !w.Closed()
	switch {
	case w.MustBeWaitedFor():
		return Step{Wait, w}
	case Ready(w, get):
		return Step{Start, w}
	case state == ledger.Waiting:
		return Step{Follow, get(WaitsFor(w, get)[0])}
	case reviews.NeedsRerun(w, reviewed):
		return Step{RerunReview, w}
	case reviews.RequestsChanges(w, reviewed):
		return Step{SendFindings, w}
	case isOpenReview && (state == ledger.Done || reviews.IsForOldRound(w, reviewed)):
		return Step{Follow, reviewed}
	case w.Spec.Review && reviews.CanStart(w):
		return dueWithReview(w, review, get)
	}
	return Step{actionFor(w), w}
}

// dueWithReview is Due for verified work that needs a review. It never returns Follow, so following steps cannot
// lead back and forth between a worker and its review.
func dueWithReview(w, review *ledger.Worker, get Lookup) Step {
	switch {
	case review == nil:
		return Step{AddReview, w}
	case reviews.Approves(review, w, w.Verdict().Tree):
		return Step{landOrAccept(w), w}
	case Ready(review, get):
		return Step{Start, review}
	case reviews.NeedsRerun(review, w):
		return Step{RerunReview, review}
	case reviews.RequestsChanges(review, w):
		return Step{SendFindings, review}
	case review.State() == ledger.Failed:
		return Step{Instruct, w} // the attempts are spent
	case review.Closed() || review.State() == ledger.Done:
		return Step{Resume, review}
	}
	return Step{Wait, review}
}

// actionFor says what is due for a worker that depends on no other.
func actionFor(w *ledger.Worker) Action {
	outcome := Conditions{Rework: true}.Evaluate(w, w.Verdict(), w.SeenAt).Outcome
	switch w.State() {
	case ledger.Done:
		return actionForDone(w)
	case ledger.Checking:
		return AwaitVerdict
	case ledger.Verified:
		return landOrAccept(w)
	case ledger.Accepted:
		if w.PullWasClosed() {
			return Inspect
		}
		if w.IsPushed() && w.HasPull(ledger.PullOpen) {
			return actionForPull(w.PullRequest())
		}
		if canLand(w) {
			return Land
		}
		return Prune
	case ledger.Landed, ledger.Stopped:
		if w.LimitStop() != nil && !w.Pruned() {
			return Instruct
		}
		return Prune
	case ledger.Rejected:
		if outcome == ReworkDue {
			return Rework
		}
		if w.Verdict().Conflicts() {
			return Merge
		}
		return Instruct
	case ledger.Blocked:
		return Answer
	case ledger.Failed, ledger.Partial:
		return Instruct
	case ledger.Silent:
		if w.MayLackBrief() {
			return ResumeFresh
		}
		return Instruct
	case ledger.Gone:
		if outcome == ResumeDue {
			return Relaunch
		}
		return Resume
	case ledger.Stalled:
		if w.Stall().Cause == ledger.StallError {
			return Resume
		}
		return Attach
	case ledger.Working:
		if w.Launch.Draft || w.Spec.Interactive {
			return Attach
		}
	case ledger.Unknown:
		return Inspect
	}
	return Wait
}

func actionForPull(p *ledger.PullRequest) Action {
	switch {
	case p.Conflicts:
		return Merge
	case p.Checks == ledger.ChecksFail:
		return Instruct
	}
	return Sync
}

func actionForDone(w *ledger.Worker) Action {
	verdict := w.Verdict()
	switch {
	case verdict == nil:
		return Verify
	case verdict.Problem().Name == ledger.StepCheck && len(w.Spec.Check) == 0:
		return VerifyWithCheck
	case verdict.DoubtsWork():
		return Instruct
	}
	return VerifyAgain
}

func landOrAccept(w *ledger.Worker) Action {
	if canLand(w) {
		return Land
	}
	return Accept
}

func canLand(w *ledger.Worker) bool {
	return ProducesCommit(w) && (w.Spec.BaseBranch != "" || w.Remote != nil)
}

// ProducesCommit reports whether the worker's kind of work ends as a commit on a branch.
func ProducesCommit(w *ledger.Worker) bool { return !w.Spec.Kind.ReadOnly() }
