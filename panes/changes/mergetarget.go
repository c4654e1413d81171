package changes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// MergeTarget is what a worker's change is merged into: its base, with the unlanded work of its predecessors.
type MergeTarget struct {
	Base     worktree.Base
	Commit   string   // the base's tip, with a commit on it for each of Unlanded
	Unlanded []string // the predecessors that must land first, in order

	repo *worktree.Repo
	log  *baseLog
	// pruned lists the predecessors whose work can no longer be added.
	pruned []*ledger.Worker
}

// MergeTargetOf works out the worker's merge target as it is now.
func MergeTargetOf(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (*MergeTarget, error) {
	return MergeTargetAt(ctx, repo, w, "")
}

// MergeTargetAt works out what the merge target would be if the base were at tip. An empty tip is the base's own.
func MergeTargetAt(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, tip string) (*MergeTarget, error) {
	base, err := resolveBase(ctx, repo, w)
	if err != nil {
		return nil, err
	}
	base.Commit = cmp.Or(tip, base.Commit)
	target := &MergeTarget{Base: base, Commit: base.Commit, repo: repo}
	if w.Spec.Subject != 0 {
		return target, nil
	}
	ancestors, err := ancestorsOf(w)
	if err != nil {
		return nil, err
	}
	return target, target.addAll(ctx, ancestors)
}

// ancestorsOf reads the worker's predecessors, and theirs in turn. Each comes after its own.
func ancestorsOf(w *ledger.Worker) (ancestors []*ledger.Worker, err error) {
	seen := map[int]bool{}
	var visit func(*ledger.Worker) error
	visit = func(w *ledger.Worker) error {
		for _, number := range w.Predecessors() {
			if seen[number] {
				continue
			}
			seen[number] = true
			before, err := w.Ledger.Get(number)
			if err == nil {
				err = cmp.Or(before.LoadErr, visit(before))
			}
			if err != nil {
				return err
			}
			ancestors = append(ancestors, before)
		}
		return nil
	}
	err = visit(w)
	return ancestors, err
}

// addAll adds the ancestors' work. It starts from the longest run of them that an earlier call has merged, and reads
// the base's log once, so that the calls to git do not grow with the length of a chain.
func (t *MergeTarget) addAll(ctx context.Context, ancestors []*ledger.Worker) error {
	t.log = &baseLog{repo: t.repo, tip: t.Base.Commit, since: time.Now()}
	keys, digest := make([]string, len(ancestors)), sha256.New()
	fmt.Fprintln(digest, t.Base.Commit)
	for i, w := range ancestors {
		fmt.Fprintln(digest, w.Number, w.Pruned(), lastAccepted(w), w.LastLanding(), w.Landing)
		keys[i] = fmt.Sprintf("%.16x", digest.Sum(nil))
		if w.CreatedAt.Before(t.log.since) {
			t.log.since = w.CreatedAt
		}
		if w.Pruned() && !w.Spec.Kind.ReadOnly() {
			t.pruned = append(t.pruned, w)
		}
	}
	merged, err := t.reuse(ctx, ancestors, keys)
	if err != nil || merged == len(ancestors) {
		return err
	}
	for _, w := range ancestors[merged:] {
		if err := t.add(ctx, w); err != nil {
			return fmt.Errorf("it is after %q: %w", w.Name, err)
		}
	}
	if last := len(ancestors) - 1; len(t.Unlanded) > 0 && !t.repo.IsReadOnly() {
		ancestors[last].SaveStacked(ledger.Stacked{Key: keys[last], Commit: t.Commit, Unlanded: t.Unlanded})
	}
	return nil
}

// reuse takes up a saved merge of the first ancestors, and returns how many that is.
func (t *MergeTarget) reuse(ctx context.Context, ancestors []*ledger.Worker, keys []string) (int, error) {
	for i, w := range slices.Backward(ancestors) {
		saved, found := w.Stacked(keys[i])
		if !found {
			continue
		}
		if isKept, err := t.repo.HasCommit(ctx, saved.Commit); err != nil || !isKept {
			return 0, err
		}
		t.Commit, t.Unlanded = saved.Commit, saved.Unlanded
		return i + 1, nil
	}
	return 0, nil
}

// add merges a predecessor's accepted work into the target, unless the base has it.
func (t *MergeTarget) add(ctx context.Context, w *ledger.Worker) error {
	if w.Spec.Kind.ReadOnly() || w.Pruned() {
		return nil
	}
	work := lastAccepted(w)
	if work == nil {
		return errors.New("that work is not accepted")
	}
	landing, err := t.log.lastLanding(ctx, w)
	if err != nil {
		return err
	}
	if landing != nil && landing.Snapshot.Tree == work.Tree {
		return nil
	}
	from, err := DiffBase(ctx, t.repo, w, work.Commit, work.Tree, t.Base.Commit)
	if err != nil {
		return err
	}
	// The user may have merged it by hand. A landing that they undid is in the base's history too, and does not count.
	since := from
	if landing == nil && w.LastLanding() != nil {
		since = t.Commit
	}
	if merged, err := t.repo.ContainsChange(ctx, t.Commit, since, from, work.Commit); err != nil || merged {
		return err
	}
	tree, err := t.repo.Merge(ctx, t.Commit, from, work.Commit)
	if err != nil {
		return err
	}
	t.Unlanded = append(t.Unlanded, w.Name)
	t.Commit, err = t.repo.Commit(ctx, tree, fmt.Sprintf("Accepted work of %s, not yet landed", w.Name), t.Commit)
	return err
}

func lastAccepted(w *ledger.Worker) *worker.Acceptance {
	for _, round := range slices.Backward(w.Rounds) {
		if round.Accepted != nil {
			return round.Accepted
		}
	}
	return nil
}

// Fork returns the commit that a waiting worker starts from. That is its merge target or, for a paired review, the
// verified snapshot of the worker that it reviews. The commit is pinned if no branch has it.
func Fork(ctx context.Context, w *ledger.Worker) (string, error) {
	if w.Spec.Subject != 0 {
		return snapshotToReview(w)
	}
	repo, err := worktree.Reopen(ctx, w.Ledger.Checkout)
	if err != nil {
		return "", err
	}
	if w.Spec.Seed != "" {
		parent, err := repo.Resolve(ctx, w.Spec.Seed+"^")
		return parent.Commit, err
	}
	target, err := MergeTargetOf(ctx, repo, w)
	if err == nil {
		err = target.checkPruned(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("worker %q cannot start: %w", w.Name, err)
	}
	if len(target.Unlanded) > 0 {
		_, err = repo.Pin(ctx, w.SnapshotRefs(), target.Commit)
	}
	return target.Commit, err
}

// checkPruned refuses a target that lacks a predecessor's work, because that was landed, pruned and then undone.
func (t *MergeTarget) checkPruned(ctx context.Context) error {
	for _, w := range t.pruned {
		last := w.LastLanding()
		if last == nil || "refs/heads/"+last.Branch != t.Base.Ref {
			continue
		}
		standing, err := t.log.lastLanding(ctx, w)
		if err != nil {
			return err
		}
		if standing != last {
			return UndoneAndPruned(w)
		}
	}
	return nil
}

// UndoneAndPruned is the error for needing the work of a pruned worker whose landing was undone.
func UndoneAndPruned(w *ledger.Worker) error {
	landing := w.LastLanding()
	return apperr.Errorf("the landing of %q was undone, and that worker has been pruned", w.Name).
		WithHint(`"git cherry-pick %.12s" on %s brings its work back`, landing.Commit, landing.Branch)
}

func snapshotToReview(review *ledger.Worker) (string, error) {
	reviewed, err := review.Ledger.Get(review.Spec.Subject)
	if err != nil {
		return "", err
	}
	if v := reviewed.LastVerdict(); v != nil && v.Result != worker.Fail && v.Merged != "" {
		return v.Commit, nil
	}
	return "", fmt.Errorf("worker %q has nothing to review until %q is verified", review.Name, reviewed.Name)
}

// Unlanded names the workers whose work must land before this one's, in order.
func Unlanded(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (names []string, err error) {
	if len(w.Spec.After) == 0 {
		return nil, nil
	}
	err = repo.ReadOnly(func(view *worktree.Repo) error {
		target, err := MergeTargetOf(ctx, view, w)
		if err != nil {
			return fmt.Errorf("worker %q cannot land: %w", w.Name, err)
		}
		names = target.Unlanded
		return nil
	})
	return names, err
}

// A Merged says what merging the base into a worktree has left for its worker.
type Merged struct {
	Conflicts []string // paths
	Others    []string // the messages of the base's commits that changed those paths
}

// MergeBase merges the worker's merge target into its worktree, and leaves any conflicts in the files. The worker must
// not be at work. After a kill it may be called again, and then finds the markers that it left.
func MergeBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (merged Merged, err error) {
	now, err := machine.TreeOf(repo, w).Snapshot(ctx)
	if err != nil {
		return merged, err
	}
	target, err := MergeTargetOf(ctx, repo, w)
	if err != nil {
		return merged, err
	}
	origin, err := OriginOf(ctx, repo, w, now.Head, target.Base.Commit)
	if err != nil {
		return merged, err
	}
	if now.Paused != "" || len(now.Unmerged) > 0 || origin.Unrelated {
		return merged, apperr.Errorf("the base cannot be merged into %q: its worktree has an unfinished git operation, "+
			"or is on another history", w.Name).WithHint(`"wavedeck verify %s" says which`, w.Name)
	}
	hasTarget, err := repo.Contains(ctx, now.Head, target.Commit)
	if err == nil && hasTarget {
		merged.Conflicts, err = repo.AddedMarkers(ctx, target.Commit, now.Tree)
	} else if err == nil {
		merged.Conflicts, err = machine.TreeOf(repo, w).MergeInto(ctx, now, origin.From, target.Commit)
	}
	if err != nil || len(merged.Conflicts) == 0 {
		return merged, err
	}
	const mostCommits = 5
	commits, _ := repo.CommitsTouching(ctx, target.Commit, w.Fork, mostCommits, merged.Conflicts) // it is only context
	for _, commit := range slices.Backward(commits) {
		merged.Others = append(merged.Others, commit.Message)
	}
	return merged, nil
}
