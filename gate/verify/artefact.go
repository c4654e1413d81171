package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// asLanded returns the verdict that this very work landed on in this round. Counted from that landing, the work would
// seem to have changed nothing.
func (e *verifier) asLanded(ctx context.Context) *worker.Verdict {
	if e.w.Landing == nil && e.w.Current().Landed == nil {
		return nil
	}
	landing := e.w.LastLanding()
	if tip, err := changes.Tip(ctx, e.repo, e.w); err == nil {
		landing, _ = changes.LastLanding(ctx, e.repo, e.w, tip) // the steps meet the same error, and report it
	}
	if landing == nil || landing.Round != len(e.w.Rounds) || landing.Snapshot.Tree != e.snapshot.Tree {
		return nil
	}
	return e.w.KeptVerdict(landing.Verdict)
}

// artefact checks that the worktree holds finished work, of the kind that was asked for.
func (e *verifier) artefact(ctx context.Context) (stepResult, error) {
	if unfinished := describeUnfinished(e.snapshot); unfinished != "" {
		return resultf(worker.Fail, "%s", unfinished)
	}
	tip, err := changes.Tip(ctx, e.repo, e.w)
	if err != nil {
		tip = changes.StartCommit(e.w) // the merge step says what is wrong
	}
	if e.origin, err = changes.OriginOf(ctx, e.repo, e.w, e.snapshot.Head, tip); err != nil {
		return stepResult{}, err
	}
	if e.origin.Unrelated {
		return resultf(worker.Fail, "the worktree's HEAD shares no history with the base\nswitch back to branch %s", e.w.Branch)
	}
	if e.origin.From, err = changes.WithSetupFiles(ctx, e.repo, e.w, e.origin.From, e.snapshot.Tree, tip); err != nil {
		return stepResult{}, err
	}
	own, err := e.repo.Changes(ctx, e.origin.From, e.snapshot.Tree)
	if err != nil {
		return stepResult{}, err
	}
	result, err := e.matchesKind(ctx, own)
	if err != nil || result.result == worker.Fail {
		return result, err
	}
	if uncaptured := e.uncaptured(own); len(uncaptured) > 0 {
		return resultf(worker.Inconclusive, "a snapshot cannot hold all of the work:\n%s", few(uncaptured))
	}
	if len(own) == 0 {
		return result, nil
	}
	marked, err := e.repo.AddedMarkers(ctx, e.origin.From, e.snapshot.Tree)
	if len(marked) > 0 {
		return resultf(worker.Inconclusive, "the work adds conflict markers to %s", text.QuoteList(marked))
	}
	if err != nil {
		return stepResult{}, err
	}
	return e.ownPath(ctx, result)
}

// describeUnfinished says which git operation the worker has left half done. It is empty if there is none.
func describeUnfinished(s worktree.Snapshot) string {
	conflicts := text.QuoteList(s.Unmerged)
	switch {
	case s.Paused != "" && conflicts != "":
		return fmt.Sprintf("%s is unfinished, with unresolved conflicts in %s\nfinish it or abort it", s.Paused, conflicts)
	case s.Paused != "":
		return s.Paused + " is unfinished\nfinish it or abort it"
	case conflicts != "":
		return fmt.Sprintf("there are unresolved conflicts in %s\nresolve them, then \"git add\" those files", conflicts)
	}
	return ""
}

// matchesKind checks that the worker changed files if its kind must, and none if its kind must not.
func (e *verifier) matchesKind(ctx context.Context, own []worktree.Change) (stepResult, error) {
	kind := e.w.Spec.Kind
	onlySetup := e.snapshot.Tree == e.w.SetupTree
	if onlySetup {
		own = nil
	}
	switch {
	case kind.ReadOnly() && len(own) > 0:
		return resultf(worker.Fail, "a %s changes nothing, but this one changed %s", kind, text.QuoteList(worktree.Paths(own)))
	case kind == worker.KindReader:
		return e.citations(ctx)
	case len(own) > 0 || !kind.MustChange() || len(e.snapshot.Uncaptured) > 0:
		return resultf(worker.Pass, "%s changed", text.Count(len(own), "file"))
	case onlySetup:
		return resultf(worker.Fail, "nothing changed but what setup made: %s", text.QuoteList(e.w.SetupLeft))
	case len(e.origin.Foreign) > 0:
		return resultf(worker.Fail, "nothing changed but what came with other people's commits, which do not land")
	case e.origin.Landing != nil && e.w.FollowsCarriedPull():
		return resultf(worker.Pass, "nothing changed") // a comment may need only an answer
	case e.origin.Landing != nil:
		return resultf(worker.Fail, "nothing changed since the work that has landed")
	}
	return stepResult{result: worker.Fail, detail: "nothing changed in the worktree; ignored files do not count", cause: worker.NoChange}, nil
}

