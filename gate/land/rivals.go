package land

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

var errRivalTaken = errors.New("as another worker on the same brief was taken")

// checkNoRivalLanded keeps a best-of brief from landing twice.
func checkNoRivalLanded(ctx context.Context, w *ledger.Worker) error {
	rivals, err := w.Rivals()
	if err == nil {
		rivals, err = changes.ObserveLandings(ctx, rivals)
	}
	for _, rival := range rivals {
		isChosen := rival.State() == worker.Accepted && rival.StoppedAt.IsZero() && rival.UndoneLanding == nil &&
			!rival.Pruned() && !rival.PullWasClosed()
		if isChosen && !w.Accepted() {
			return apperr.Errorf("worker %q cannot land, %w: %q is accepted", w.Name, errRivalTaken, rival.Name).
				WithHint(`to take this one instead, first run "wavedeck stop %s"`, rival.Name)
		}
		mayHaveLanded := rival.Landing != nil // its landing was killed
		if rival.State() == worker.Landed || mayHaveLanded || rival.HasPull(worker.PullOpen) {
			return apperr.Errorf("worker %q cannot land, %w: %q has landed, or has a pull request",
				w.Name, errRivalTaken, rival.Name).
				WithHint("to take this one instead, first undo that landing, or close that pull request")
		}
	}
	return err
}
