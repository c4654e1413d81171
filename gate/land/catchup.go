package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// ErrBranchConflict means that someone else's commit on the worker's branch conflicts with the worker's newer edits.
var ErrBranchConflict = apperr.New(apperr.Rejected, "conflicts with a commit that someone else pushed")

// catchUp reads the worker's branch on the remote. It settles a push that was killed, and merges other people's
// commits into the worktree. The caller holds the landing lock, and has fetched the base.
func (d pushedBranch) catchUp(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	repo, notify, head := d.repo, d.Notify, ""
	var err error
	if r := w.Pushed; r.Head != "" || r.Pushing != nil {
		if head, err = repo.FetchPushed(ctx, r.PushRemote, r.Branch); err != nil {
			return nil, err
		}
		if w, err = settlePush(ctx, repo, w, head); err != nil {
			return nil, err
		}
	}
	switch {
	case head == "" || w.Pushed.Head == "":
		return chooseBranch(ctx, repo, w, notify)
	case head == w.Pushed.Head:
		return w, nil
	}
	if err := d.checkApproved(w, head); err != nil {
		return nil, err
	}
	notify.Progressf("merging %.12s, which someone else pushed, into the worktree of %s", head, w.Name)
	return takeIn(ctx, repo, w, head)
}

// settlePush turns the intent to push into a push if the branch, at head, has its commit. Otherwise the intent stays,
// because the git of a wavedeck that was killed may still be pushing.
func settlePush(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, head string) (*ledger.Worker, error) {
	intent := w.Pushed.Pushing
	if intent == nil || head == "" {
		return w, nil
	}
	if pushed, err := repo.Contains(ctx, head, intent.Commit); err != nil || !pushed {
		return w, err
	}
	return w.UpdatePushed(ctx, func(r *worker.Pushed) { recordPush(r, *intent) })
}

// chooseBranch names the branch for a first push. That is the worker's own branch, unless the remote has one by that
// name with other work, as an earlier worker of the same name may have left.
func chooseBranch(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, notify notice.Func) (*ledger.Worker, error) {
	own, err := repo.Resolve(ctx, w.Branch)
	if err != nil && !errors.Is(err, worktree.ErrUnknownBase) {
		return nil, err
	}
	branch := w.Branch
	for n := 2; ; n++ {
		head, err := repo.FetchPushed(ctx, w.Pushed.PushRemote, branch)
		if err != nil {
			return nil, err
		}
		isFree := head == ""
		if !isFree && own.Commit != "" && branch != w.Pushed.BaseBranch {
			// The worker may have pushed its commits itself.
			if isFree, err = repo.Contains(ctx, own.Commit, head); err != nil {
				return nil, err
			}
		}
		if isFree {
			return w.UpdatePushed(ctx, func(r *worker.Pushed) {
				r.PushedBranch = worker.PushedBranch{Branch: branch, Head: head, Files: head}
			})
		}
		notify.Warnf("%s has other work on a branch %s, which stays as it is", w.Pushed.PushRemote, branch)
		branch = fmt.Sprintf("%s.%d", w.Branch, n)
	}
}

func takeIn(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, head string) (*ledger.Worker, error) {
	if _, err := repo.Pin(ctx, w.SnapshotRefs(), head); err != nil {
		return nil, err
	}
	now, err := machine.TreeOf(repo, w).Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if now.Paused != "" || len(now.Unmerged) > 0 {
		return w, nil // its verdict will say so
	}
	tip, err := changes.Tip(ctx, repo, w)
	if err != nil {
		return nil, err
	}
	base, err := repo.MergeBase(ctx, head, tip)
	if err != nil {
		return nil, err
	}
	conflicts, err := machine.TreeOf(repo, w).TakeIn(ctx, now, w.Pushed.Files, head, cmp.Or(base, now.Head))
	if err != nil {
		return nil, err
	}
	crashpoint.Hit("take in")
	w, err = w.UpdatePushed(ctx, func(r *worker.Pushed) {
		r.Head, r.Files, r.Taken = head, head, head
		r.Unresolved = conflicts
	})
	if err != nil || len(conflicts) == 0 {
		return w, err
	}
	return w, apperr.Errorf("worker %q %w, in %s", w.Name, ErrBranchConflict, text.QuoteList(conflicts)).
		WithHint(`the markers are in its worktree: wavedeck resume %s 'Resolve the conflict markers.'`, w.Name)
}
