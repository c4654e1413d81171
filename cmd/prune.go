package cmd

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) prune() *cobra.Command {
	var o land.PruneOptions
	c := &cobra.Command{
		Use:   "prune [NAME]...",
		Short: "Remove the worktrees and branches of work that is on the base",
		Long: `Remove closed workers whose work is on their base, or who changed nothing, and say why
each other one is kept. It is a dry run until --apply.`,
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withDeck(func(_ context.Context, d *panes.Deck, args []string) error {
		named, err := gate.Resolve(d.Ledger, args)
		if err != nil {
			return err
		}
		for _, w := range named {
			o.Names = append(o.Names, fmt.Sprint(w.Number))
		}
		pruned, err := d.Prune(context.TODO(), o)
		doc := pruneDoc{Applied: o.Apply, Removed: []string{}, Removals: append([]land.Removal{}, pruned.Removed...), Kept: append([]land.Kept{}, pruned.Kept...)}
		for _, removal := range pruned.Removed {
			doc.Removed = append(doc.Removed, removal.Name)
		}
		if err == nil || len(doc.Removed)+len(doc.Kept) > 0 {
			a.doc = doc
		}
		return err
	})
	c.Flags().BoolVar(&o.Apply, "apply", false, "remove them")
	c.Flags().BoolVar(&o.Discard, "discard", false, "remove the named workers though unlanded, after pinning their work under a ref")
	return c
}

type pruneDoc struct {
	Applied  bool           `json:"applied"`
	Removed  []string       `json:"removed"`
	Removals []land.Removal `json:"removals"`
	Kept     []land.Kept    `json:"kept"`
}

func (d pruneDoc) print(w io.Writer) {
	verb := map[bool]string{true: "removed", false: "would remove"}[d.Applied]
	for _, r := range d.Removals {
		fmt.Fprintln(w, verb, r.Name)
		if r.Ref != "" {
			fmt.Fprintln(w, "  its work is kept at", r.Ref)
		}
		for _, path := range r.Ignored {
			fmt.Fprintln(w, "  with the ignored", text.Escape(path))
		}
	}
	for _, k := range d.Kept {
		fmt.Fprintf(w, "kept %s: %s\n", k.Name, k.Reason)
	}
	switch {
	case len(d.Removals) == 0:
		fmt.Fprintln(w, "nothing to remove")
	case !d.Applied:
		fmt.Fprintln(w, "this was a dry run; add --apply")
	}
}
