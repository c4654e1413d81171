package worker

import (
	"cmp"
	"slices"
	"time"
)

// An Acceptance closes a round on one snapshot.
type Acceptance struct {
	Snapshot
	By        string    `json:"by"`
	Unchecked bool      `json:"unchecked,omitempty"`
	AsDraft   bool      `json:"as_draft,omitempty"` // nobody has agreed to that: a person is to judge it on its pull request
	At        time.Time `json:"at"`
	// WithSecrets is the finding of the step for secrets, if a person overruled it.
	WithSecrets string `json:"with_secrets,omitempty"`
}

// A Landing puts a snapshot's change on a branch as one commit.
type Landing struct {
	Snapshot Snapshot  `json:"snapshot"`
	Branch   string    `json:"branch"`
	Commit   string    `json:"commit"`          // the new tip
	Onto     string    `json:"onto,omitempty"`  // the old tip, if the work landed as several commits
	Empty    bool      `json:"empty,omitempty"` // there was nothing to add, so Commit is the tip as it was
	Round    int       `json:"round"`
	Verdict  string    `json:"verdict"`        // the key of the verdict that let it land
	Goal     string    `json:"goal,omitempty"` // the worker's title at the time
	At       time.Time `json:"at"`
}

// LastLanding returns the newest landing of any round, or nil.
func (r *Record) LastLanding() *Landing {
	for _, round := range slices.Backward(r.Rounds) {
		if round.Landed != nil {
			return round.Landed
		}
	}
	return nil
}

// Conflicts reports whether the work failed because it conflicts with its base.
func (v *Verdict) Conflicts() bool { return v.Problem().Cause == Conflict }

// DoubtsWork reports whether an inconclusive verdict is about the work itself, so that verifying again cannot help.
func (v *Verdict) DoubtsWork() bool {
	step := v.Problem()
	isAboutFiles := step.Name == StepArtefact || step.Name == StepMerge
	return v.Result == Inconclusive && v.Merged != "" && (isAboutFiles || step.Cause == OwnJudges)
}

// LostARace reports whether the work conflicts with a base that the worker has not been given yet. That is no fault of
// its own. A second conflict with the same base is.
func (w *Facts) LostARace() bool {
	now := w.Verdict()
	return now != nil && now.Conflicts() && !slices.ContainsFunc(w.Rounds[:len(w.Rounds)-1], func(earlier Round) bool {
		return earlier.Verdict != nil && earlier.Verdict.Conflicts() && earlier.Verdict.Onto == now.Onto
	})
}

// KeepVerdictOn records the verdict on which a commit is published, unless the commit has one.
func (r *Record) KeepVerdictOn(commit string, v *Verdict) {
	if r.PublishedOn == nil {
		r.PublishedOn = map[string]*Verdict{}
	}
	r.PublishedOn[commit] = cmp.Or(r.PublishedOn[commit], v)
}
