package worker

import "slices"

// The steps that the user's git hooks add to a verdict. A pre-commit hook that blames the work fails StepCheck instead.
const (
	StepPreCommit StepName = "pre-commit"
	StepCommitMsg StepName = "commit-msg"
	StepPrePush   StepName = "pre-push"
)

// Rewritten is the cause of a pre-commit step that passed after the hook had changed the work.
const Rewritten StepCause = "rewritten"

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
