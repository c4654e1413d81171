package changes

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// Work is a worker's own change, as the difference between two commits or trees.
type Work struct{ From, Tree string }

// WorkOf reads a worker's change as it stands. For a pruned worker, that is its last landing.
func WorkOf(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (Work, error) {
	if landing := w.LastLanding(); w.Pruned() && landing != nil {
		return landedWork(ctx, repo, w, landing)
	}
	if err := RequireWorktree(w); err != nil {
		return Work{}, err
	}
	now, err := machine.TreeOf(repo, w).Capture(ctx)
	if now, err = OrLastSnapshot(w, now, err); err != nil {
		return Work{}, err
	}
	from, err := quickDiffBase(ctx, repo, w, now.Head, now.Tree)
	return Work{from, now.Tree}, err
}

func landedWork(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, landing *worker.Landing) (Work, error) {
	if has, err := repo.HasCommit(ctx, landing.Commit); err != nil || !has {
		return Work{}, cmp.Or(err, fmt.Errorf("worker %q landed as %.12s, which the repository no longer has", w.Name, landing.Commit))
	}
	if landing.Empty {
		return Work{landing.Commit, landing.Commit}, nil
	}
	return Work{cmp.Or(landing.Onto, landing.Commit+"^"), landing.Commit}, nil
}

// Landed reads what each of the worker's landings changed, oldest first. It needs no worktree.
func Landed(ctx context.Context, w *ledger.Worker) (all Changes, err error) {
	err = readRepo(ctx, w, func(view *worktree.Repo) error {
		for _, round := range w.Rounds {
			if round.Landed == nil {
				continue
			}
			work, err := landedWork(ctx, view, w, round.Landed)
			if err != nil {
				return err
			}
			files, err := view.Diff(ctx, work.From, work.Tree)
			if err != nil {
				return err
			}
			all.Files = append(all.Files, files...)
		}
		return nil
	})
	return all.counted(), err
}

// OrLanded takes the result of Diff. If the worker has landed and has changed nothing since, it returns what landed.
func OrLanded(ctx context.Context, w *ledger.Worker, found Changes, err error) (Changes, error) {
	if err != nil || len(found.Files) > 0 || w.State() != worker.Landed {
		return found, err
	}
	return Landed(ctx, w)
}

// Between reads what would turn the first worker's files into the second's. If they began on different commits, it leaves
// out what the base did in between, unless that conflicts with the first one's change.
func Between(ctx context.Context, first, second *ledger.Worker) (found Changes, err error) {
	err = readRepo(ctx, first, func(view *worktree.Repo) error {
		a, errA := WorkOf(ctx, view, first)
		b, errB := WorkOf(ctx, view, second)
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		// Work that has landed is not counted from where it began, so only the files themselves can be compared.
		isComparable := func(w *ledger.Worker) bool { return w.Pruned() || w.LastLanding() == nil }
		if a.From != b.From && isComparable(first) && isComparable(second) {
			if moved, err := view.Merge(ctx, b.From, a.From, a.Tree); err == nil {
				a.Tree = moved
			} else if !worktree.IsConflict(err) {
				return err
			}
		}
		found.Files, err = view.Diff(ctx, a.Tree, b.Tree)
		return err
	})
	return found.counted(), err
}

func (c Changes) counted() Changes {
	for _, file := range c.Files {
		c.Added += file.Added
		c.Removed += file.Removed
	}
	return c
}
