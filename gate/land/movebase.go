package land

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// A checkedCommit is the commit to make for one worker. It has the tree that the verdict checked.
type checkedCommit struct {
	worker  *ledger.Worker
	verdict *worker.Verdict
	message string
}

// moveBase makes the commits, each on the one before, and moves their base to the last. It records each worker's intent
// first, so that whoever comes after a kill can tell whether the base moved.
func moveBase(ctx context.Context, repo *worktree.Repo, commits ...checkedCommit) error {
	first := commits[0].worker
	lock, err := first.Ledger.LockLand(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	for _, c := range commits {
		now, err := resolveIntentLocked(ctx, repo, c.worker.WorkerDir)
		if err != nil {
			return err
		}
		if landedMeanwhile(c.worker.Current().Landed, now.Rounds[len(c.worker.Rounds)-1].Landed, c.verdict) {
			return worktree.ErrMoved // starting over finds that it has landed
		}
		if err := checkNoRivalLanded(ctx, now); err != nil {
			return err
		}
	}
	tip, err := tipWithTree(ctx, repo, first, commits[0].verdict.Onto)
	if err != nil {
		return err
	}
	top := tip
	for _, c := range commits {
		if top, err = c.commitAndRecordIntent(ctx, repo, top); err != nil {
			return err
		}
	}
	var errs []error
	if top != tip {
		errs = append(errs, repo.FastForward(ctx, first.Spec.BaseBranch, tip, top, lock.File))
		crashpoint.Hit("advance")
	}
	var last *ledger.Worker
	for _, c := range commits {
		last, err = resolveIntentLocked(context.WithoutCancel(ctx), repo, c.worker.WorkerDir)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if landed := last.LastLanding(); landed == nil || landed.Commit != top {
		const format = "branch %q did not move to %.12s: the checkout changed branch in that instant"
		return apperr.Errorf(format, first.Spec.BaseBranch, top).
			WithHint("look for that commit on the branch that is checked out now")
	}
	return nil
}

// commitAndRecordIntent makes the commit on parent, unless the work adds nothing. It returns the base's future tip.
func (c checkedCommit) commitAndRecordIntent(ctx context.Context, repo *worktree.Repo, parent string) (_ string, err error) {
	w, v := c.worker, c.verdict
	intent := &worker.Landing{
		Snapshot: v.Snapshot, Branch: w.Spec.BaseBranch, Commit: parent, Empty: v.Merged == v.Onto,
		Round: len(w.Rounds), Verdict: v.Key, Goal: w.Spec.Title, At: time.Now(),
	}
	if !intent.Empty {
		if intent.Commit, err = repo.UserCommit(ctx, v.Merged, parent, c.message); err != nil {
			return "", err
		}
		crashpoint.Hit("commit")
	}
	_, err = w.Update(ctx, func(e ledger.Edit) error {
		e.Landing = intent
		return checkSameRound(w, e)
	})
	return intent.Commit, err
}

// landedMeanwhile reports whether someone else has landed the work that v checked, between two readings of its round.
func landedMeanwhile(before, now *worker.Landing, v *worker.Verdict) bool {
	isNew := now != nil && (before == nil || !before.At.Equal(now.At))
	return isNew && now.Snapshot.Tree == v.Tree
}

// resolveIntent finishes with a landing of the worker that was killed, if there is one. It puts back the files that
// the landing left half updated, and records whether the base moved.
func resolveIntent(ctx context.Context, repo *worktree.Repo, dir ledger.WorkerDir) (*ledger.Worker, error) {
	w := dir.Load()
	if w.Landing == nil {
		return w, nil
	}
	lock, err := dir.Ledger.LockLand(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	if err := repo.RepairCheckout(ctx, w.Landing.Branch, lock.File); err != nil {
		return nil, err
	}
	return resolveIntentLocked(ctx, repo, dir)
}

// resolveIntentLocked turns the intent to land into a landing if the base has its commit, and otherwise drops it.
// Git holds the land lock too while it moves a base, so under that lock the answer is final.
func resolveIntentLocked(ctx context.Context, repo *worktree.Repo, dir ledger.WorkerDir) (*ledger.Worker, error) {
	w := dir.Load()
	intent := w.Landing
	if intent == nil {
		return w, w.LoadErr
	}
	tip, err := changes.Tip(ctx, repo, w)
	if err != nil {
		return w, err
	}
	moved := tip == intent.Commit
	if !moved {
		if moved, err = repo.Contains(ctx, tip, intent.Commit); err != nil {
			return w, err
		}
	}
	return dir.Update(ctx, func(e ledger.Edit) error {
		e.Landing = nil
		if moved {
			e.Rounds[intent.Round-1].Landed = intent
		}
		return nil
	})
}
