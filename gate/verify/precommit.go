package verify

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// maxRewrites is how often the pre-commit hook may rewrite the work in one verification. Some formatters fail whenever
// they rewrite, and one's output may be another's input.
const maxRewrites = 3

// errRewritten ends a pass through the steps, because the worktree has changed.
var errRewritten = errors.New("the pre-commit hook has rewritten the work")

// needsPreCommit is false for work that the hook has passed. As in a rebase, a newer base does not ask for it again.
func (e *verifier) needsPreCommit() bool {
	if len(e.changes) == 0 || !e.runsHook(worktree.PreCommit) {
		return false
	}
	return e.again && e.rewrites == 0 || e.w.KeptVerdict(e.preCommitKey(e.snapshot.Tree)) == nil
}

// preCommitText is the hook's part of a verdict's key.
func (e *verifier) preCommitText() []string {
	if !e.runsHook(worktree.PreCommit) {
		return nil
	}
	return []string{e.hooks.ByName[worktree.PreCommit].Text}
}

func (e *verifier) preCommitKey(tree string) string {
	return e.hookKey(worktree.PreCommit, tree, e.origin.From)
}

func (e *verifier) keepPreCommitPass(tree string) error {
	return e.w.KeepVerdict(&worker.Verdict{Key: e.preCommitKey(tree), Result: worker.Pass})
}

// notePreCommitPass adds the hook's step to a verdict whose checks have passed, unless it has one.
func (e *verifier) notePreCommitPass() {
	if len(e.changes) == 0 || !e.runsHook(worktree.PreCommit) || e.verdict.StoppedByHook().Name != "" {
		return
	}
	step := worker.VerdictStep{Name: worker.StepPreCommit, Result: worker.Pass, Detail: "the hook accepts the work"}
	if e.rewrites > 0 {
		step.Detail, step.Cause = "the hook rewrote some of the work, in the worker's files too", worker.Rewritten
	}
	e.verdict.Steps = append(e.verdict.Steps, step)
}

// afterPreCommit is the rest of the step "check", when the hook has failed or has rewritten the work.
func (e *verifier) afterPreCommit(ctx context.Context, f *failure, run machine.Check) (stepResult, error) {
	if len(f.Patch) > 0 && e.rewrites < maxRewrites {
		return e.takeRewrite(ctx, f)
	}
	found, err := e.blame(ctx, f, &machine.Check{HookCalls: machine.HookCalls{PreCommit: true}})
	if err != nil || found.result == worker.Fail {
		e.verdict.Output = f.output
		return found, err
	}
	// The checks still run, so that a broken hook cannot hide their failure.
	e.step(ctx, worker.StepPreCommit, func(context.Context) (stepResult, error) { return found, nil })
	e.verdict.Provisional = true
	run.HookCalls.PreCommit = false
	return e.checkWith(ctx, run)
}

// takeRewrite puts what the hook rewrote in the worker's files, as the worker's own commit would have. So reviews,
// dependants and later rounds all have it, and every step is run on it.
func (e *verifier) takeRewrite(ctx context.Context, f *failure) (stepResult, error) {
	rewritten, err := e.repo.Patched(ctx, e.verdict.Merged, f.Patch)
	if err != nil {
		return stepResult{}, err
	}
	merged, err := e.repo.Commit(ctx, e.verdict.Merged, "Before the pre-commit hook", e.onto)
	if err != nil {
		return stepResult{}, err
	}
	tree, err := e.repo.Merge(ctx, e.snapshot.Tree, merged, rewritten)
	if conflict, ok := errors.AsType[*worktree.Conflict](err); ok {
		return resultf(worker.Fail, "the pre-commit hook rewrites %s where the base has changed too\n"+
			"merge the base, and format the result", text.QuoteList(conflict.Paths))
	} else if err != nil {
		return stepResult{}, err
	}
	commit, err := e.repo.Commit(ctx, tree, "After the pre-commit hook", e.snapshot.Commit)
	if err == nil {
		err = machine.TreeOf(e.repo, e.w).RewriteFiles(ctx, e.snapshot, commit)
	}
	if err == nil && f.onlyRewrote() {
		err = e.keepPreCommitPass(tree)
	}
	if err != nil {
		return stepResult{}, err
	}
	e.wasRewritten = true
	return stepResult{}, errRewritten
}
