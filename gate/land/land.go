package land

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// Landings that race each start over at most once for each of the others.
const maxRestarts, maxEdits = 64, 3

// All lands workers in the order given, but each after those that it is after,
// up to the first error. It returns them all, in that order, as they then are.
func All(ctx context.Context, workers []*ledger.Worker, o Options) (after []*ledger.Worker, err error) {
	for _, w := range inOrder(workers) {
		if err == nil {
			w, err = Land(ctx, w.WorkerDir, o)
		}
		after = append(after, w)
	}
	return after, err
}

func inOrder(workers []*ledger.Worker) (ordered []*ledger.Worker) {
	seen := map[int]bool{}
	var visit func(*ledger.Worker)
	visit = func(w *ledger.Worker) {
		if seen[w.Number] {
			return
		}
		seen[w.Number] = true
		for _, number := range w.Spec.After {
			if before, err := w.Ledger.Get(number); err == nil {
				visit(before)
			}
		}
		if slices.ContainsFunc(workers, func(asked *ledger.Worker) bool { return asked.Number == w.Number }) {
			ordered = append(ordered, w)
		}
	}
	for _, w := range workers {
		visit(w)
	}
	return ordered
}

// Land verifies the worker against its base's tip, accepts it, and puts that
// exact tree on the base as one commit. Work that has landed does not land
// again. It returns the worker as it then is, on an error too.
func Land(ctx context.Context, ref ledger.WorkerDir, o Options) (*ledger.Worker, error) {
	repo, err := worktree.Open(ctx, ref.Ledger.Checkout)
	if err != nil {
		return ref.Load(), err
	}
	for moves, edits := 0, 0; ; {
		switch err = attempt(ctx, repo, ref, o); {
		case errors.Is(err, errStale) && edits < maxEdits:
			edits++
		case errors.Is(err, worktree.ErrMoved) && moves < maxRestarts:
			moves++
		case errors.Is(err, worktree.ErrMoved):
			return ref.Load(), apperr.Errorf("the base of %q moved during each of %d checks", ref.Name, moves+1).
				WithHint("land it when the branch is quieter")
		default:
			return ref.Load(), err
		}
	}
}

// attempt holds no lock while the checks run, so other landings go on.
func attempt(ctx context.Context, repo *worktree.Repo, ref ledger.WorkerDir, o Options) error {
	w, err := resolveIntent(ctx, repo, ref)
	if err != nil {
		return err
	}
	if w.Pruned() && w.State() == ledger.Landed {
		return nil
	}
	if err := checkAcceptable(w, o); err != nil {
		return err
	}
	if landed := w.Current().Landed; landed != nil {
		if stale, err := changes.Stale(ctx, w, &ledger.Verdict{Snapshot: landed.Snapshot}); err != nil || !stale {
			return err
		}
	}
	if w.Spec.BaseBranch == "" {
		return apperr.Errorf("worker %q has no branch to land on: its base, %q, is not a local branch", w.Name, w.Spec.Base).
			WithHint(`accept it, then cherry-pick or push the commit that "wavedeck show %s" gives in its verdict`, w.Name)
	}
	if first, err := changes.Unlanded(ctx, repo, w); err != nil {
		return err
	} else if len(first) > 0 {
		return apperr.Errorf("worker %q is after work that has not landed", w.Name).
			WithHint("wavedeck land %s %s", strings.Join(first, " "), w.Name)
	}
	if given := w.Current().Verdict; given != nil && len(o.Check)+len(w.Spec.Check) == 0 {
		o.Check = given.Check // the brief has none, and this round was verified with these
	}
	v, err := verify.Run(ctx, w, verify.Options{Check: o.Check})
	if err != nil {
		return err
	}
	if v.Result != ledger.Pass && v.Onto != "" {
		// A run that was joined may have judged a base that has been mended since.
		if _, err := tipAt(ctx, repo, w, v.Onto); errors.Is(err, worktree.ErrMoved) {
			return err
		}
	}
	if err := accept(ctx, w, v, o); err != nil {
		return err
	}
	return advance(ctx, repo, w, v)
}

