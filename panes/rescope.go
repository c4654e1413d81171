package panes

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// rescope pre-flights a change, and returns it as it will be stored.
func (d *Deck) rescope(ctx context.Context, w *ledger.Worker, change briefs.ScopeChange, yes bool) (func(*ledger.Spec), briefs.ScopeChange, error) {
	if err := d.mayOversee(w); err != nil {
		return nil, change, err
	}
	result, err := d.preflightChange(ctx, w, change)
	if err != nil {
		return nil, change, err
	}
	for _, warning := range result.Warnings {
		d.Warnf("warning: %s", warning)
	}
	if err := result.Err(); err != nil {
		return nil, change, err
	}
	now := result.Briefs[0]
	if now.Weight == ledger.WeightNeedsHuman && !w.Spec.NeedsHuman() && !yes {
		if err := d.Confirm(fmt.Sprintf("this gives %q a critical path", w.Name)); err != nil {
			return nil, change, err
		}
	}
	if len(change.Owns) > 0 {
		change.Owns = now.Owns
	}
	return func(s *ledger.Spec) { s.Owns, s.Check, s.Weight = now.Owns, now.Check, now.Weight }, change, nil
}

func (d *Deck) preflightChange(ctx context.Context, w *ledger.Worker, change briefs.ScopeChange) (briefs.Result, error) {
	p, err := d.newPreflight(ctx, DispatchOptions{})
	if err != nil {
		return briefs.Result{}, err
	}
	world, _, err := p.world(ctx, d.Ledger.List)
	if err != nil {
		return briefs.Result{}, err
	}
	s := w.Spec
	old := briefs.Brief{Name: w.Name, File: s.Source, FixedKeys: s.FixedKeys, TaskKeys: s.TaskKeys}
	if i := slices.IndexFunc(world.Workers, func(e briefs.Existing) bool { return e.Number == w.Number }); i >= 0 {
		old.After = world.Workers[i].After
	}
	return briefs.Rescope(old, change, world), nil
}
