package prune

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// Erase removes the worktree and the branch of a worker that was dispatched on another machine, and has been pruned there.
func Erase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) error {
	_ = pool.RemoveAbandoned(ctx, repo, w.Ledger) // the next check tries again
	err := w.Ledger.WithRepoLock(ctx, func() error {
		tip, _ := repo.Resolve(ctx, "refs/heads/"+w.Branch) // it may never have been made
		return removeFromGit(ctx, repo, w, worktree.TreeState{BranchTip: tip.Commit}.Inventory())
	})
	return errors.Join(err, deleteLeftovers(ctx, w))
}

// deleteLeftovers deletes the large files of a worker that has been pruned, and all that another machine has of it.
// The trash goes last, because FinishInterrupted looks for that.
func deleteLeftovers(ctx context.Context, w *ledger.Worker) error {
	return errors.Join(machine.Of(w).Remove(ctx), workspace.RemoveCaches(w), pool.OfWorker(w.WorkerDir).GiveBack(w.Trash()))
}

// FinishInterrupted deletes the files that are left by prunes which were killed after they had recorded their workers as pruned.
func FinishInterrupted(ctx context.Context, l *ledger.Ledger) error {
	dirs, err := l.WorkerDirs()
	for _, dir := range dirs {
		if !hasTrash(dir) {
			continue
		}
		if w := dir.Load(); w.Pruned() {
			err = errors.Join(err, (&pruner{Options: Options{Apply: true}}).pruneInto(ctx, &Result{}, w))
		}
	}
	return err
}

// removeFromGit removes the worker's worktree, its branch and the refs of its snapshots.
func removeFromGit(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, inventory worktree.Inventory) error {
	if w.Fork == "" {
		return nil // it never had a worktree
	}
	if err := repo.MoveToTrash(w.Worktree(), w.Trash()); err != nil {
		return err
	}
	crashpoint.Hit("move to trash")
	if err := repo.DeleteBranch(ctx, w.Branch, inventory); err != nil {
		return err
	}
	crashpoint.Hit("delete branch")
	defer crashpoint.Hit("unpin")
	return repo.Unpin(ctx, w.SnapshotRefs())
}
