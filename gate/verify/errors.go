package verify

import (
	"fmt"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// ErrRejected and ErrInconclusive are the two ways for a verdict not to pass. Any other error is a refusal.
var (
	ErrRejected     = apperr.New(apperr.Rejected, "rejected")
	ErrInconclusive = apperr.New(apperr.Rejected, "inconclusive")
)

// Err is nil for a pass. Otherwise it wraps ErrRejected or ErrInconclusive, and gives the step that decided.
func Err(name string, v *worker.Verdict) error {
	if v.Result == worker.Pass {
		return nil
	}
	step := v.Problem()
	why := fmt.Sprintf("at %s: %s", step.Name, step.Detail)
	if v.WorkersReason != "" {
		why += "\nthe worker says " + text.Quote(v.WorkersReason)
	}
	if v.Log != "" {
		why += "\nthe whole log is " + text.Escape(v.Log)
	}
	if v.Kept {
		why += fmt.Sprintf("\nthis is a kept verdict; \"wavedeck verify %s --again\" runs the checks again", name)
	}
	rejection := apperr.Errorf("worker %q is %w %s", name, ErrRejected, why)
	switch {
	case v.Conflicts():
		return rejection.WithHint(`"wavedeck resume %s --merge" hands the conflict to the worker`, name)
	case v.AddsSecrets():
		return rejection.WithHint(`"wavedeck gate %s --rework" sends it back; if that is no secret, a person can land it with --unchecked, at a terminal`, name)
	case step.Cause == worker.RedBase:
		return rejection.WithHint(`mend the base, and then run again or "wavedeck land %s"`, name)
	case v.Result == worker.Fail && step != v.StoppedByHook():
		return rejection.WithHint(`say what to change with "wavedeck resume %s TEXT"`, name)
	case v.StoppedByHook().Name != "":
		return HookErr(name, v)
	}
	err := apperr.Errorf("the verdict on %q is %w %s", name, ErrInconclusive, why)
	if v.Merged == "" {
		return err
	}
	if v.DoubtsWork() {
		return err.WithHint(`read "wavedeck diff %s", and say what to change with "wavedeck resume %[1]s TEXT"; `+
			"if the work is right as it is, land it with --unchecked", name)
	}
	return err.WithHint("verify with --check COMMAND or --again, or accept or land with --unchecked")
}

// HookErr is nil unless a git hook has not passed. Work that is accepted unchecked still does not land past a hook.
func HookErr(name string, v *worker.Verdict) error {
	step := v.StoppedByHook()
	ownMessage := ""
	if step.Name == worker.StepCommitMsg {
		ownMessage = fmt.Sprintf(`"wavedeck land %s -m TEXT" gives it your own message; `, name)
	}
	switch step.Result {
	case "":
		return nil
	case worker.Fail:
		return apperr.Errorf("worker %q is %w at %s: %s", name, ErrRejected, step.Name, step.Detail).
			WithHint(`%s"wavedeck gate %s --rework" sends it back; "wavedeck land %[2]s --no-hooks" skips the hooks`, ownMessage, name)
	}
	return apperr.Errorf("the verdict on %q is %w at %s: %s", name, ErrInconclusive, step.Name, step.Detail).
		WithHint(`%smend the hook, or skip the hooks with "wavedeck land %s --no-hooks"`, ownMessage, name)
}
