package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) send() *cobra.Command {
	var change briefs.ScopeChange
	var cancel, yes bool
	c := &cobra.Command{
		Use:   "send NAME TEXT|-",
		Short: "Type a message to a running agent, as a new round",
		Long: `Type a message to a running agent, as a new round. A busy agent gets it after its turn.
Once this returns, no earlier report releases a gate.`,
		Example:           "  wavedeck send auth 'Cover logout too.' --owns 'auth/**' --owns 'session/**'",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withWorker(func(ctx context.Context, d *panes.Deck, w *ledger.Worker, args []string) error {
		body, err := message(args)
		if err != nil {
			return err
		}
		if cancel {
			if w, err = d.Cancel(ctx, w); err != nil {
				return err
			}
			if len(args)+len(change.Owns)+len(change.Check) == 0 {
				a.doc = a.answer(w, w.Name+": the queued messages are withdrawn")
				return nil
			}
		}
		w, err = d.Send(ctx, w, body, change, yes)
		a.doc = a.receipt(w, err)
		return err
	})
	addChange(c, &change, &yes)
	c.Flags().BoolVar(&cancel, "cancel", false, "withdraw the messages that are still queued")
	return c
}

func addChange(c *cobra.Command, change *briefs.ScopeChange, yes *bool) {
	c.Flags().StringArrayVar(&change.Owns, "owns", nil, "a `GLOB` of the worker's new scope, which replaces the old")
	c.Flags().StringArrayVar(&change.Check, "check", nil, "a `COMMAND` of the worker's new checks, which replace the old")
	c.Flags().BoolVarP(yes, "yes", "y", false, "stand in for a person's confirmation of a critical scope")
}

// A receiptDoc says what became of a message.
type receiptDoc struct{ workerDoc }

func (a *app) receipt(w *ledger.Worker, err error) receiptDoc {
	say := fmt.Sprintf("%s: round %d, %s", w.Name, w.RoundNumber(), w.Delivery())
	if w.Delivery() == ledger.Queued && w.Launch != nil && w.Launch.Draft {
		say += "; it waits for a person to submit or clear their line"
	}
	if len(w.Spec.Owns) > 0 {
		say += "\nowns: " + strings.Join(w.Spec.Owns, ", ")
	}
	for _, check := range w.Spec.Check {
		say += "\ncheck: " + check
	}
	if err != nil {
		say = ""
	}
	doc := a.answer(w, say)
	doc.next = a.command("gate " + w.Name)
	return receiptDoc{doc}
}
