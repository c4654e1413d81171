package changes

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// Missing is the part of a worktree that its base lacks.
type Missing struct {
	// Paths is empty if the base has all of the worker's change.
	Paths []string
	// Landing is the worker's newest landing that the base still has, or nil.
	Landing *worker.Landing
	// Exact means that the worktree's files are just as they were forked or landed.
	Exact bool
}

// MissingFromBase compares a worktree, as captured in now, with the worker's base. Work that the user has merged by
// hand, by a squash too, is on the base.
func MissingFromBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, now worktree.Snapshot) (Missing, error) {
	start := StartCommit(w)
	trees, err := repo.Trees(ctx, start)
	if err != nil {
		return Missing{}, err
	}
	everLanded := w.LastLanding() != nil || w.Landing != nil
	if trees[0] == now.Tree && !everLanded {
		return Missing{Exact: true}, nil
	}
	tip, err := Tip(ctx, repo, w)
	if err != nil {
		return Missing{}, err
	}
	landing, err := LastLanding(ctx, repo, w, tip)
	if err != nil {
		return Missing{}, err
	}
	missing := Missing{Landing: landing}
	if landing != nil && landing.Snapshot.Tree == now.Tree {
		// The work is on the base. If the user rewrote the landing, the worktree may have more than they kept.
		missing.Exact, err = repo.Contains(ctx, tip, landing.Commit)
		return missing, err
	}
	from, err := DiffBase(ctx, repo, w, now.Head, now.Tree, tip)
	if err != nil {
		return missing, err
	}
	// A landing that was reverted is in the base's history, so only the tip can show that the work is there.
	since := start
	if everLanded {
		since = tip
	}
	if merged, err := repo.ContainsChange(ctx, tip, since, from, now.Tree); err != nil || merged {
		return missing, err
	}
	changes, err := repo.Changes(ctx, from, now.Tree)
	for _, change := range changes {
		missing.Paths = append(missing.Paths, change.Path)
	}
	return missing, err
}
