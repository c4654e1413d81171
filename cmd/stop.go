package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) stop() *cobra.Command {
	var force bool
	c := &cobra.Command{
		Use:               "stop NAME...",
		Short:             "End workers and all their processes, keeping their worktrees",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withDeck(func(_ context.Context, d *panes.Deck, args []string) error {
		workers, err := gate.Resolve(d.Ledger, args)
		if err == nil {
			workers, err = d.Stop(context.TODO(), workers, force)
		}
		a.doc = workersDoc{Workers: a.describe(workers)}
		return err
	})
	c.Flags().BoolVarP(&force, "force", "f", false, "stop a worker that is still working")
	return c
}
