package worker

import (
	"slices"
	"time"
)

// A Result is how a verdict, or one step of it, came out.
type Result string

const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	Inconclusive Result = "inconclusive"
)

// A Snapshot is a commit of a worktree as it stood. Equal snapshots have equal trees, not equal commits.
type Snapshot struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// A Verdict is what wavedeck itself found on one snapshot.
type Verdict struct {
	Snapshot
	Key    string        `json:"key"` // a digest of the tree, the base, the checks and the included files
	Result Result        `json:"result"`
	Steps  []VerdictStep `json:"steps"`
	Output string        `json:"output,omitempty"` // the end of a failed check's output
	Report string        `json:"report,omitempty"` // the ID of the report that stood when the snapshot was taken
	At     time.Time     `json:"at"`

	Stashed []string `json:"stashed,omitempty"` // names the worker's own entries of the stash that are not in the work

	Check  []string `json:"check,omitempty"`  // the checks that replaced the brief's
	Onto   string   `json:"onto,omitempty"`   // the tree of the base, with any unlanded work that the worker is after
	Merged string   `json:"merged,omitempty"` // the tree that was checked; empty if the steps did not get that far

	NotRun        int      `json:"not_run,omitempty"`        // how many of the last checks did not run, as something before them failed
	Judges        []string `json:"judges,omitempty"`         // the files with whose base versions the checks fail
	WorkersReason string   `json:"workers_reason,omitempty"` // with Judges, the note of its report
	Flaky         bool     `json:"flaky,omitempty"`          // the checks have also failed on this very tree

	Log       string    `json:"log,omitempty"`       // the path of the checks' output, unless they passed
	CheckedAt time.Time `json:"checked_at,omitzero"` // when the checks ran
	Kept      bool      `json:"kept,omitempty"`      // the checks were not run again, because the work is the same
	// Provisional marks a result that depends on the caller's environment. It never saves a run of the checks.
	Provisional bool `json:"provisional,omitempty"`
}

// Problem returns the step that decided a verdict which is not a pass.
func (v *Verdict) Problem() VerdictStep {
	if i := slices.IndexFunc(v.Steps, func(s VerdictStep) bool { return s.Result == v.Result }); i >= 0 {
		return v.Steps[i]
	}
	return VerdictStep{}
}

// A StepName names one step of verifying.
type StepName string

// The steps, in their order.
const (
	StepArtefact StepName = "artefact"
	StepMerge    StepName = "merge"
	StepScope    StepName = "scope"
	StepCheck    StepName = "check"
	StepProve    StepName = "prove"
	StepSecrets  StepName = "secrets" // listed only when it fails
)

// The steps that the user's git hooks add to a verdict. A pre-commit hook that blames the work fails StepCheck instead.
const (
	StepPreCommit StepName = "pre-commit"
	StepCommitMsg StepName = "commit-msg"
	StepPrePush   StepName = "pre-push"
)

// A VerdictStep is one named step of a verdict.
type VerdictStep struct {
	Name   StepName  `json:"name"`
	Result Result    `json:"result"`
	Detail string    `json:"detail"`
	Cause  StepCause `json:"cause,omitempty"`
}

// A StepCause says why a step came out as it did, where that changes what happens next.
type StepCause string

const (
	Conflict  StepCause = "conflict"       // with the base
	OwnJudges StepCause = "own-definition" // the checks pass only with the work's own tests, scripts or settings
	RedBase   StepCause = "red-base"       // the check fails in the same way on the base alone
	NoChange  StepCause = "no-change"      // the worktree is as it began
	Rewritten StepCause = "rewritten"      // a pre-commit hook passed after it had changed the work
)

// LastVerdict returns the newest verdict of any round, or nil.
func (r *Record) LastVerdict() *Verdict {
	for _, round := range slices.Backward(r.Rounds) {
		if round.Verdict != nil {
			return round.Verdict
		}
	}
	return nil
}

// AddsSecrets reports whether the work failed because it adds a known secret. That step is the last, so no other failed.
func (v *Verdict) AddsSecrets() bool { return v.Result == Fail && v.Problem().Name == StepSecrets }

// Overrules reports whether a person has accepted this very work with the secrets that v found in it.
func (a *Acceptance) Overrules(v *Verdict) bool {
	return a != nil && a.Tree == v.Tree && v.AddsSecrets() && a.WithSecrets == v.Problem().Detail
}

// ChangesJudges reports whether all that keeps the work from passing is that it has changed what counts as right.
func (v *Verdict) ChangesJudges() bool {
	isOtherProblem := func(s VerdictStep) bool { return s.Result != Pass && s.Cause != OwnJudges }
	return v != nil && v.Problem().Cause == OwnJudges && !slices.ContainsFunc(v.Steps, isOtherProblem)
}

// ChecksFailed reports whether a command of the checks ran, and failed.
func (v *Verdict) ChecksFailed() bool { return v != nil && v.Result != Pass && v.Log != "" }

// WaitsForBase reports whether the work is rejected for a failure that its base has too.
func (w *Facts) WaitsForBase() bool {
	return w.State() == Rejected && w.Verdict().Problem().Cause == RedBase
}

// UntoldCause returns the cause of a verdict that the worker is told of once, at no cost of an attempt. It is "" if there
// is none, or if the worker has been told.
func (w *Facts) UntoldCause() StepCause {
	if !w.WaitsForBase() && (w.State() != Done || !w.Verdict().ChangesJudges()) {
		return ""
	}
	if cause := w.Verdict().Problem().Cause; len(w.Untold(string(cause))) > 0 {
		return cause
	}
	return ""
}

// ChecksRun returns the checks that gave a verdict on the worker.
func (r *Record) ChecksRun(v *Verdict) []string {
	checks := r.Spec.Check
	if len(v.Check) > 0 {
		checks = v.Check
	}
	if !slices.ContainsFunc(v.Steps, func(s VerdictStep) bool { return s.Name == StepCheck }) {
		return nil
	}
	return checks[:max(len(checks)-v.NotRun, 0)]
}

// ReplacedChecks returns the checks of the brief in whose place a verdict had others.
func (r *Record) ReplacedChecks(v *Verdict) []string {
	return slices.DeleteFunc(slices.Clone(r.Spec.Check), func(check string) bool { return len(v.Check) == 0 || slices.Contains(v.Check, check) })
}

// StoppedByHook returns the step of a hook that did not pass, or the zero value.
func (v *Verdict) StoppedByHook() VerdictStep {
	for _, step := range v.Steps {
		if step.Result != Pass && slices.Contains([]StepName{StepPreCommit, StepCommitMsg, StepPrePush}, step.Name) {
			return step
		}
	}
	return VerdictStep{}
}

// MessageRefusedIn returns the last earlier round whose message the commit-msg hook refused. It is 0 if there is none,
// or if work was accepted since.
func (r *Record) MessageRefusedIn() int {
	for number := len(r.Rounds) - 1; number >= 1; number-- {
		round := r.Rounds[number-1]
		if round.Accepted != nil {
			break
		}
		if round.hadMessageRefused() {
			return number
		}
	}
	return 0
}

func (r Round) hadMessageRefused() bool {
	return r.Verdict != nil && r.Verdict.Result == Fail && r.Verdict.Problem().Name == StepCommitMsg
}
