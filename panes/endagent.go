package panes

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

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
