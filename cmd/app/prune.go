package app

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// Prune removes the worktrees and branches of finished workers. With no workers named, it considers all that the caller
// may prune. Of the options, it takes only Apply, Discard, Pool and ByRun.
func (a *App) Prune(ctx context.Context, named []*ledger.Worker, o prune.Options) (prune.Result, error) {
	op := Operation("prune")
	if o.Apply {
		op = "prune --apply"
	}
	ctx, err := a.Begin(ctx, op, named...)
	if err != nil {
		return prune.Result{}, err
	}
	if len(named) == 0 && a.Caller != nil && !o.Discard {
		named, err = a.Ledger.ListUnpruned()
		named = slices.DeleteFunc(named, func(w *ledger.Worker) bool { return a.Authorize("prune --apply", w) != nil })
		if err != nil || len(named) == 0 {
			return prune.Result{}, err
		}
	}
	o.Names, o.CallerDir, o.Stop = nil, a.WorkDir, panes.Stop
	for _, w := range named {
		o.Names = append(o.Names, strconv.Itoa(w.Number))
	}
	defer a.warnOfLostStashes(ctx, o.Apply)
	return prune.Run(ctx, a.Ledger, o)
}

// pruneUnasked prunes a worker and its review for a run. One that must be kept is no failure.
func (a *App) pruneUnasked(ctx context.Context, w *ledger.Worker) error {
	result, err := a.Prune(ctx, []*ledger.Worker{w}, prune.Options{Apply: true, ByRun: true})
	for _, removal := range result.Removed {
		a.Notify.Progressf("%s", strings.Join(append([]string{removal.Name + ": pruned"}, removal.Lines()...), "\n  "))
	}
	for _, kept := range result.Kept {
		a.Notify.Warnf("%s is not pruned: %s", kept.Name, kept.Reason)
	}
	return err
}
