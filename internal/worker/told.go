package worker

import "slices"

// Untold returns those of the keys that the worker has not been sent.
func (w *Facts) Untold(keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(w.Told, key) })
}

// CIKey is the key under which a worker is told that CI has failed on the pull request's head.
func (p *PullRequest) CIKey() string { return "ci-" + p.Head }

// ConflictKey is the key under which a worker is told that the pull request's head conflicts with its base.
func (p *PullRequest) ConflictKey() string { return "conflict-" + p.Head }

// TakenKey is the key under which a worker is told of a conflict with the commit that someone else pushed.
func (r *Pushed) TakenKey() string { return "taken-" + r.Taken }

// MustHearOfCI reports whether the worker's pull request has a failure that it can mend, and has not been sent.
func (w *Facts) MustHearOfCI() bool {
	p := w.PullRequest()
	return p.Checks == ChecksFail && p.Fixable && w.HasAttemptLeft() && len(w.Untold(p.CIKey())) > 0
}

// MayGoAsDraft reports whether a pull request can show a person that the work has changed what counts as right. One that
// is ready for review could be merged without that.
func (w *Facts) MayGoAsDraft() bool {
	return !w.Spec.Review && (!w.HasPull(PullOpen) || w.PullRequest().Draft)
}
