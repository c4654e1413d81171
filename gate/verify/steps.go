package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// verifier is one pass through the steps.
type verifier struct {
	w        *ledger.Worker
	repo     *worktree.Repo
	settings settings.Settings
	checks   []string
	sweep    func(string) error

	snapshot worktree.Snapshot
	origin   *changes.Origin   // what the change is counted from
	onto     string            // the commit that it is merged into
	changes  []worktree.Change // what the merge changes
	verdict  ledger.Verdict
}

type stepResult struct {
	result ledger.Result
	detail string
}

func resultf(result ledger.Result, format string, args ...any) (stepResult, error) {
	return stepResult{result, fmt.Sprintf(format, args...)}, nil
}

// verifySnapshot takes a snapshot and judges it. It fails only if there can be no snapshot.
func verifySnapshot(ctx context.Context, w *ledger.Worker, o Options, sweep func(string) error) (*ledger.Verdict, error) {
	repo, err := worktree.Open(ctx, w.Ledger.Checkout)
	if err != nil {
		return nil, err
	}
	e := &verifier{w: w, repo: repo, checks: w.Spec.Check, sweep: sweep}
	if len(o.Check) > 0 {
		e.checks = o.Check
	}
	e.checks = slices.DeleteFunc(slices.Clone(e.checks), func(check string) bool { return strings.TrimSpace(check) == "" })
	if e.settings, err = settings.Load(w.Ledger.Checkout); err != nil {
		return nil, err
	}
	e.settings.Setup = w.Spec.SetupCommands(e.settings.Setup)
	e.settings.Critical = slices.Concat(w.Spec.Critical, e.settings.Critical)
	now, err := repo.Snapshot(ctx, w.Worktree(), w.SnapshotRefs())
	if e.snapshot, err = changes.OrLastSnapshot(w, now, err); err != nil {
		return nil, err
	}
	crashpoint.Hit("snapshot")
	v := &e.verdict
	v.Snapshot, v.Result = ledger.Snapshot{Commit: e.snapshot.Commit, Tree: e.snapshot.Tree}, ledger.Pass
	if kept := e.asLanded(ctx); kept != nil {
		return kept, nil
	}
	// The first steps are cheap, and what they find is part of the key.
	goOn := e.step(ctx, "artefact", e.artefact) && e.step(ctx, "merge", e.merge) && e.step(ctx, "scope", e.scope)
	v.Key = e.key()
	if !goOn {
		v.Merged = ""
		return v, nil
	}
	if kept := w.KeptVerdict(v.Key); kept != nil && !o.Again {
		kept.Snapshot = v.Snapshot
		return kept, nil
	}
	if e.step(ctx, "check", e.check) && len(w.Spec.Prove) > 0 && v.Steps[len(v.Steps)-1].Result == ledger.Pass {
		e.step(ctx, "prove", e.prove)
	}
	if v.Merged == "" {
		v.Key = e.key() // the fault is the machine's, so the next run tries again
		return v, nil
	}
	return v, w.KeepVerdict(v)
}

// step records what one step finds, and reports whether the next may run. An
// inconclusive finding lets it: --unchecked must not carry a failure through.
func (e *verifier) step(ctx context.Context, name string, run func(context.Context) (stepResult, error)) bool {
	v := &e.verdict
	f, err := run(ctx)
	if err != nil {
		f, v.Merged = stepResult{ledger.Inconclusive, err.Error()}, ""
	}
	v.Steps = append(v.Steps, ledger.VerdictStep{Name: name, Result: f.result, Detail: text.EscapeLines(f.detail)})
	if f.result != ledger.Pass {
		v.Result = f.result
	}
	return err == nil && f.result != ledger.Fail
}

// key covers all that the result of the checks depends on.
func (e *verifier) key() string {
	v, spec := e.verdict, e.w.Spec
	results := make([]string, len(v.Steps))
	for i, step := range v.Steps {
		if results[i] = string(step.Result); step.Result != ledger.Pass || step.Name == "artefact" {
			results[i] += step.Detail
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", [][]string{
		{v.Tree, v.Onto, v.Merged, spec.CheckTimeout.String()}, e.checks, e.settings.Setup, spec.Prove, spec.Owns, spec.Protect, results,
	}))
	return fmt.Sprintf("%x", sum[:12])
}

func paths(changes []worktree.Change) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Path
	}
	return names
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// few keeps a detail to what can be read at a glance.
func few(lines []string) string {
	const most = 5
	if len(lines) > most {
		return fmt.Sprintf("%s\nand %d more", strings.Join(lines[:most], "\n"), len(lines)-most)
	}
	return strings.Join(lines, "\n")
}
