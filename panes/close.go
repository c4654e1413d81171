package panes

import (
	"context"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
)

// Verify is verify.Run, but a worker may not choose its own checks.
func (d *Deck) Verify(ctx context.Context, w *ledger.Worker, o verify.Options) (*ledger.Verdict, error) {
	if len(o.Check) > 0 {
		if err := d.mayOversee(w); err != nil {
			return nil, err
		}
	}
	return verify.Run(ctx, w, o)
}

// Accept is land.Accept in the caller's name.
func (d *Deck) Accept(ctx context.Context, w *ledger.Worker, unchecked bool) (*ledger.Worker, error) {
	if err := d.MayStart(); err != nil {
		return w, err
	}
	d.warnUnfinished(w)
	return land.Accept(ctx, w.WorkerDir, land.Options{Caller: d.Caller, Unchecked: unchecked})
}

// Land is land.All in the caller's name, and tells on-event.
func (d *Deck) Land(ctx context.Context, workers []*ledger.Worker, o land.Options) ([]*ledger.Worker, error) {
	if err := d.MayStart(); err != nil {
		return workers, err
	}
	o.Caller = d.Caller
	for _, w := range workers {
		d.warnUnfinished(w)
	}
	workers, err := land.All(ctx, workers, o)
	for _, w := range workers {
		d.Announce(ctx, w)
	}
	return workers, err
}

func (d *Deck) warnUnfinished(w *ledger.Worker) {
	if final := w.Final(); final != nil && final.Status != ledger.StatusDone && !w.Accepted() {
		d.Warnf("warning: %s reported %s, not done%s", w.Name, final.Status, gate.QuotedNote(final))
	}
}

// Prune is land.Prune, with the means to stop an idle agent.
func (d *Deck) Prune(ctx context.Context, o land.PruneOptions) (land.Pruned, error) {
	o.Stop = stop
	return land.Prune(ctx, d.Ledger, o)
}

// Announce gives on-event the worker's outcomes that it has not had. A host does so for its own worker; this is for
// the outcomes that no host saw, such as its own death.
func (d *Deck) Announce(ctx context.Context, w *ledger.Worker) {
	s, err := d.Settings()
	if err == nil {
		err = inbox.Announce(ctx, w, s.OnEvent)
	}
	if err != nil {
		d.Warnf("warning: %v", err)
	}
}

// ServeVerify is the detached process of a verification.
func ServeVerify(ctx context.Context, args []string) error {
	err := verify.Serve(ctx, args)
	if err != nil {
		return err
	}
	ref, err := ledger.WorkerDirAt(args[0])
	if err != nil {
		return err
	}
	s, err := settings.Load(ref.Ledger.Checkout)
	if err != nil {
		return err
	}
	return inbox.Announce(ctx, ref.Load(), s.OnEvent)
}
