package land

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// moveBase commits the tree that v checked, and moves the worker's base to that commit. It records its intent first,
// so that whoever comes after a kill can tell whether the base moved.
func moveBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *ledger.Verdict) error {
	lock, err := w.Ledger.LockLand(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	now, err := resolveIntentLocked(ctx, repo, w.WorkerDir)
	if err != nil {
		return err
	}
	round := len(w.Rounds)
	if landedMeanwhile(w.Rounds[round-1].Landed, now.Rounds[round-1].Landed, v) {
		return nil
	}
	tip, err := tipWithTree(ctx, repo, w, v.Onto)
	if err != nil {
		return err
	}
	intent := &ledger.Landing{
		Snapshot: v.Snapshot, Branch: w.Spec.BaseBranch, Commit: tip, Empty: v.Merged == v.Onto,
		Round: round, Verdict: v.Key, At: time.Now(),
	}
	if !intent.Empty {
		if intent.Commit, err = repo.UserCommit(ctx, v.Merged, tip, commitMessage(now)); err != nil {
			return err
		}
		crashpoint.Hit("commit")
	}
	_, err = w.Update(ctx, func(e ledger.Edit) error {
		e.Landing = intent
		return checkSameRound(w, e)
	})
	if err != nil {
		return err
	}
	var moveErr error
	if !intent.Empty {
		moveErr = repo.FastForward(ctx, intent.Branch, tip, intent.Commit, lock.File)
		crashpoint.Hit("advance")
	}
	now, err = resolveIntentLocked(context.WithoutCancel(ctx), repo, w.WorkerDir)
	if moveErr != nil || err != nil {
		return errors.Join(moveErr, err)
	}
	if landed := now.Rounds[round-1].Landed; landed == nil || landed.Commit != intent.Commit {
		return apperr.Errorf("branch %q did not move to %.12s: the checkout changed branch in that instant", intent.Branch, intent.Commit).
			WithHint("look for that commit on the branch that is checked out now")
	}
	return nil
}

// landedMeanwhile reports whether someone else has landed the work that v checked, between two readings of its round.
func landedMeanwhile(before, now *ledger.Landing, v *ledger.Verdict) bool {
	isNew := now != nil && (before == nil || !before.At.Equal(now.At))
	return isNew && now.Snapshot.Tree == v.Tree
}

func commitMessage(w *ledger.Worker) string {
	title := cmp.Or(text.Escape(strings.TrimSpace(w.Spec.Title)), w.Name)
	trailers := changes.WorkerTrailer + w.Name + "\n"
	if accepted := w.Current().Accepted; accepted != nil && accepted.Unchecked {
		trailers += "Wavedeck-Unchecked: true\n"
	}
	return title + "\n\n" + trailers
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
	moved, err := repo.Contains(ctx, tip, intent.Commit)
	if err != nil {
		return w, err
	}
	return dir.Update(ctx, func(e ledger.Edit) error {
		e.Landing = nil
		if moved {
			e.Rounds[intent.Round-1].Landed = intent
		}
		return nil
	})
}
