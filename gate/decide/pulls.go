package decide

import (
	"github.com/wavedeck/wavedeck/internal/worker"
)

// isDueToPush reports whether the worker's pull request lacks its work, has a commit that wavedeck has not checked,
// or lacks the commit that mended its base.
func isDueToPush(w *worker.Facts) bool {
	if w.PullWasClosed() {
		return false
	}
	return !w.IsProposed() || w.PullRequest().Head != w.Pushed.Head || w.PullRequest().BaseMended
}

// unmergedPredecessor returns a worker whose pull request must be merged before this one's is opened, or nil.
func (d *decision) unmergedPredecessor(w *worker.Facts) *worker.Facts {
	if d.Goal != ToPullRequest {
		return nil
	}
	for _, number := range w.Predecessors(d.Wave.Get) {
		if before := d.Wave.Get(number); before != nil && before.ProducesCommit() && before.State() != worker.Landed {
			return before
		}
	}
	return nil
}

// followsPull reports whether the run acts on what happens to the worker's pull request.
func (d *decision) followsPull(w *worker.Facts) bool {
	return d.Goal == ToPullRequest && w.IsProposed() && w.StoppedAt.IsZero()
}

// feedbackFor returns the job that answers what has happened on the worker's branch, or "".
func (d *decision) feedbackFor(w *worker.Facts) Action {
	if d.Goal != ToPullRequest || w.Pushed == nil || !w.StoppedAt.IsZero() || w.HeldByPerson() || d.hasLost(w) || w.HasUnapprovedCommits() {
		return ""
	}
	if len(w.Pushed.Unresolved) > 0 && d.Unattended && len(w.Untold(w.Pushed.TakenKey())) > 0 {
		return MergeTaken
	}
	if w.State() == worker.Rejected && w.HasPull(worker.PullOpen) && w.PullRequest().Head != w.Pushed.Head && w.CarriedBranch() == nil {
		return Land // someone has pushed since the verdict, and may have fixed its cause
	}
	if len(w.AnswersDue()) > 0 {
		return PostAnswers
	}
	if w.HasPull(worker.PullOpen) && d.waitsForReply(w) {
		if _, byPerson := w.UntoldRemarks(); byPerson {
			return Feedback // it may be the answer to the worker's question, or the help that it lacked
		}
	}
	if !d.followsPull(w) || d.isToLand(w) {
		return ""
	}
	switch p := w.PullRequest(); {
	case d.Unattended && w.HasUntoldConflict():
		return MergeUpstream
	case len(p.Reruns()) > 0:
		return RerunCI
	case len(w.FailuresToHear()) > 0 || w.MustHearOfRemarks():
		return Feedback
	}
	return ""
}

// waitsForReply reports whether the worker has asked a question or given up, so that the run will not set it going by itself.
func (d *decision) waitsForReply(w *worker.Facts) bool {
	switch w.State() {
	case worker.Blocked, worker.Failed, worker.Partial:
		return true
	case worker.Silent, worker.Gone, worker.Rejected:
		recovery, dueAt := d.recoveryFor(w)
		isReworkDue := w.State() == worker.Rejected && w.MayRework()
		return recovery == "" && dueAt.IsZero() && !isReworkDue && !w.Restarting
	}
	return false
}

// whyAcceptedWaits is whyIdle for an accepted worker. One whose pull request is green is finished.
func (d *decision) whyAcceptedWaits(w *worker.Facts) Reason {
	if before := d.unmergedPredecessor(w); before != nil && d.Goal.lacks(w) {
		return Reason{Cause: OtherWorker, Other: before}
	}
	switch {
	case d.Goal == ToLand && !w.StoppedAt.IsZero() && w.State() == worker.Accepted && canLand(w):
		return Reason{Cause: StoppedUnlanded}
	case d.Goal != ToPullRequest:
	case w.PullWasClosed():
		return Reason{Cause: PullClosed}
	case !w.IsProposed():
	case !w.StoppedAt.IsZero():
		return Reason{Cause: PullStopped}
	case whyPullWaits(w).Cause != Finished:
		return whyPullWaits(w)
	}
	if d.Goal == ToPullRequest && w.IsDraftToJudge() {
		return Reason{Cause: PullIsDraft}
	}
	return Reason{Cause: Finished}
}

// whyPullWaits says why an open pull request that has all the work is not green.
func whyPullWaits(w *worker.Facts) Reason {
	switch p := w.PullRequest(); {
	case p.Conflicts && w.CarriedBranch() == nil && w.HasBegun():
		return Reason{Cause: PullConflicts}
	case p.AwaitsCI():
		return Reason{Cause: AwaitsCI, Passes: true}
	case w.RedReason() != "":
		return Reason{Cause: PullIsRed}
	}
	return Reason{Cause: Finished}
}

func actionForAccepted(w *worker.Facts) Action {
	switch {
	case w.PullWasClosed():
		return Inspect
	case w.IsProposed() && w.PullRequest().Conflicts && w.CarriedBranch() == nil:
		return Merge
	case w.IsRed():
		return Instruct
	case w.IsProposed():
		return Sync
	case canLand(w):
		return Land
	}
	return Prune
}

// HasWorkLeft reports whether a run with this goal has anything to do for the worker, now or later.
func (g Goal) HasWorkLeft(w *worker.Facts) bool {
	return !w.Closed() || g.lacks(w) || (g == ToPullRequest && w.HasPullToFollow())
}

// takeWatch is take for a worker that has been given an existing pull request. No agent starts until that needs one.
func (d *decision) takeWatch(w *worker.Facts) (Action, Reason) {
	switch {
	case !w.HasPull(worker.PullOpen):
		return Stop, Reason{}
	case d.Goal != ToPullRequest:
		return "", Reason{Cause: Finished}
	case len(w.PullRequest().Reruns()) > 0:
		return RerunCI, Reason{}
	case w.PullNeedsWorker() || d.Unattended && w.HasUntoldConflict():
		return d.takeStart(w, Due(w, d.Wave))
	}
	return "", whyPullWaits(w)
}
