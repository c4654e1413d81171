package changes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// ForeignChange is a way in which a worker's change has got mixed up with commits that are not its own.
type ForeignChange struct {
	// Detail says what happened and, on a second line, what the worker can do.
	Detail string
	// Certain is false if the worker may have meant it.
	Certain bool
}

// FindForeignChange checks that putting the tree merged in place of the target neither undoes nor brings in other people's
// commits. It returns nil if it does neither.
func (o *Origin) FindForeignChange(ctx context.Context, w *ledger.Worker, target *MergeTarget, merged string) (*ForeignChange, error) {
	crossings, err := o.history.Crossings(ctx, StartCommit(w), target.Base.Commit)
	if err != nil {
		return nil, err
	}
	if crossings, err = o.withCrossingsFromLanding(ctx, target.repo, crossings); err != nil {
		return nil, err
	}
	mayHaveLostLanded := o.Landing != nil && !o.Landing.Empty && o.history.DiscardedSince(o.Landing.At)
	if len(crossings) == 0 && !mayHaveLostLanded {
		return nil, nil
	}
	work, err := target.repo.Diff(ctx, target.Commit, merged)
	if err != nil {
		return nil, err
	}
	var doubtful *ForeignChange
	for _, crossing := range crossings {
		foreign, err := o.compareWithCrossing(ctx, target, merged, work, crossing)
		if err != nil || foreign != nil && foreign.Certain {
			return foreign, err
		}
		doubtful = cmp.Or(doubtful, foreign)
	}
	if doubtful == nil && mayHaveLostLanded {
		return o.compareWithLanding(ctx, target, work)
	}
	return doubtful, nil
}

// withCrossingsFromLanding also counts each run that HEAD gained from the worker's landing. If the user has amended
// that commit, the run alone mixes their lines with the worker's, and undoing only theirs would not be seen.
func (o *Origin) withCrossingsFromLanding(ctx context.Context, repo *worktree.Repo, crossings []worktree.Crossing) ([]worktree.Crossing, error) {
	if o.Landing == nil || o.Landing.Empty || len(crossings) == 0 {
		return crossings, nil
	}
	exists, err := repo.HasCommit(ctx, o.Landing.Commit)
	for _, crossing := range crossings {
		if exists && crossing.Gained && crossing.Merge == "" {
			crossings = append(crossings, worktree.Crossing{From: o.Landing.Commit, To: crossing.To, Gained: true})
		}
	}
	return crossings, err
}

func (o *Origin) compareWithCrossing(
	ctx context.Context, target *MergeTarget, merged string, work []worktree.Change, crossing worktree.Crossing,
) (*ForeignChange, error) {
	exactly, partly, err := target.repo.Repeats(ctx, work, crossing)
	if err == nil && crossing.Merge != "" {
		partly, err = o.undoneSince(ctx, target.repo, crossing.Merge, merged, work)
	}
	paths := slices.Compact(slices.Sorted(slices.Values(append(exactly, partly...))))
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	commit, err := target.repo.Describe(ctx, crossing.To)
	if err != nil {
		return nil, err
	}
	if crossing.Merge != "" {
		const format = "it undoes, in %s, what was merged from the base, up to %s\n" +
			`"git show %.12s:PATH" gives the base's file; put those changes back, unless the task needs them gone`
		return &ForeignChange{Detail: fmt.Sprintf(format, text.QuoteList(paths), commit, crossing.To)}, nil
	}
	if !crossing.Gained {
		const format = "it repeats, in %s, changes that the base does not have and that are not its own, up to %s\n" +
			"the worktree was on those commits; take their changes out, unless the task needs them"
		return &ForeignChange{Detail: fmt.Sprintf(format, text.QuoteList(paths), commit)}, nil
	}
	const format = "it undoes, in %s, the changes of commits that are not its own, up to %s\n" +
		`a reset or a merge moved HEAD past those commits without their changes; "git diff %.12s" shows what to put back`
	return &ForeignChange{Detail: fmt.Sprintf(format, text.QuoteList(paths), commit, crossing.To), Certain: len(exactly) > 0}, nil
}

// undoneSince looks no more at a merge whose resolution has landed. Later work may change those lines like any others.
func (o *Origin) undoneSince(ctx context.Context, repo *worktree.Repo, merge, now string, work []worktree.Change) ([]string, error) {
	if o.Landing != nil {
		if landed, err := repo.Contains(ctx, o.Landing.Snapshot.Commit, merge); err != nil || landed {
			return nil, err
		}
	}
	return repo.UndoneSince(ctx, merge, now, work)
}

func (o *Origin) compareWithLanding(ctx context.Context, target *MergeTarget, work []worktree.Change) (*ForeignChange, error) {
	landed := o.Landing.Commit
	if kept, err := target.repo.HasCommit(ctx, landed); err != nil || !kept {
		return nil, err // the user rewrote it, and git has collected the original
	}
	exactly, partly, err := target.repo.Repeats(ctx, work, worktree.Crossing{From: landed + "^", To: landed, Gained: true})
	paths := append(exactly, partly...)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	const format = "it undoes, in %s, its own work that landed as %.12s\n" +
		"a reset, a stash or a switch may have dropped that from the worktree; put it back, unless it is meant to go"
	return &ForeignChange{Detail: fmt.Sprintf(format, text.QuoteList(paths), landed)}, nil
}

// FindStrays checks that the worktree's history holds only the worker's commits and the base's. It returns nil if so.
func (o *Origin) FindStrays(ctx context.Context, w *ledger.Worker, target *MergeTarget) (*ForeignChange, error) {
	strays, err := o.history.Strays(ctx, o.Foreign, StartCommit(w), target.Base.Ref, target.Commit)
	if err != nil || len(strays) == 0 {
		return nil, err
	}
	commit, err := target.repo.Describe(ctx, strays[0])
	const format = "its history has commits that are neither its own nor the base's, up to %s\n" +
		`to leave them out: commit, then "git rebase --onto %.12s %.12s"`
	return &ForeignChange{Detail: fmt.Sprintf(format, commit, target.Commit, strays[0]), Certain: true}, err
}
