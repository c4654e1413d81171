package worker

import (
	"slices"
	"time"
)

// OnlyWatchesPull reports whether the worker has been given an existing pull request, and has not had to start.
func (w *Facts) OnlyWatchesPull() bool { return w.PullRequest() != nil && !w.HasBegun() && !w.Closed() }

// PullNeedsWorker reports whether a worker that OnlyWatchesPull has something to do, apart from a conflict.
func (w *Facts) PullNeedsWorker() bool {
	return w.Issue.NeedsWork || len(w.Queue) > 1 || len(w.FailuresToHear()) > 0 || w.MustHearOfRemarks() || w.PullRequest().BaseMended
}

// HasUntoldConflict reports whether the pull request conflicts with its base, and the worker could mend that and has not been asked to.
func (w *Facts) HasUntoldConflict() bool {
	return w.PullRequest().Conflicts && w.CarriedBranch() == nil && len(w.Untold(w.ConflictKey())) > 0
}

// HasBranch reports whether the worker's branch on the remote is settled, by a push or by a pull request that it was given.
func (r *Pushed) HasBranch() bool {
	return r.LastPush() != nil || r != nil && r.Pull != nil && r.Head != ""
}

// NeedsApproval reports whether a commit on the worker's branch may be an outsider's that no writer has approved.
func (r *Pushed) NeedsApproval(commit string) bool {
	if r == nil || r.Approved == "" || commit == "" || r.Pushing != nil && r.Pushing.Commit == commit {
		return false
	}
	return commit != r.Approved && commit != r.Head
}

// HasUnapprovedCommits reports whether the head of the worker's open pull request NeedsApproval.
func (w *Facts) HasUnapprovedCommits() bool {
	return w.HasPull(PullOpen) && w.StoppedAt.IsZero() && !w.Pruned() && w.Pushed.NeedsApproval(w.PullRequest().Head)
}

// FollowsCarriedPull reports whether the worker's work lands on the branch of an open pull request, which is followed.
func (w *Facts) FollowsCarriedPull() bool {
	return w.CarriedBranch() != nil && w.HasPull(PullOpen) && !w.Pruned()
}

// ShortDigests returns the form in which keys are posted, so that a later run on another machine knows what has been dealt with.
func ShortDigests(keys ...string) (digests []string) {
	for _, key := range keys {
		digests = append(digests, DigestOf(key)[:10])
	}
	return digests
}

// IsSettled reports whether the forge says that some worker has dealt with what has this key.
func (w *Facts) IsSettled(key string) bool {
	p := w.PullRequest()
	if p == nil || len(p.Settled)+len(w.Issue.Settled) == 0 {
		return false
	}
	digest := ShortDigests(key)[0]
	return slices.Contains(p.Settled, digest) || slices.Contains(w.Issue.Settled, digest)
}

// NoticeKey is the key under which it is settled that a person has been called to the pull request as it is now.
func (w *Facts) NoticeKey() string { return "notice-" + w.PullRequest().Head }

// IsNeedless reports whether the worker has been stopped as Needless, or is about to be.
func (w *Facts) IsNeedless() bool {
	return w.StopReason == Needless || w.PullRequest() != nil && !w.HasBegun() && !w.HasPull(PullOpen)
}

// HasPushedTo reports whether the worker has pushed, or begun to push, to a branch of this name.
func (r *Pushed) HasPushedTo(branch string) bool {
	return r != nil && r.Branch == branch && (r.LastPush() != nil || r.Pushing != nil)
}

// PullNumbers lists the workers' pull requests.
func PullNumbers(workers []*Facts) (numbers []int) {
	for _, w := range workers {
		if p := w.PullRequest(); p != nil {
			numbers = append(numbers, p.Number)
		}
	}
	return numbers
}

// EndedHereAt is when the worker's issue ended in a way that the forge does not show: its work landed with no pull request,
// or a person pruned it. It is zero otherwise. It is never within the second of whatever led to the worker.
func (w *Facts) EndedHereAt() time.Time {
	at := w.PrunedAt
	switch {
	case w.Spec.Subject != 0 || w.IsNeedless() || w.HasPull(PullMerged) || w.HasPull(PullClosed):
		return time.Time{}
	case w.State() == Landed:
		at = w.StateSince().At
	case !w.Pruned() || w.PrunedByRun || w.InGroup() && !w.Accepted() && w.PullRequest() == nil && !w.StoppedAt.IsZero():
		return time.Time{}
	}
	return latest(at, w.CreatedAt.Add(time.Second)).Truncate(time.Second)
}
