package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) handoff() *cobra.Command {
	var note string
	c := &cobra.Command{
		Use:   "handoff",
		Short: "Print what a coordinator with no memory needs to carry on",
		Args:  cobra.NoArgs,
	}
	c.RunE = a.withDeck(func(_ context.Context, d *panes.Deck, _ []string) error {
		l, owner := d.Owner()
		if c.Flags().Changed("note") {
			if err := gate.LeaveNote(context.TODO(), l, owner, note); err != nil {
				return err
			}
		}
		h, err := gate.NewHandoff(l, owner)
		if err == nil {
			a.doc = handoffDoc{textDoc{h.Text}, h.Owners, append([]ledger.Note{}, h.Notes...), a.describe(h.Workers)}
		}
		return err
	})
	c.Flags().StringVar(&note, "note", "", "first leave this `TEXT` for your successor")
	return c
}

type handoffDoc struct {
	textDoc
	Owners  []gate.Holding `json:"owners"`
	Notes   []ledger.Note  `json:"notes"`
	Workers []workerJSON   `json:"workers"`
}
