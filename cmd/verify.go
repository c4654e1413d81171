package cmd

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) verify() *cobra.Command {
	var o verify.Options
	c := &cobra.Command{
		Use:   "verify NAME",
		Short: "Check a snapshot of a worker's work",
		Long: `Take a snapshot of a worker's worktree and run the steps artefact, merge, scope, check
and prove on it. The run is detached: killing this neither stops nor repeats it.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withWorker(func(ctx context.Context, d *panes.Deck, w *ledger.Worker, _ []string) error {
		verdict, err := d.Verify(ctx, w, o)
		if err != nil {
			return err
		}
		w = w.Load()
		doc := workerDoc{Worker: recorded(w), next: a.next(w)}
		if a.json { // only JSON tells of staleness, which costs a second look at the worktree
			doc.Worker = observed(w)
		}
		a.doc = verifyDoc{doc, doc.Worker.Verdict}
		return verify.Err(w.Name, verdict)
	})
	c.Flags().StringArrayVar(&o.Check, "check", nil, "run this `COMMAND` in place of the brief's checks")
	c.Flags().BoolVar(&o.Again, "again", false, "run the checks even if this work has a verdict")
	return c
}

type verifyDoc struct {
	workerDoc
	Verdict *verdictJSON `json:"verdict"`
}

func (d verifyDoc) print(w io.Writer) {
	fmt.Fprintf(w, "%s: %s, on snapshot %.12s\n", d.Worker.Name, d.Verdict.Result, d.Verdict.Commit)
	if d.Verdict.Result == ledger.Pass {
		d.Verdict.printSteps(w)
		printNext(w, d.next)
	}
}
