// Package changes works out what a worker has changed, and what that change would be merged into.
package changes

import (
	"context"
	"errors"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// Changes is a worker's worktree as it stands, committed or not.
type Changes struct {
	// Tree differs from a verdict's Tree when that verdict is stale.
	Tree string
	// Files are the worker's own, since its fork or its last landed snapshot.
	Files          []worktree.Change
	Added, Removed int
}

// DiffStat looks at a worker's worktree. Like Diff and Stale it takes no lock,
// runs none of the project's commands and needs no write access.
func DiffStat(ctx context.Context, w *ledger.Worker) (Changes, error) {
	return compare(ctx, w, (*worktree.Repo).Changes)
}

// Diff is Peek with each file's patch.
func Diff(ctx context.Context, w *ledger.Worker) (Changes, error) {
	return compare(ctx, w, (*worktree.Repo).Diff)
}

func compare(ctx context.Context, w *ledger.Worker, how func(r *worktree.Repo, ctx context.Context, from, to string) ([]worktree.Change, error)) (work Changes, err error) {
	err = look(ctx, w, func(view *worktree.Repo, now worktree.Snapshot) error {
		from := StartCommit(w)
		if now.Head != from || w.Landing != nil || w.LastLanding() != nil {
			tip, err := Tip(ctx, view, w)
			if err != nil {
				tip = from // the work can be shown though its base is gone
			}
			if from, err = DiffBase(ctx, view, w, now.Head, tip); err != nil {
				return err
			}
		}
		work.Tree = now.Tree
		work.Files, err = how(view, ctx, from, now.Tree)
		return err
	})
	for _, change := range work.Files {
		work.Added += change.Added
		work.Removed += change.Removed
	}
	return work, err
}

// Stale reports whether the worktree now differs from the one that v is about.
// A pass does not go stale when the worktree is deleted: its snapshot is the work.
func Stale(ctx context.Context, w *ledger.Worker, v *ledger.Verdict) (stale bool, err error) {
	if w.Pruned() {
		return false, nil
	}
	err = look(ctx, w, func(_ *worktree.Repo, now worktree.Snapshot) error {
		stale = now.Tree != v.Tree
		return nil
	})
	return stale, err
}

func look(ctx context.Context, w *ledger.Worker, at func(view *worktree.Repo, now worktree.Snapshot) error) error {
	if err := RequireWorktree(w); err != nil {
		return err
	}
	repo, err := worktree.Open(ctx, w.Ledger.Checkout)
	if err != nil {
		return err
	}
	return repo.ReadOnly(func(view *worktree.Repo) error {
		now, err := view.Capture(ctx, w.Worktree())
		if now, err = OrLastSnapshot(w, now, err); err != nil {
			return err
		}
		return at(view, now)
	})
}

// OrLastSnapshot lets the snapshot that was verified in this round stand in
// for a worktree that has been deleted since.
func OrLastSnapshot(w *ledger.Worker, now worktree.Snapshot, err error) (worktree.Snapshot, error) {
	if !errors.Is(err, worktree.ErrMissing) {
		return now, err
	}
	if round := w.Current(); round != nil && round.Verdict != nil && round.Verdict.Result == ledger.Pass {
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
