package changes

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// Tip returns the commit that the worker's base is at now.
func Tip(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (string, error) {
	base, err := resolveBase(ctx, repo, w)
	return base.Commit, err
}

func resolveBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (worktree.Base, error) {
	name, started, resolve := w.Spec.Base, w.Fork != "", repo.Resolve
	switch {
	case started && w.Spec.Subject != 0:
		return worktree.Base{Commit: StartCommit(w)}, nil
	case w.BaseRef() != "":
		name, resolve = w.BaseRef(), repo.ResolveRef
	case started && (name == "" || strings.HasPrefix(name, "HEAD")):
		return worktree.Base{Commit: w.Fork}, nil // the name stood for a commit, and may stand for another by now
	}
	base, err := resolve(ctx, name)
	if err != nil && started && name == "refs/heads/"+w.Spec.BaseBranch && isDeleted(ctx, repo, w.Spec.BaseBranch) {
		return base, apperr.Errorf("branch %q, the base of %q, no longer exists", w.Spec.BaseBranch, w.Name).
			WithHint(`"wavedeck land %s --onto BRANCH" gives the work a new base`, w.Name)
	}
	return base, err
}

// isDeleted tells a branch that is gone from a git that fails.
func isDeleted(ctx context.Context, repo *worktree.Repo, branch string) bool {
	found, err := repo.HasBranch(ctx, branch)
	return err == nil && !found
}

// StartCommit returns the commit that wavedeck last put the worker's worktree on.
func StartCommit(w *ledger.Worker) string {
	if w.Reviewing != nil {
		return w.Reviewing.Commit
	}
	return w.Fork
}

// BaseMoved reports whether the worker's base has changed since the verdict, so that the verdict's merge and checks
// were of another tree than the one that would land. Like DiffStat, it only reads.
func BaseMoved(ctx context.Context, w *ledger.Worker, v *worker.Verdict) (moved bool, err error) {
	if v.Onto == "" || w.Pruned() || w.Spec.Kind.ReadOnly() || w.State() == worker.Landed {
		return false, nil
	}
	err = readRepo(ctx, w, func(view *worktree.Repo) error {
		target, err := MergeTargetOf(ctx, view, w)
		if err != nil {
			return err
		}
		trees, err := view.Trees(ctx, target.Commit)
		moved = err == nil && trees[0] != v.Onto
		return err
	})
	return moved, err
}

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
	missing.Paths = worktree.Paths(changes)
	return missing, err
}
