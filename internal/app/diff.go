package app

import (
	"context"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// Diff reads a worker's change, committed or not, with each file's patch.
func (a *App) Diff(ctx context.Context, w *ledger.Worker) (changes.Changes, error) {
	return changes.Diff(ctx, w)
}

// DiffStat is Diff without the patches.
func (a *App) DiffStat(ctx context.Context, w *ledger.Worker) (changes.Changes, error) {
	return changes.DiffStat(ctx, w)
}
