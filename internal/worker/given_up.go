package worker

import "time"

// IsGivenUp reports whether the work ended without landing: it was stopped, or its pull request was closed.
func (w *Facts) IsGivenUp() bool {
	return w.Closed() && w.State() != Landed && (!w.StoppedAt.IsZero() || w.HasPull(PullClosed))
}

// Unwanted says since when the forge has not wanted a worker's work.
type Unwanted struct {
	Since    time.Time
	IsPaused bool // its issue is open, but has lost its label or is blocked
}

// Unwanted returns nil unless its pull request or its issue was closed, or its issue was withdrawn.
func (w *Facts) Unwanted() *Unwanted {
	switch isWithdrawn := w.StopReason == IssueWithdrawn; {
	case w.IsNeedless() || isWithdrawn && w.HasPull(PullMerged):
		return &Unwanted{Since: w.StoppedAt}
	case w.HasPull(PullClosed):
		return &Unwanted{Since: w.PullRequest().ChangedAt}
	case isWithdrawn && !w.HasPull(PullOpen):
		return &Unwanted{Since: w.StoppedAt, IsPaused: w.Issue.WhyWithdrawn != IssueIsClosed}
	}
	return nil
}

// LeavesIssueFree reports whether a pruned worker is no reason to pass over its issue, should that be wanted again.
func (w *Facts) LeavesIssueFree() bool {
	return w.PrunedByRun && (w.Spec.Subject != 0 || w.StopReason == IssueWithdrawn && w.PullRequest() == nil)
}

// MergedBranch returns REMOTE/BRANCH for a worker whose pull request is merged, and "" for any other.
func (w *Facts) MergedBranch() string {
	if !w.HasPull(PullMerged) {
		return ""
	}
	return w.Pushed.PushRemote + "/" + w.Branch
}

// HasLostForGood reports whether the worker is a stopped rival with no work on a remote, and the work that was taken in its
// place has landed or been pruned.
func (v *Wave) HasLostForGood(w *Facts) bool {
	if !w.InGroup() || w.StoppedAt.IsZero() || w.hasBranchOut() {
		return false
	}
	if winner := v.WinningRival(w); winner != nil {
		return winner.State() == Landed || winner.Pruned()
	}
	for _, rival := range v.byNumber { // work that was rejected and withdrawn no longer counts as the winner
		if rival.Spec.Group == w.Spec.Group && rival.PrunedByRun {
			return true
		}
	}
	return false
}

// IsLeftByPrune reports whether a run's prune ended too early to remove the worker from its machine, or to reach this review.
func (v *Wave) IsLeftByPrune(w *Facts) bool {
	if w.Pruned() {
		return w.PrunedByRun && w.IsElsewhere()
	}
	work := v.Get(w.Spec.Subject)
	return work != nil && work.PrunedByRun
}
