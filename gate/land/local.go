package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// localBranch is the Destination that moves the worker's base.
type localBranch struct{ *landing }

func (d localBranch) SharedBranch(w *ledger.Worker) string { return cmp.Or(d.Onto, w.Spec.BaseBranch) }

func (d localBranch) Settle(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	err := leaveUpstream(ctx, w, d.Options)
	if err == nil && d.Onto != "" {
		err = changeBase(ctx, d.repo, w.Load(), d.Options)
	}
	if err != nil {
		return nil, err
	}
	return ResolveIntent(ctx, d.repo, w.WorkerDir)
}

func (d localBranch) Prepare(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	if w.Spec.BaseBranch == "" {
		return nil, apperr.Errorf("worker %q has no branch to land on: its base, %q, is not a local branch", w.Name, w.Spec.Base).
			WithHint(`"wavedeck land %s --onto BRANCH" names one; "wavedeck land %[1]s --push" pushes the work`, w.Name)
	}
	_, err := changes.Tip(ctx, d.repo, w)
	return w, err
}

func (localBranch) OutOfTurn(w *ledger.Worker, first []string) error {
	return apperr.Errorf("worker %q is after work that has not landed", w.Name).
		WithHint("wavedeck land %s %s", strings.Join(first, " "), w.Name)
}

func (d localBranch) Commit(ctx context.Context, c *candidate) (err error) {
	c.commit, err = d.commitWork(ctx, c, c.onto, c.parent)
	crashpoint.Hit("commit")
	return err
}

func (d localBranch) Intend(e ledger.Edit, c *candidate) error {
	e.Landing = &worker.Landing{
		Snapshot: c.verdict.Snapshot, Branch: e.BaseName(), Commit: c.commit, Empty: c.isEmpty(),
		Round: len(e.Rounds), Verdict: c.verdict.Key, Goal: e.Spec.Title, At: c.at,
	}
	if d.KeepCommits {
		e.Landing.Onto = c.parent
	}
	return nil
}

func (d localBranch) Publish(ctx context.Context, stack []*candidate, intend func() error) error {
	first, from, top := stack[0].worker, stack[0].parent, stack[len(stack)-1].commit
	lock, err := first.Ledger.LockLand(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if tip, err := changes.Tip(ctx, d.repo, first); err != nil || tip != from {
		return cmp.Or(err, worktree.ErrMoved)
	}
	if err = intend(); err == nil && top != from {
		o := worktree.FastForwardOptions{Lock: lock.File, Seeds: seedsOf(stack), OnMoved: d.OnMoved}
		err = d.repo.FastForward(ctx, first.Spec.BaseBranch, from, top, o)
		crashpoint.Hit("advance")
	}
	var last *ledger.Worker
	for _, c := range stack {
		now, resolveErr := resolveIntentLocked(context.WithoutCancel(ctx), d.repo, c.worker.WorkerDir)
		last, err = now, errors.Join(err, resolveErr)
	}
	if err != nil {
		return err
	}
	if landed := last.LastLanding(); landed == nil || landed.Commit != top {
		const format = "branch %q did not move to %.12s: the checkout changed branch in that instant"
		return apperr.Errorf(format, first.Spec.BaseBranch, top).
			WithHint("look for that commit on the branch that is checked out now")
	}
	return nil
}

// seedsOf lists the uncommitted files that the candidates started from, as commits. Only a first landing brings those.
func seedsOf(stack []*candidate) (seeds []string) {
	for _, c := range stack {
		if w := c.worker; w.Spec.Seed != "" && w.LastLanding() == nil {
			seeds = append(seeds, w.Spec.Seed)
		}
	}
	return seeds
}

// ResolveIntent finishes with a landing of the worker that was killed, if there is one. It puts back the files that
// the landing left half updated, and records whether the base moved.
func ResolveIntent(ctx context.Context, repo *worktree.Repo, dir ledger.WorkerDir) (*ledger.Worker, error) {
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

// leaveUpstream undoes FollowUpstream for a worker that is to land on a local branch.
func leaveUpstream(ctx context.Context, w *ledger.Worker, o Options) error {
	switch {
	case w.Pushed == nil || w.State() == worker.Landed && o.Onto == "":
		return nil
	case o.Onto == "" && w.HasPull(worker.PullOpen):
		return apperr.Errorf("worker %q has the open pull request %s", w.Name, w.PullRequest().Ref()).
			WithHint(`"wavedeck land %s --pr" updates it; "wavedeck land %[1]s --onto BRANCH" lands the work here`, w.Name)
	case o.Onto == "" && w.Spec.BaseBranch == "":
		return nil // the landing is refused for that
	}
	if err := checkAcceptable(w, o); err != nil {
		return err
	}
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		e.Pushed = nil
		return e.SavePushed()
	})
	return err
}

// changeBase makes o.Onto the base of the worker. Its dependants on the same base follow, since they need its work.
func changeBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, o Options) error {
	base, err := repo.Resolve(ctx, o.Onto)
	if err != nil {
		return fmt.Errorf("--onto: %w", err)
	}
	switch base.Branch {
	case "":
		return apperr.Errorf("--onto: %q is not a local branch", o.Onto).WithHint(`"git branch" lists them`)
	case w.Spec.BaseBranch:
		return nil
	case w.Branch:
		return fmt.Errorf("--onto: %q is the worker's own branch", o.Onto)
	}
	if err := checkAcceptable(w, o); err != nil {
		return err
	}
	moving, err := withDependants(w)
	if err != nil {
		return err
	}
	// The worker itself comes last, so that running this again after a kill finds the others by its old base.
	for _, other := range slices.Backward(moving) {
		_, err := other.Update(ctx, func(e ledger.Edit) error {
			e.Spec.Base, e.Spec.BaseBranch = base.Branch, base.Branch
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
