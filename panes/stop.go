package panes

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Stop closes a worker and ends all its processes. It keeps the worktree.
func Stop(ctx context.Context, w *ledger.Worker) error { return StopBy(ctx, w, "", "") }

// StopBy is Stop, and tells the owner of an open worker who stopped it. With no name, it tells nobody.
func StopBy(ctx context.Context, w *ledger.Worker, name string, reason worker.StopReason) error {
	var recordErr, lateErr error
	if w.LoadErr == nil {
		_, recordErr = w.Update(ctx, func(e ledger.Edit) error {
			if name != "" && e.IsBeingPublished() {
				lateErr = apperr.Errorf("worker %q is stopped, but too late: its work was being published", w.Name).
					WithKind(apperr.Retry).WithHint(`"wavedeck show %s" says where that work went`, w.Name)
			}
			// A person may be landing a stopped worker. The new time of the stop ends that landing.
			if !e.StoppedAt.IsZero() && !e.IsBeingLanded() {
				return ledger.ErrUnchanged
			}
			if !e.Live {
				recordGone(e)
			}
			now := time.Now()
			if name != "" && !e.Closed() {
				e.Stops = append(e.Stops, worker.Stop{At: now, By: name, Round: len(e.Rounds)})
			}
			e.StoppedAt, e.StopReason = now, reason
			return nil
		})
	}
	if errors.Is(recordErr, link.ErrUnreachable) {
		return recordErr
	}
	// End the processes even if the stop could not be recorded: a full disk is a good reason to stop a worker.
	return errors.Join(recordErr, lateErr, machine.Of(w.Load()).EndHost(ctx))
}
