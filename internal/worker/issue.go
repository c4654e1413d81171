package worker

// IssueFacts are what a run knows of the issue that a worker was given.
type IssueFacts struct {
	Label   string            `json:"label,omitempty"`    // by which a run took it
	Heard   map[string]string `json:"heard,omitempty"`    // the digest of each part of it that the worker has been given
	HasNews bool              `json:"has_news,omitempty"` // it has a part that the worker may be given, and has not been

	WhyWithdrawn string `json:"why_withdrawn,omitempty"` // a clause, for a worker that is stopped as IssueWithdrawn

	// These are for a worker that was given an existing pull request.
	Settled   []string `json:"settled,omitempty"`    // what the issue's status then listed; see Facts.IsSettled
	NeedsWork bool     `json:"needs_work,omitempty"` // its brief has something that no earlier worker had
}

// Two of the values of WhyWithdrawn.
const (
	IssueIsClosed    = "the issue is closed"
	ClaimedElsewhere = "another run has taken it"
)

// WorksOnIssue reports whether the worker's present task is an issue. A review's is not.
func (r *Record) WorksOnIssue() bool { return r.Spec.IsFromIssue() && r.Spec.IssueURL != "" }

// HasBegun reports whether anything has been done to start the worker. Until then, its brief may be rewritten.
func (w *Facts) HasBegun() bool {
	return w.Launch != nil || w.HasHost || w.Placement != nil || len(w.Rounds) > 0
}

// FoundNothingToChange reports whether the worker has answered its issue with a reason in place of a change.
func (w *Facts) FoundNothingToChange() bool {
	return w.WorksOnIssue() && w.State() == Rejected && w.Verdict().Problem().Cause == NoChange && w.Final().Note != ""
}

// Approve lifts the weight that a worker has only because its issue is an outsider's.
func (k *TaskKeys) Approve() {
	if k.AwaitsApproval {
		k.Weight, k.AwaitsApproval = "", false
	}
}
