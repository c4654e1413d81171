package app

import (
	"context"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// Land verifies each worker against its base's tip, and puts that tree on the base. It stops at the first error.
// It sets o.Caller itself.
func (a *App) Land(ctx context.Context, workers []*ledger.Worker, o land.Options) ([]*ledger.Worker, error) {
	ctx, err := a.begin(ctx, "land", workers...)
	if err != nil {
		return workers, err
	}
	if err := a.vetChecks(o.Check); err != nil {
		return workers, err
	}
	for _, w := range workers {
		a.warnIfUnfinished(w)
	}
	o.Caller = a.Caller
	workers, err = land.All(ctx, workers, o)
	for _, w := range workers {
		a.Announce(ctx, w)
	}
	return workers, err
}
