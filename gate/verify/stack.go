package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// A Layer is one worker's change in a stack of changes that are checked together. It has passed the steps that need no
// checkout.
type Layer struct {
	Worker *ledger.Worker
	// Commit holds this change and all those under it.
	Commit string

	verifier *verifier
	check    []string
}

// Verdict returns what the steps have found so far.
func (l *Layer) Verdict() *worker.Verdict { return &l.verifier.verdict }

// Parent returns the commit that the change is merged onto.
func (l *Layer) Parent() string { return l.verifier.onto }

// Stack merges a worker's change onto the layer below, or onto its base if that is nil. It returns nil if the worker
// must be verified by itself: a step did not pass, or its verdict needs more than one run of its checks.
func Stack(ctx context.Context, w *ledger.Worker, below *Layer, o Options) (*Layer, error) {
	if err := checkRequest(w, o); err != nil {
		return nil, err
	}
	lock, err := lockVerify(ctx, w)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	w = awaitEndOfTurn(ctx, w.WorkerDir)
	e, err := newVerifier(ctx, w, o)
	if err != nil {
		return nil, err
	}
	if below != nil {
		e.stackedOn = below.Commit
	}
	if err := e.takeSnapshot(ctx); err != nil {
		return nil, err
	}
	if !e.stepsBeforeCheckout(ctx) || !e.mayShareChecks(ctx, below) {
		return nil, ctx.Err()
	}
	if err := e.checkSecrets(ctx, &e.verdict); err != nil || e.verdict.AddsSecrets() {
		return nil, err
	}
	commit, err := e.repo.Commit(ctx, e.verdict.Merged, "Batch up to "+w.Name, e.onto)
	return &Layer{Worker: w, Commit: commit, verifier: e, check: o.Check}, err
}

func (e *verifier) mayShareChecks(ctx context.Context, below *Layer) bool {
	if e.verdict.Result != worker.Pass || e.awaitsPredecessor {
		return false
	}
	if len(e.checks) == 0 || len(e.changes) == 0 || len(e.w.Spec.Prove) > 0 {
		return false
	}
	if below != nil {
		sameSetup := slices.Equal(below.verifier.settings.Setup, e.settings.Setup) && below.verifier.settings.Deps.Key() == e.settings.Deps.Key()
		sameSandbox := below.verifier.sandboxRules() == e.sandboxRules()
		sameMachine := below.Worker.MachineName() == e.w.MachineName()
		if !sameSetup || !sameSandbox || !sameMachine || below.Worker.Spec.Dir != e.w.Spec.Dir {
			return false
		}
	}
	if _, err := briefs.VetChecks("/bin/sh", e.checks); err != nil {
		return false
	}
	// New tests are left out for the whole batch. A changed judge must be named in the worker's own verdict.
	second, err := e.planSecondRun(ctx, e.changes, slices.Concat(e.w.Spec.Owns, e.w.Spec.Prove))
	return err == nil && len(second.Restored)+len(second.Allowed) == 0
}

// CheckStack runs each distinct check of the layers once, on the top one. It reports whether all passed. Unlike Run, it
// works in the caller's process, and records nothing.
func CheckStack(ctx context.Context, layers []*Layer) (bool, error) {
	top := *layers[len(layers)-1].verifier
	lock, err := lockVerify(ctx, top.w)
	if err != nil {
		return false, err
	}
	defer lock.Unlock()
	top.checks, top.onto, top.stackedOn = nil, layers[0].verifier.onto, ""
	var hooks machine.HookCalls
	for _, layer := range layers {
		hooks.PreCommit = hooks.PreCommit || layer.verifier.needsPreCommit()
		top.timeout = max(top.timeout, layer.verifier.timeout)
		for _, check := range layer.verifier.checks {
			if !slices.Contains(top.checks, check) {
				top.checks = append(top.checks, check)
			}
		}
	}
	_ = os.Remove(top.w.CheckLog())
	failure, err := top.runChecks(ctx, machine.Check{
		Tree: top.verdict.Merged, Title: "a batch of " + text.Count(len(layers), "worker"), HookCalls: hooks,
	})
	if err != nil || failure != nil || len(top.leaks) > 0 {
		return false, err
	}
	all, err := top.repo.Changes(ctx, top.onto, top.verdict.Merged)
	if err != nil {
		return false, err
	}
	second, err := top.planSecondRun(ctx, all, nil)
	if err == nil {
		failure, err = top.runWithBaseJudges(ctx, second)
	}
	return err == nil && failure == nil, err
}

// RecordPass gives each layer's worker a passing verdict. Call it only after CheckStack has passed those very layers.
func RecordPass(ctx context.Context, layers []*Layer) ([]*worker.Verdict, error) {
	var verdicts []*worker.Verdict
	for _, layer := range layers {
		e, v := layer.verifier, layer.verifier.verdict
		detail := fmt.Sprintf("%s passed on a batch of %s", text.Count(len(e.checks), "check"), text.Count(len(layers), "worker"))
		v.Steps = append(slices.Clone(v.Steps), worker.VerdictStep{Name: worker.StepCheck, Result: worker.Pass, Detail: detail})
		// The work was not checked by itself, so this verdict must never stand in for that.
		v.Key, v.Provisional = "batch-"+v.Key, true
		v.CheckedAt = time.Now()
		err := e.w.KeepVerdict(&v)
		if err == nil {
			err = record(ctx, e.w, &v, Options{Check: layer.check})
		}
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, &v)
	}
	return verdicts, nil
}

// lockVerify waits for any verification of the worker to end, and keeps others from starting.
func lockVerify(ctx context.Context, w *ledger.Worker) (*ledger.Lock, error) {
	for {
		lock, err := w.TryVerify()
		if !errors.Is(err, ledger.ErrLocked) {
			return lock, err
		}
		if err := w.AwaitVerification(ctx); err != nil {
			return nil, err
		}
	}
}
