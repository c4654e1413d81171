package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// verifier is one pass through the steps.
type verifier struct {
	w              *ledger.Worker
	repo           *worktree.Repo
	settings       settings.Settings
	checks         []string
	included       worktree.Included // the files that .worktreeinclude copies
	includedDigest string
	secrets        secret.Set
	timeout        time.Duration // of one command
	stackedOn      string        // in a batch, the commit that stands in for the base's tip

	snapshot          worktree.Snapshot
	origin            *changes.Origin   // what the change is counted from
	onto              string            // the commit that it is merged into
	changes           []worktree.Change // what the merge changes
	leaks             []string          // the ways in which a check could reach another checkout
	recheck           bool              // see Options
	checkDir          string            // the checkout of the checks that are running
	onlyInstalls      bool              // see installOnBase
	ranChecks         bool
	awaitsPredecessor bool // onto has work that has not landed
	verdict           worker.Verdict
	linkErr           error // a step lost the link to the worker's machine, so there is no verdict
	hookState
}

type stepResult struct {
	result worker.Result
	detail string
	cause  worker.StepCause
}

func resultf(result worker.Result, format string, args ...any) (stepResult, error) {
	return stepResult{result: result, detail: fmt.Sprintf(format, args...)}, nil
}

func newVerifier(ctx context.Context, w *ledger.Worker, o Options) (*verifier, error) {
	repo, err := worktree.Reopen(ctx, w.Ledger.Checkout)
	if err != nil {
		return nil, err
	}
	repo.StartReaders(ctx)
	e := &verifier{w: w, repo: repo, checks: w.Spec.Check}
	e.again, e.recheck = o.Again, o.Recheck
	e.timeout = cmp.Or(w.Spec.CheckTimeout, briefs.DefaultCheckTimeout)
	if len(o.Check) > 0 {
		e.checks = o.Check
	}
	e.checks = slices.DeleteFunc(slices.Clone(e.checks), isBlank)
	if e.settings, err = workspace.Settings(ctx, w); err != nil {
		return nil, err
	}
	// The main checkout may have switched to a branch with other settings since dispatch.
	e.settings.Critical = slices.Concat(w.Spec.Critical, e.settings.Critical)
	if err := e.findHooks(ctx, o.SkipHooks); err != nil {
		return nil, err
	}
	if e.included, err = repo.Included(ctx, w.Worktree()); err != nil {
		return nil, err
	}
	if e.secrets, err = changes.KnownSecrets(ctx, repo, w); err != nil {
		return nil, err
	}
	e.includedDigest, err = e.included.Digest()
	return e, err
}

// verifySnapshot takes a snapshot and runs the steps on it. An error in a step gives an inconclusive verdict.
func verifySnapshot(ctx context.Context, w *ledger.Worker, o Options, draft Drafter) (*worker.Verdict, error) {
	for rewrites := 0; ; rewrites++ {
		e, err := newVerifier(ctx, w, o)
		if err != nil {
			return nil, err
		}
		e.draft, e.rewrites = draft, rewrites
		if v, err := e.runSteps(ctx); !errors.Is(err, errRewritten) {
			return v, err
		}
	}
}

func (e *verifier) runSteps(ctx context.Context) (_ *worker.Verdict, err error) {
	if err := e.takeSnapshot(ctx); err != nil {
		return nil, err
	}
	if err := awaitTurn(ctx); err != nil {
		return nil, err
	}
	if landed := e.asLanded(ctx); landed != nil {
		landed.Kept = true
		return landed, nil
	}
	v := &e.verdict
	if !e.stepsBeforeCheckout(ctx) {
		v.Merged = ""
		return v, e.linkErr
	}
	if refused := e.refusedPush(); refused != nil {
		return refused, nil
	}
	if e.message, err = e.draftMessage(ctx); err != nil {
		return nil, err
	}
	if kept := e.w.KeptVerdict(v.Key); e.mayReuse(kept) {
		kept.Snapshot, kept.Kept = v.Snapshot, true
		*v = *kept
	} else if err := e.checkAndKeep(ctx, kept); err != nil {
		return v, err
	}
	if final := e.w.Final(); final != nil && v.ChangesJudges() {
		v.WorkersReason = string(e.secrets.Mask(final.Note))
	}
	if err := e.passIfReviewed(); err != nil {
		return nil, err
	}
	if e.message != "" && v.Result != worker.Fail && v.Merged != "" {
		if e.step(ctx, worker.StepCommitMsg, e.messageStep); e.linkErr != nil {
			return v, e.linkErr
		}
	}
	return v, e.checkSecrets(ctx, v)
}

