package app

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/pane"
)

// Attach gives a worker's pane the terminal, until the person detaches. It returns pane.ErrEnded if the worker ends.
func (a *App) Attach(ctx context.Context, w *ledger.Worker, in, out *os.File) error {
	ctx, err := a.Begin(ctx, "attach", w)
	if err != nil {
		return err
	}
	if err := w.LinkErr(); err != nil {
		return err
	}
	if !w.Live {
		return apperr.Errorf("worker %q is not running", w.Name).
			WithHint(`"wavedeck read %s" prints its last screen, and "wavedeck resume %[1]s" starts it again`, w.Name)
	}
	s, err := a.Settings()
	if err != nil {
		return err
	}
	err = host.Address(w.WorkerDir).Attach(ctx, pane.Terminal{In: in, Out: out, Name: w.Name, DetachKey: s.DetachKey})
	if errors.Is(err, pane.ErrEnded) {
		panes.AwaitExit(ctx, w)
		return cmp.Or(w.Load().PaneErr(), err)
	}
	return err
}
