package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// Tip returns the commit that the worker's base is at now.
func Tip(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (string, error) {
	name := w.Spec.Base
	switch {
	case w.Spec.Subject != 0 && w.Fork != "":
		return StartCommit(w), nil
	case w.Spec.BaseBranch != "":
		name = "refs/heads/" + w.Spec.BaseBranch
	case w.Fork != "" && (name == "" || strings.HasPrefix(name, "HEAD")):
		return w.Fork, nil // it named a commit, and may name another by now
	}
	base, err := repo.Resolve(ctx, name)
	return base.Commit, err
}

// StartCommit returns the commit that the worker's worktree was last put on.
func StartCommit(w *ledger.Worker) string {
	if w.Reviewing != nil {
		return w.Reviewing.Commit
	}
	return w.Fork
}

// LastLanding is w.LastLanding, but counts a landing that was killed between
// moving the base and recording that.
func LastLanding(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, tip string) (*ledger.Landing, error) {
	if w.Landing != nil {
		if moved, err := repo.Contains(ctx, tip, w.Landing.Commit); err != nil || moved {
			return w.Landing, err
		}
	}
	return w.LastLanding(), nil
}

// DiffBase returns the commit that the worker's own change is counted from, when
// its worktree is on head.
func DiffBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, head, tip string) (string, error) {
	landing, err := LastLanding(ctx, repo, w, tip)
	if err != nil {
		return "", err
	}
	if landing != nil && w.Reviewing == nil {
		return repo.DiffBase(ctx, landing.Snapshot.Commit, head, tip)
	}
	return repo.DiffBase(ctx, StartCommit(w), head, tip)
}

// A MergeTarget is a base with the unlanded work that a worker is after.
type MergeTarget struct {
	repo     *worktree.Repo
	branch   string
	tip      string
	Commit   string   // the tip, and a commit on it for each of unlanded
	Unlanded []string // in the order in which they must land
	seen     map[int]bool
}

func MergeTargetOf(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (*MergeTarget, error) {
	tip, err := Tip(ctx, repo, w)
	if err != nil {
		return nil, err
	}
	f := &MergeTarget{repo: repo, branch: w.Spec.BaseBranch, tip: tip, Commit: tip, seen: map[int]bool{}}
	if w.Spec.Subject != 0 {
		return f, nil
	}
	return f, f.addPredecessors(ctx, w)
}

func (f *MergeTarget) addPredecessors(ctx context.Context, w *ledger.Worker) error {
	for _, number := range w.Spec.After {
		if f.seen[number] {
			continue
		}
		f.seen[number] = true
		before, err := w.Ledger.Get(number)
		if err != nil {
			return err
		}
		if err := cmp.Or(before.LoadErr, f.addPredecessors(ctx, before)); err != nil {
			return err
		}
		if err := f.add(ctx, before); err != nil {
			return fmt.Errorf("it is after %q: %w", before.Name, err)
		}
	}
	return nil
}

func (f *MergeTarget) add(ctx context.Context, w *ledger.Worker) error {
	if w.Pruned() || w.Spec.Kind.ReadOnly() {
		return nil
	}
	work := lastAccepted(w)
	if work == nil {
		return errors.New("that work is not accepted")
	}
	from := w.Fork
	if landing := w.LastLanding(); landing != nil && landing.Branch == f.branch {
		if landing.Snapshot.Tree == work.Tree {
			return nil
		}
		from = landing.Snapshot.Commit
	}
	start, err := f.repo.DiffBase(ctx, from, work.Commit, f.tip)
	if err != nil {
		return err
	}
	// It may have been merged by hand.
	if merged, err := f.repo.ContainsChange(ctx, f.Commit, start, start, work.Commit); err != nil || merged {
		return err
	}
	tree, err := f.repo.Merge(ctx, f.Commit, start, work.Commit)
	if err != nil {
		return err
	}
	f.Unlanded = append(f.Unlanded, w.Name)
	f.Commit, err = f.repo.Commit(ctx, tree, fmt.Sprintf("Accepted work of %s, not yet landed", w.Name), f.Commit)
	return err
}

func lastAccepted(w *ledger.Worker) *ledger.Acceptance {
	for _, round := range slices.Backward(w.Rounds) {
		if round.Accepted != nil {
			return round.Accepted
		}
	}
	return nil
}

// Fork returns the commit that a waiting worker starts from: the tip of its
// base merged with the accepted, unlanded work that it is after; for a paired
// review, its subject's verified snapshot. The commit is pinned if it has to be.
func Fork(ctx context.Context, w *ledger.Worker) (string, error) {
	if w.Spec.Subject != 0 {
		subject, err := w.Ledger.Get(w.Spec.Subject)
		if err != nil {
			return "", err
		}
		if v := subject.LastVerdict(); v != nil && v.Result != ledger.Fail && v.Merged != "" {
			return v.Commit, nil
		}
		return "", fmt.Errorf("worker %q has nothing to review until %q is verified", w.Name, subject.Name)
	}
	repo, err := worktree.Open(ctx, w.Ledger.Checkout)
	if err != nil {
		return "", err
	}
	f, err := MergeTargetOf(ctx, repo, w)
	if err != nil {
		return "", fmt.Errorf("worker %q cannot start: %w", w.Name, err)
	}
	if f.Commit != f.tip {
		_, err = repo.Pin(ctx, w.SnapshotRefs(), f.Commit)
	}
	return f.Commit, err
}

// Unlanded names the workers whose work must land before this one's, in order.
func Unlanded(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (names []string, err error) {
	if len(w.Spec.After) == 0 {
		return nil, nil
	}
	err = repo.ReadOnly(func(view *worktree.Repo) error {
		f, err := MergeTargetOf(ctx, view, w)
		if err != nil {
			return fmt.Errorf("worker %q cannot land: %w", w.Name, err)
		}
		names = f.Unlanded
		return nil
	})
	return names, err
}