// tipAt returns the base's tip, or ErrMoved if that does not have the given tree.
func tipAt(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, tree string) (string, error) {
	tip, err := changes.Tip(ctx, repo, w)
	if err != nil {
		return "", err
	}
	trees, err := repo.Trees(ctx, tip)
	if err == nil && trees[0] != tree {
		err = worktree.ErrMoved
	}
	return tip, err
}

func advance(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *ledger.Verdict) error {
	lock, err := w.Ledger.LockLand(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	now, err := resolveIntentLocked(ctx, repo, w.WorkerDir)
	if err != nil {
		return err
	}
	if landed := now.Rounds[len(w.Rounds)-1].Landed; landed != nil && landed.Snapshot.Tree == v.Tree {
		return nil
	}
	tip, err := tipAt(ctx, repo, w, v.Onto)
	if err != nil {
		return err
	}
	intent := &ledger.Landing{
		Snapshot: v.Snapshot, Branch: w.Spec.BaseBranch, Commit: tip, Empty: v.Merged == v.Onto,
		Round: len(w.Rounds), Verdict: v.Key, At: time.Now(),
	}
	if !intent.Empty {
		if intent.Commit, err = repo.UserCommit(ctx, v.Merged, tip, message(now)); err != nil {
			return err
		}
		crashpoint.Hit("commit")
	}
	if _, err = w.Update(ctx, func(e ledger.Edit) error {
		e.Landing = intent
		return sameRound(w, e)
	}); err != nil {
		return err
	}
	if !intent.Empty {
		err = repo.FastForward(ctx, intent.Branch, tip, intent.Commit, lock.File)
		crashpoint.Hit("advance")
	}
	now, settleErr := resolveIntentLocked(ctx, repo, w.WorkerDir)
	if err == nil && settleErr == nil && now.Rounds[intent.Round-1].Landed == nil {
		return apperr.Errorf("branch %q did not move to %.12s: the checkout changed branch in that instant", intent.Branch, intent.Commit).
			WithHint("look for that commit on the branch that is checked out now")
	}
	return errors.Join(err, settleErr)
}

func message(w *ledger.Worker) string {
	title := text.Escape(strings.TrimSpace(w.Spec.Title))
	if title == "" {
		title = w.Name
	}
	trailers := "Wavedeck-Worker: " + w.Name + "\n"
	if accepted := w.Current().Accepted; accepted != nil && accepted.Unchecked {
		trailers += "Wavedeck-Unchecked: true\n"
	}
	return title + "\n\n" + trailers
}

// resolveIntent is settle for a caller that does not hold the land lock.
func resolveIntent(ctx context.Context, repo *worktree.Repo, ref ledger.WorkerDir) (*ledger.Worker, error) {
	if w := ref.Load(); w.Landing == nil {
		return w, nil
	}
	lock, err := ref.Ledger.LockLand(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	return resolveIntentLocked(ctx, repo, ref)
}

// resolveIntentLocked turns the intent to land into a landing if the base has its commit,
// and otherwise drops it. Git holds the land lock too while it moves a base,
// so under that lock the answer is final.
func resolveIntentLocked(ctx context.Context, repo *worktree.Repo, ref ledger.WorkerDir) (*ledger.Worker, error) {
	return ref.Update(ctx, func(e ledger.Edit) error {
		intent := e.Landing
		if intent == nil {
			return ledger.ErrUnchanged
		}
		tip, err := changes.Tip(ctx, repo, e.Worker)
		if err != nil {
			return err
		}
		moved, err := repo.Contains(ctx, tip, intent.Commit)
		if e.Landing = nil; moved {
			e.Rounds[intent.Round-1].Landed = intent
		}
		return err
	})
}
