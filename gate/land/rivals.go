package land

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var errRivalLanded = errors.New("has landed the same brief, or has a pull request for it")

// checkNoRivalLanded keeps a best-of brief from landing twice.
func checkNoRivalLanded(ctx context.Context, w *ledger.Worker) error {
	rivals, err := w.Rivals()
	if err == nil {
		rivals, err = changes.ObserveLandings(ctx, rivals)
	}
	for _, rival := range rivals {
		mayHaveLanded := rival.Landing != nil // its landing was killed
		if rival.State() == ledger.Landed || mayHaveLanded || rival.HasPull(ledger.PullOpen) {
			return apperr.Errorf("worker %q cannot land, as %q %w", w.Name, rival.Name, errRivalLanded).
				WithHint("to take this one instead, first undo that landing, or close that pull request")
		}
	}
	return err
}
