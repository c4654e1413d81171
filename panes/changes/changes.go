// Package changes works out what a worker has changed, and what that change would be merged into.
package changes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// Changes is a worker's own change as it stands in its worktree, committed or not.
type Changes struct {
	// Tree is the whole worktree. It differs from a verdict's Tree when that verdict is stale.
	Tree string
	// Files are counted from the worker's Origin.
	Files          []worktree.Change
	Added, Removed int
	// AsOf is zero, unless the worker's machine is unreachable and this is an earlier reading.
	AsOf time.Time
}

// DiffStat reads a worker's change. Like Diff and Stale, it takes no lock, runs none of the project's commands and
// needs no write access.
func DiffStat(ctx context.Context, w *ledger.Worker) (Changes, error) { return compare(ctx, w, false) }

// Diff is DiffStat with each file's patch.
func Diff(ctx context.Context, w *ledger.Worker) (Changes, error) { return compare(ctx, w, true) }

func compare(ctx context.Context, w *ledger.Worker, withPatches bool) (changes Changes, err error) {
	if err := RequireWorktree(w); err != nil {
		return changes, err
	}
	err = readRepo(ctx, w, func(view *worktree.Repo) error {
		now, asOf, err := machine.TreeOf(view, w).CaptureToShow(ctx)
		changes.AsOf = asOf
		if now, err = OrLastSnapshot(w, now, err); err != nil {
			return err
		}
		from, err := quickDiffBase(ctx, view, w, now.Head, now.Tree)
		if err != nil {
			return err
		}
		changes.Tree = now.Tree
		if withPatches {
			changes.Files, err = view.Diff(ctx, from, now.Tree)
		} else {
			changes.Files, err = view.Changes(ctx, from, now.Tree)
		}
		return err
	})
	return changes.counted(), err
}

// quickDiffBase is DiffBase, with no git call for a worker that has neither committed nor landed.
func quickDiffBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, head, tree string) (string, error) {
	start := StartCommit(w)
	if head == start && w.SetupTree == "" && w.Landing == nil && w.LastLanding() == nil {
		return start, nil
	}
	tip, err := Tip(ctx, repo, w)
	if err != nil {
		tip = start // the work can be shown though its base is gone
	}
	return DiffBase(ctx, repo, w, head, tree, tip)
}

// Stale reports whether the worktree now differs from the one that v is about.
// A pass does not go stale when the worktree is deleted: its snapshot is the work.
func Stale(ctx context.Context, w *ledger.Worker, v *worker.Verdict) (stale bool, err error) {
	if w.Pruned() {
		return false, nil
	}
	if err := RequireWorktree(w); err != nil {
		return false, err
	}
	err = readRepo(ctx, w, func(view *worktree.Repo) error {
		now, err := machine.TreeOf(view.SinceLastCapture(), w).Capture(ctx)
		now, err = OrLastSnapshot(w, now, err)
		stale = err == nil && now.Tree != v.Tree
		return err
	})
	return stale, err
}

// readRepo calls use with a read-only view of the worker's repository.
func readRepo(ctx context.Context, w *ledger.Worker, use func(view *worktree.Repo) error) error {
	repo, err := worktree.Reopen(ctx, w.Ledger.Checkout)
	if err != nil {
		return err
	}
	return repo.ReadOnly(use)
}

// OrLastSnapshot lets the snapshot that was verified in this round stand in
// for a worktree that has been deleted since.
func OrLastSnapshot(w *ledger.Worker, now worktree.Snapshot, err error) (worktree.Snapshot, error) {
	if !errors.Is(err, worktree.ErrMissing) {
		return now, err
	}
	if round := w.Current(); round != nil && round.Verdict != nil && round.Verdict.Result == worker.Pass {
		return worktree.Snapshot{Commit: round.Verdict.Commit, Tree: round.Verdict.Tree, Head: round.Verdict.Commit}, nil
	}
	return now, apperr.Errorf("%w", err).WithHint(`"wavedeck resume %s" makes it again from its branch`, w.Name)
}

// RequireWorktree returns nil if the worker has been given a worktree and not been pruned.
func RequireWorktree(w *ledger.Worker) error {
	switch {
	case w.LoadErr != nil:
		return w.LoadErr
	case w.Pruned():
		return fmt.Errorf("worker %q was pruned", w.Name)
	case w.Fork == "":
		return apperr.Errorf("worker %q has not started", w.Name).
			WithHint(`"wavedeck dispatch --ready" starts the workers that can start`)
	}
	return nil
}
