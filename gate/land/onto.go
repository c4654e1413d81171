package land

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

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

// withDependants lists w, and then the unlanded workers on its base that are after it, directly or not.
func withDependants(w *ledger.Worker) ([]*ledger.Worker, error) {
	all, err := w.Ledger.List()
	found, isFound := []*ledger.Worker{w}, map[int]bool{w.Number: true}
	// A worker's number is higher than those of its predecessors, so one pass finds them all.
	for _, other := range all {
		follows := slices.ContainsFunc(other.Spec.After, func(number int) bool { return isFound[number] })
		if !follows {
			continue
		}
		isFound[other.Number] = true
		if other.Spec.Base == w.Spec.Base && !other.Pruned() && other.State() != worker.Landed {
			found = append(found, other)
		}
	}
	return found, err
}
