package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// asLanded returns the verdict that this very work landed on in this round.
// Counted from that landing, it would seem to have changed nothing.
func (e *verifier) asLanded(ctx context.Context) *ledger.Verdict {
	if e.w.Landing == nil && e.w.Current().Landed == nil {
		return nil
	}
	landing := e.w.LastLanding()
	if tip, err := changes.Tip(ctx, e.repo, e.w); err == nil {
		landing, _ = changes.LastLanding(ctx, e.repo, e.w, tip)
	}
	if landing == nil || landing.Round != len(e.w.Rounds) || landing.Snapshot.Tree != e.snapshot.Tree {
		return nil
	}
	return e.w.KeptVerdict(landing.Verdict)
}

func (e *verifier) artefact(ctx context.Context) (stepResult, error) {
	tip, err := changes.Tip(ctx, e.repo, e.w)
	if err != nil {
		tip = changes.StartCommit(e.w) // the merge step says what is wrong
	}
	if e.from, err = changes.DiffBase(ctx, e.repo, e.w, e.snapshot.Head, tip); err != nil {
		return stepResult{}, err
	}
	own, err := e.repo.Changes(ctx, e.from, e.snapshot.Tree)
	if err != nil {
		return stepResult{}, err
	}
	unheld := slices.Clone(e.snapshot.Uncaptured)
	for _, change := range own {
		if change.IsRepository() {
			unheld = append(unheld, fmt.Sprintf("%q is a changed submodule or a nested repository", change.Path))
		}
	}
	kind := e.w.Spec.Kind
	if e.snapshot.Tree == e.w.SetupTree {
		if own = nil; kind.MustChange() {
			return resultf(ledger.Fail, "nothing changed but what setup made: %s", text.QuoteList(e.w.SetupLeft))
		}
	}
	if kind.ReadOnly() && len(own) > 0 {
		return resultf(ledger.Fail, "a %s changes nothing, but this one changed %s", kind, text.QuoteList(paths(own)))
	}
	result := stepResult{ledger.Pass, count(len(own), "file") + " changed"}
	if kind == ledger.KindReader {
		if result, err = e.citations(ctx); err != nil || result.result == ledger.Fail {
			return result, err
		}
	}
	switch {
	case len(unheld) > 0:
		return resultf(ledger.Inconclusive, "a snapshot cannot hold all of the work:\n%s", few(unheld))
	case len(own) > 0 || kind.ReadOnly() || kind == ledger.KindOps:
		return result, nil
	case e.w.LastLanding() != nil:
		return resultf(ledger.Fail, "nothing changed since the work that has landed")
	}
	return resultf(ledger.Fail, "nothing changed in the worktree; ignored files do not count")
}

func (e *verifier) merge(ctx context.Context) (stepResult, error) {
	f, err := changes.MergeTargetOf(ctx, e.repo, e.w)
	if err != nil {
		return stepResult{}, err
	}
	trees, err := e.repo.Trees(ctx, f.Commit)
	if err != nil {
		return stepResult{}, err
	}
	e.onto, e.verdict.Onto = f.Commit, trees[0]
	base := text.Escape(strings.TrimPrefix(strings.TrimPrefix(e.w.Spec.Base, "refs/heads/"), "refs/remotes/"))
	if len(f.Unlanded) > 0 {
		base += " with the work of " + strings.Join(f.Unlanded, ", ")
	}
	e.verdict.Merged, err = e.repo.Merge(ctx, e.onto, e.from, e.snapshot.Tree)
	if conflict := (*worktree.Conflict)(nil); errors.As(err, &conflict) {
		return resultf(ledger.Fail, "conflicts with %s in %s\nto resolve it: commit in the worktree, then merge %.12s there", base, text.QuoteList(conflict.Paths), e.onto)
	} else if err != nil {
		return stepResult{}, err
	}
	if e.changes, err = e.repo.Changes(ctx, e.onto, e.verdict.Merged); err != nil {
		return stepResult{}, err
	}
	return resultf(ledger.Pass, "merges cleanly")
}
