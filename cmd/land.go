package cmd

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) land() *cobra.Command {
	var o land.Options
	c := &cobra.Command{
		Use:   "land NAME...",
		Short: "Verify against the base's tip, and put exactly that on the base as one commit",
		Long: `Verify each worker against its base's tip, accept it, and put that exact tree on the base
as one commit. It refuses rather than overwrite anything uncommitted or ignored.`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withDeck(func(ctx context.Context, d *panes.Deck, args []string) error {
		workers, err := gate.Resolve(d.Ledger, args)
		if err == nil {
			workers, err = d.Land(ctx, workers, o)
		}
		doc := landDoc{workersDoc{Workers: []workerJSON{}}}
		for _, w := range workers {
			doc.Workers = append(doc.Workers, observed(w))
		}
		if ready, _ := gate.Startable(d.Ledger, d.Caller); len(ready) > 0 {
			doc.next = a.command("dispatch --ready")
		}
		a.doc = doc
		return err
	})
	c.Flags().StringArrayVar(&o.Check, "check", nil, "run this `COMMAND` in place of the brief's checks")
	c.Flags().BoolVar(&o.Unchecked, "unchecked", false, "override an inconclusive verdict, on the record")
	return c
}

type landDoc struct{ workersDoc }

func (d landDoc) print(w io.Writer) {
	for _, j := range d.Workers {
		if j.Landed != nil && j.worker.LastLanding().Empty {
			fmt.Fprintf(w, "%s: landed, with nothing to add to %s\n", j.Name, j.worker.Spec.BaseBranch)
		} else if j.Landed != nil {
			fmt.Fprintf(w, "%s: landed on %s as %.12s\n", j.Name, j.worker.Spec.BaseBranch, *j.Landed)
		} else {
			fmt.Fprintf(w, "%s: %s, not landed\n", j.Name, *j.State)
		}
	}
	printNext(w, d.next)
}
