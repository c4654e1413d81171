package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) resume() *cobra.Command {
	var r panes.ResumeOptions
	c := &cobra.Command{
		Use:   "resume NAME [TEXT|-]",
		Short: "Answer a worker, starting it again on its conversation if it has ended",
		Long: `Answer a worker. A live agent gets the text typed. One that has ended is started again
in the same worktree, on its own conversation. A plain command is run again, with the
brief, its earlier reports and the text in $WAVEDECK_BRIEF.`,
		Example:           "  wavedeck resume auth 'Use the existing token store.'",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withWorker(func(ctx context.Context, d *panes.Deck, w *ledger.Worker, args []string) (err error) {
		if r.Body, err = message(args); err != nil {
			return err
		}
		w, err = d.Resume(ctx, w, r)
		a.doc = a.receipt(w, err)
		return err
	})
	addChange(c, &r.Change, &r.Yes)
	c.Flags().BoolVar(&r.Fresh, "fresh", false, "spend an attempt on a new conversation, opened with a handover")
	c.Flags().DurationVar(&r.Wait, "wait", panes.DefaultWait, "how long the agent may take to reach its prompt")
	return c
}
