package linker

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// handlers answer the calls that are not simply passed on.
func (p *process) handlers() link.Handlers {
	all := link.Handlers{}
	ledger.SyncCall.Handle(all, func(ctx context.Context, call *link.Incoming, none link.Nothing) (link.Nothing, error) {
		return none, p.sync(ctx, call.Worker, nil)
	})
	ledger.EditCall.Handle(all, func(ctx context.Context, call *link.Incoming, edit ledger.FarEdit) (none link.Nothing, _ error) {
		return none, p.sync(ctx, call.Worker, &edit)
	})
	machine.HoldCall.Handle(all, func(ctx context.Context, _ *link.Incoming, _ link.Nothing) (machine.Entrance, error) {
		m, err := p.connected(ctx)
		if err != nil {
			return machine.Entrance{}, err
		}
		return m.entranceNow(ctx)
	})
	machine.ReleaseCall.Handle(all, func(ctx context.Context, _ *link.Incoming, none link.Nothing) (link.Nothing, error) {
		return none, p.releasePod(ctx)
	})
	machine.RemoveCall.Handle(all, func(ctx context.Context, call *link.Incoming, none link.Nothing) (link.Nothing, error) {
		return none, p.remove(ctx, call.Worker)
	})
	return all
}

func (p *process) sync(ctx context.Context, folder string, edit *ledger.FarEdit) error {
	m, err := p.connected(ctx)
	if err != nil {
		return err
	}
	w, err := p.worker(folder)
	if err != nil || !w.IsFar() {
		return err
	}
	return m.sync(ctx, w, edit)
}

// remove deletes a pruned worker from its machine.
func (p *process) remove(ctx context.Context, folder string) error {
	w, err := p.worker(folder)
	if err != nil || !w.Pruned() || w.Far.Removed {
		return err
	}
	if p.PodOf != "" {
		err = p.deletePod(ctx, true)
	} else if w.IsFar() {
		_, err = machine.ForgetCall.Call(ctx, w.Target(), link.Nothing{})
	}
	if err != nil {
		return err
	}
	return w.UpdateFar(func(far *worker.Far) { far.Removed, far.Hosted = true, false })
}
