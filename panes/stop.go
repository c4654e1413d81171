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

// EndAgent ends a worker's agent if MayEndAgent allows it, and returns once its host has gone. The worker's state stays
// as it is, and a later message starts the agent again on its conversation.
func EndAgent(ctx context.Context, dir ledger.WorkerDir) error {
	var ended *worker.Launch
	// The lock keeps a sender from giving a message to an agent that is about to end.
	_, err := dir.Update(ctx, func(e ledger.Edit) error {
		if !e.MayEndAgent() {
			return ledger.ErrUnchanged
		}
		if err := machine.Of(e.Worker).EndAgent(ctx, machine.EndGrace); err != nil {
			return err
		}
		ended = e.Launch
		return ledger.ErrUnchanged
	})
	if err != nil || ended == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return poll(ctx, func() bool {
		w := dir.Load()
		return !dir.Hosted() || w.Launch == nil || w.Launch.Token != ended.Token
	})
}
