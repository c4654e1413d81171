package panes

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// Stop closes a worker and ends all its processes. It keeps the worktree.
func Stop(ctx context.Context, w *ledger.Worker) error {
	var recordErr error
	if w.LoadErr == nil {
		_, recordErr = w.Update(ctx, func(e ledger.Edit) error {
			if !e.StoppedAt.IsZero() {
				return ledger.ErrUnchanged
			}
			if !e.Live {
				recordGone(e)
			}
			e.StoppedAt = time.Now()
			return nil
		})
	}
	// End the processes even if the stop could not be recorded: a full disk is a good reason to stop a worker.
	return errors.Join(recordErr, host.End(w.WorkerDir))
}
