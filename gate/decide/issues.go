package decide

import "github.com/wavedeck/wavedeck/internal/worker"

// mustHearOfIssue reports whether the worker is to be told now what has been said on its issue. One that is at work hears
// when its round ends, before that work is checked.
func (d *decision) mustHearOfIssue(w *worker.Facts) bool {
	if !d.FollowsIssues || !w.Issue.HasNews || len(w.Rounds) == 0 || !w.StoppedAt.IsZero() || w.Pruned() {
		return false
	}
	if w.HeldByPerson() || w.Restarting || w.PullWasClosed() || d.hasLost(w) {
		return false
	}
	switch w.State() {
	case worker.Blocked, worker.Failed, worker.Partial, worker.Silent, worker.Gone,
		worker.Done, worker.Verified, worker.Rejected, worker.Accepted:
		return true
	}
	return false
}
