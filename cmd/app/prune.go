package app

import (
	"context"
	"slices"
	"strconv"

	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

type PruneOptions struct {
	Apply   bool // without it, Prune is a dry run
	Discard bool // remove the named workers even if they have not landed
}

// Prune removes the worktrees and branches of finished workers. With no workers named, it considers all that the caller
// may prune.
func (a *App) Prune(ctx context.Context, named []*ledger.Worker, o PruneOptions) (prune.Result, error) {
	op := Operation("prune")
	if o.Apply {
		op = "prune --apply"
	}
	ctx, err := a.Begin(ctx, op, named...)
	if err != nil {
		return prune.Result{}, err
	}
	if len(named) == 0 && a.Caller != nil && !o.Discard {
		named, err = a.Ledger.List()
		named = slices.DeleteFunc(named, func(w *ledger.Worker) bool {
			return w.Pruned() || a.Authorize("prune --apply", w) != nil
		})
		if err != nil || len(named) == 0 {
			return prune.Result{}, err
		}
	}
	options := prune.Options{Apply: o.Apply, Discard: o.Discard, CallerDir: a.WorkDir, Stop: panes.Stop}
	for _, w := range named {
		options.Names = append(options.Names, strconv.Itoa(w.Number))
	}
	defer a.warnOfLostStashes(ctx, o.Apply)
	return prune.Run(ctx, a.Ledger, options)
}