func (e *verifier) takeSnapshot(ctx context.Context) error {
	now, err := machine.TreeOf(e.repo, e.w).Snapshot(ctx)
	if e.snapshot, err = changes.OrLastSnapshot(e.w, now, err); err != nil {
		return err
	}
	crashpoint.Hit("snapshot")
	e.verdict.Snapshot = worker.Snapshot{Commit: e.snapshot.Commit, Tree: e.snapshot.Tree}
	e.verdict.Result = worker.Pass
	return nil
}

// stepsBeforeCheckout runs the cheap steps, whose findings are part of the key. It reports whether the checks may run.
func (e *verifier) stepsBeforeCheckout(ctx context.Context) bool {
	mayCheck := e.step(ctx, worker.StepArtefact, e.artefactAndStash) &&
		e.step(ctx, worker.StepMerge, e.merge) &&
		e.step(ctx, worker.StepScope, e.scope)
	e.verdict.Key = e.key()
	return mayCheck
}

// checkAndKeep runs the steps that need a checkout. It keeps the verdict, unless one of them met an error.
func (e *verifier) checkAndKeep(ctx context.Context, before *worker.Verdict) error {
	v := &e.verdict
	if e.step(ctx, worker.StepCheck, e.checkAndNameIgnored); e.wasRewritten {
		return errRewritten
	}
	checkPassed := v.Steps[len(v.Steps)-1].Result == worker.Pass || v.Steps[len(v.Steps)-1].Cause == worker.OwnJudges
	if checkPassed && len(e.w.Spec.Prove) > 0 {
		e.step(ctx, worker.StepProve, e.prove)
	}
	v.CheckedAt = time.Now()
	e.markIfFlaky(before)
	if e.ranChecks && v.Result != worker.Pass {
		v.Log = e.w.CheckLog()
	}
	if metError := v.Merged == ""; metError {
		v.Key = e.key() // so that it is not mistaken for the verdict of a run that finished
		return e.linkErr
	}
	return e.w.KeepVerdict(v)
}

// step records what one step finds, and reports whether the next may run. The next runs after an inconclusive result,
// so that --unchecked cannot hide a failure. It does not run after an error, which --unchecked cannot override.
func (e *verifier) step(ctx context.Context, name worker.StepName, run func(context.Context) (stepResult, error)) bool {
	v := &e.verdict
	found, err := run(ctx)
	if ctx.Err() != nil {
		err = errStopped // a check that is told to end may exit with any status
	}
	if errors.Is(err, link.ErrUnreachable) {
		e.linkErr = err
	}
	if err != nil {
		found = stepResult{result: worker.Inconclusive, detail: err.Error()}
		v.Merged = ""
	}
	detail := text.EscapeLines(string(e.secrets.Mask(found.detail)))
	v.Steps = append(v.Steps, worker.VerdictStep{Name: name, Result: found.result, Detail: detail, Cause: found.cause})
	if found.result != worker.Pass {
		v.Result = found.result
	}
	return err == nil && found.result != worker.Fail
}

// key is a digest of what the result of the checks depends on.
func (e *verifier) key() string {
	v, spec := e.verdict, e.w.Spec
	results := make([]string, len(v.Steps))
	for i, step := range v.Steps {
		results[i] = string(step.Result)
		if step.Result != worker.Pass || step.Name == worker.StepArtefact {
			results[i] += step.Detail
		}
	}
	const rules = "2" // raise it when verdicts become stricter, so that those of older releases are not used again
	parts := [][]string{
		{rules, v.Tree, v.Onto, v.Merged, spec.CheckTimeout.String(), e.includedDigest},
		e.checks, e.settings.Setup, spec.Prove, spec.Owns, spec.Protect, results, e.preCommitText(),
	}
	if deps := e.settings.Deps; len(deps.Commands) > 0 {
		parts = append(parts, []string{deps.Key()})
	}
	if sandbox := e.sandboxRules(); sandbox != "" {
		parts = append(parts, []string{sandbox})
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}

func (e *verifier) sandboxRules() string { return workspace.ConfinementOf(e.w).Rules(e.settings) }

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// few joins the first few lines, and says how many more there are.
func few(lines []string) string {
	const most = 5
	if len(lines) > most {
		return fmt.Sprintf("%s\nand %d more", strings.Join(lines[:most], "\n"), len(lines)-most)
	}
	return strings.Join(lines, "\n")
}