// uncaptured lists the parts of the work that the snapshot does not hold.
func (e *verifier) uncaptured(own []worktree.Change) []string {
	phrases := slices.Clone(e.snapshot.Uncaptured)
	for _, change := range own {
		if change.IsRepository() {
			phrases = append(phrases, fmt.Sprintf("%q is a changed submodule or a nested repository", change.Path))
		}
	}
	return phrases
}

// merge checks that the worker's own change, and nothing else, merges into its base.
func (e *verifier) merge(ctx context.Context) (stepResult, error) {
	target, err := changes.MergeTargetAt(ctx, e.repo, e.w, e.stackedOn)
	if err != nil {
		// A step's detail has no place for a hint but its own text.
		return stepResult{}, errors.New(strings.Join(append([]string{err.Error()}, apperr.Hints(err)...), "\n"))
	}
	trees, err := e.repo.Trees(ctx, target.Commit)
	if err != nil {
		return stepResult{}, err
	}
	e.onto, e.verdict.Onto = target.Commit, trees[0]
	e.awaitsPredecessor = len(target.Unlanded) > 0
	if !e.w.Spec.Kind.ReadOnly() {
		if strays, err := e.origin.FindStrays(ctx, e.w, target); err != nil || strays != nil {
			return foreignChangeResult(strays), err
		}
	}
	e.verdict.Merged, err = e.repo.Merge(ctx, e.onto, e.origin.From, e.snapshot.Commit)
	if conflict, ok := errors.AsType[*worktree.Conflict](err); ok {
		detail := fmt.Sprintf("conflicts with %s in %s\nto resolve it by hand: commit in the worktree, then merge %.12s there",
			e.describeTarget(target), text.QuoteList(conflict.Paths), e.onto)
		return stepResult{worker.Fail, detail, worker.Conflict}, nil
	}
	if err != nil {
		return stepResult{}, err
	}
	if e.changes, err = e.repo.Changes(ctx, e.onto, e.verdict.Merged); err != nil {
		return stepResult{}, err
	}
	if foreign, err := e.origin.FindForeignChange(ctx, e.w, target, e.verdict.Merged); err != nil || foreign != nil {
		return foreignChangeResult(foreign), err
	}
	return resultf(worker.Pass, "merges cleanly")
}

func foreignChangeResult(foreign *changes.ForeignChange) stepResult {
	switch {
	case foreign == nil:
		return stepResult{}
	case foreign.Certain:
		return stepResult{result: worker.Fail, detail: foreign.Detail}
	}
	return stepResult{result: worker.Inconclusive, detail: foreign.Detail}
}

func (e *verifier) describeTarget(target *changes.MergeTarget) string {
	base := text.Escape(e.w.BaseName())
	if len(target.Unlanded) > 0 {
		base += " with the work of " + strings.Join(target.Unlanded, ", ")
	}
	return base
}

// ownPath finds work that names its own worktree. A check would read the worktree through that path and pass, and the
// base would break when the worker is pruned.
func (e *verifier) ownPath(ctx context.Context, otherwise stepResult) (stepResult, error) {
	// The last folders name the repository and the worker, whether the path starts with ~, with .. or with a link.
	const lastFolders = 3
	folders := strings.Split(e.w.WorktreeOnMachine(), "/")
	ending := strings.Join(folders[max(0, len(folders)-lastFolders):], "/")
	files, err := e.repo.AddedText(ctx, e.origin.From, e.snapshot.Tree, ending)
	if len(files) == 0 {
		return otherwise, err
	}
	return resultf(worker.Inconclusive, "the work adds the path of its own worktree to %s\n"+
		"that folder is deleted after the work lands; use a path that is relative to the repository", text.QuoteList(files))
}

// artefactAndStash adds to the artefact step what the worker has done with the stash. It looks even if that step fails,
// because an entry that was taken must be put back in any case.
func (e *verifier) artefactAndStash(ctx context.Context) (stepResult, error) {
	found, err := e.artefact(ctx)
	if err != nil {
		return found, err
	}
	from := changes.StartCommit(e.w)
	if e.origin != nil && !e.origin.Unrelated {
		from = e.origin.From
	}
	use, err := changes.ExamineStash(ctx, e.repo, e.w, from, e.snapshot.Tree)
	if err != nil {
		return found, err
	}
	if len(use.Taken) > 0 {
		taken := few(use.Taken) + "\ntake that change out of the files, and leave the stash alone"
		if found.result == worker.Pass {
			found = stepResult{result: worker.Inconclusive, detail: taken}
		} else {
			found.detail += "\n" + taken
		}
	}
	if e.verdict.Stashed = use.Forgotten; len(use.Forgotten) > 0 {
		found.detail += "\nnot in the work: " + strings.Join(use.Forgotten, ", ")
	}
	return found, nil
}
