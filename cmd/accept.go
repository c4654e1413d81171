package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) accept() *cobra.Command {
	var unchecked bool
	c := &cobra.Command{
		Use:               "accept NAME",
		Short:             "Close a verified worker, so that those after it can start",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withWorker(func(_ context.Context, d *panes.Deck, w *ledger.Worker, _ []string) error {
		w, err := d.Accept(context.TODO(), w, unchecked)
		say := w.Name + ": accepted"
		if err != nil {
			say = ""
		}
		a.doc = a.answer(w, say)
		return err
	})
	c.Flags().BoolVar(&unchecked, "unchecked", false, "override an inconclusive verdict, on the record")
	return c
}
