package verify

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/verify/judges"
	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// planSecondRun says how to give a tree the judges of its base.
func (e *verifier) planSecondRun(ctx context.Context, changes []worktree.Change, named []string) (judges.SecondRun, error) {
	return judges.Plan(ctx, judges.Work{
		Repo: e.repo, Base: e.onto, Merged: e.verdict.Merged, Changes: changes,
		Checks: e.checks, Dir: e.w.Spec.Dir, Setup: slices.Concat(e.settings.Deps.Commands, e.settings.Setup), Scratch: e.scratch(),
		MayChange: func(path string) bool { return briefs.ListsExactly(named, path) },
	})
}

// runWithBaseJudges returns nil if the checks pass in the second run, or if none is needed.
func (e *verifier) runWithBaseJudges(ctx context.Context, second judges.SecondRun) (*failure, error) {
	run := machine.Check{Tree: second.Tree, Title: "the work, " + describeSecondRun(second), ScratchFiles: second.ScratchFiles}
	for rest := *e; second.Tree != "" && len(rest.checks) > 0; {
		f, err := rest.runChecks(ctx, run)
		if err != nil || f == nil || !f.foundNoTests() {
			return f, err
		}
		rest.checks = rest.checks[slices.Index(rest.checks, f.Command)+1:]
	}
	return nil, nil
}

// foundNoTests reports whether a check picks only new tests, by a pattern or a folder. Without them, it has nothing to say.
// A command of several parts may have had more to say.
func (f *failure) foundNoTests() bool {
	const none = `(?im)\bno tests? (ran|found|files? found)|^=* ?\d+ deselected in|file or directory not found|matched no packages` +
		`|no such file or directory.*\n.*\[setup failed\]`
	const failed = `(?m)^\s*--- FAIL|\b[1-9]\d* (failed|errors?)\b`
	parts := slices.DeleteFunc(shell.Calls(f.Command), func(call shell.Call) bool { return call.Words[0] == "cd" })
	return f.blamesWork() && len(parts) == 1 && regexp.MustCompile(none).MatchString(f.output) && !regexp.MustCompile(failed).MatchString(f.output)
}

// checkWithBaseJudges runs checks that have passed once more, if the work has touched the files that judge it.
func (e *verifier) checkWithBaseJudges(ctx context.Context) (stepResult, error) {
	own, err := e.withoutOthersPushes(ctx)
	if err != nil {
		return stepResult{}, err
	}
	second, err := e.planSecondRun(ctx, own, slices.Concat(e.w.Spec.Owns, e.w.Spec.Prove))
	if err != nil {
		return stepResult{}, err
	}
	failure, err := e.runWithBaseJudges(ctx, second)
	if err != nil {
		return stepResult{}, err
	}
	var notes string
	if len(second.Allowed) > 0 {
		notes += "; it changes " + text.QuoteList(second.Allowed) + ", which its brief names"
	}
	if len(second.Dropped) > 0 {
		notes += "; it deletes or skips the " + strings.TrimLeft(text.Count(len(second.Dropped), "test"), "0123456789 ") + " " + text.QuoteList(second.Dropped)
	}
	if failure != nil {
		e.verdict.Output, e.verdict.Judges = failure.output, second.Restored
		if len(second.Restored) == 0 {
			e.verdict.Judges = second.LeftOut
		}
		detail := fmt.Sprintf("the check passes only with the work's %s%s\n%s, %s",
			text.QuoteList(e.verdict.Judges), notes, describeSecondRun(second), failure)
		return stepResult{worker.Inconclusive, detail, worker.OwnJudges}, nil
	}
	if second.Tree != "" {
		notes = ", also " + describeSecondRun(second) + notes
	}
	return resultf(worker.Pass, "%s passed%s", text.Count(len(e.checks), "check"), notes)
}

func describeSecondRun(second judges.SecondRun) string {
	if len(second.Restored) == 0 {
		return "without its new tests"
	}
	return "with the base's " + text.QuoteList(second.Restored)
}

// passIfReviewed lets work change what counts as right, if a review that was told of that has approved it.
func (e *verifier) passIfReviewed() error {
	v := &e.verdict
	if !e.w.Spec.Review || !v.ChangesJudges() {
		return nil
	}
	if pair := e.w.Pair(); pair.Approves(v.Tree) && pair.WasToldOf(v.Judges) {
		step := &v.Steps[slices.Index(v.Steps, v.Problem())]
		step.Detail = fmt.Sprintf("%s passed, but only with the work's %s; %s was told so, and approves",
			text.Count(len(e.checks), "check"), text.QuoteList(v.Judges), pair.Review.Name)
		v.Result, step.Result, step.Cause, v.Log, v.Output = worker.Pass, worker.Pass, "", "", ""
		v.Key = "reviewed-" + v.Key // the verdict under the old key stands for any review
		return e.w.KeepVerdict(v)
	}
	return nil
}
