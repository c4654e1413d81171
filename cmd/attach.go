package cmd

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/pane"
)

func (a *app) attach() *cobra.Command {
	return &cobra.Command{
		Use:               "attach NAME",
		Short:             `Give a worker's pane this terminal, until ctrl+\`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorkers,
		RunE: a.withWorker(func(ctx context.Context, d *panes.Deck, w *ledger.Worker, _ []string) error {
			if !a.interactive() {
				return apperr.Errorf("attach needs a terminal").
					WithHint(`"wavedeck read %s" prints the screen`, w.Name)
			}
			if !w.Live {
				return apperr.Errorf("worker %q is not running", w.Name).
					WithHint(`"wavedeck read %s" prints its last screen, and "wavedeck resume %s" starts it again`, w.Name, w.Name)
			}
			s, err := d.Settings()
			if err != nil {
				return err
			}
			err = host.Address(w.WorkerDir).Attach(ctx, pane.Terminal{In: os.Stdin, Out: os.Stdout, Name: w.Name, DetachKey: s.DetachKey})
			if errors.Is(err, pane.ErrEnded) {
				warn(w.Name + " has ended")
				return nil
			}
			return err
		}),
	}
}
