package cmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/worktree"
)

func (a *app) diff() *cobra.Command {
	var stat bool
	c := &cobra.Command{
		Use:               "diff NAME",
		Short:             "Print a worker's change, committed or not",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorkers,
	}
	c.RunE = a.withWorker(func(ctx context.Context, _ *panes.Deck, w *ledger.Worker, _ []string) error {
		look := changes.Diff
		if stat {
			look = changes.DiffStat
		}
		work, err := look(ctx, w)
		var out strings.Builder
		for i, change := range work.Files {
			if stat {
				fmt.Fprintf(&out, "%-8s +%-5d -%-5d %s\n", change.Status, change.Added, change.Removed, text.Escape(change.Path))
			}
			out.WriteString(change.Patch)
			work.Files[i].Patch = ""
		}
		a.doc = diffDoc{out.String(), append([]worktree.Change{}, work.Files...)}
		return err
	})
	c.Flags().BoolVar(&stat, "stat", false, "only the files and their lines changed")
	return c
}

type diffDoc struct {
	Text  string            `json:"text"`
	Files []worktree.Change `json:"files"`
}

func (d diffDoc) print(w io.Writer) { fmt.Fprint(w, d.Text) }
