package cmd

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

func (a *app) ls() *cobra.Command {
	var blocked, open, allRepos, changes bool
	c := &cobra.Command{
		Use:   "ls",
		Short: "List the workers",
		Long: `List the workers that are not pruned. STATE is derived from the record, and FOR says
since when; PROCESS NOW is observed as you ask.`,
		Args: cobra.NoArgs,
	}
	list := func(ledgers ...*ledger.Ledger) error {
		doc := lsDoc{Workers: []workerJSON{}, repos: allRepos}
		for _, l := range ledgers {
			read := l.List
			if open || blocked {
				read = l.ListOpen
			}
			workers, err := read()
			if err != nil {
				return err
			}
			workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
				return w.Pruned() || blocked && w.State() != ledger.Blocked && w.State() != ledger.Stalled
			})
			describe := a.describe
			if changes {
				describe = a.describeChanges
			}
			doc.Workers = append(doc.Workers, describe(workers)...)
		}
		a.doc = doc
		return nil
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		if !allRepos {
			return a.withDeck(func(_ context.Context, d *panes.Deck, _ []string) error { return list(d.Ledger) })(c, args)
		}
		home, err := ledger.Home()
		if err != nil {
			return err
		}
		ledgers, err := ledger.All(home)
		if err != nil {
			warn("warning: " + apperr.Text(err))
		}
		return list(ledgers...)
	}
	f := c.Flags()
	f.BoolVar(&blocked, "blocked", false, "only those that need a person: blocked or stalled")
	f.BoolVar(&open, "open", false, "only those that are not accepted, landed or stopped")
	f.BoolVar(&allRepos, "all-repos", false, "those of every repository")
	f.BoolVar(&changes, "changes", false, "look at the worktrees too: lines changed, and who has touched the same file")
	return c
}

type changesJSON struct {
	Files    int               `json:"files"`
	Added    int               `json:"added"`
	Removed  int               `json:"removed"`
	Overlaps []changes.Overlap `json:"overlaps"`
}

// describeChanges is describe with each worker's change. One look at a worktree gives that and staleness too.
func (a *app) describeChanges(workers []*ledger.Worker) []workerJSON {
	var mu sync.Mutex
	work := map[int]changes.Changes{}
	rows := a.describeBy(workers, func(w *ledger.Worker) workerJSON {
		if w.Fork == "" {
			return observed(w)
		}
		its, err := changes.DiffStat(context.TODO(), w)
		if err != nil {
			warn("warning: " + apperr.Text(err))
			return observed(w)
		}
		j := recorded(w)
		if j.Usage = panes.Usage(w); j.Verdict != nil {
			j.Verdict.Stale = new(its.Tree != w.LastVerdict().Tree)
		}
		mu.Lock()
		defer mu.Unlock()
		work[w.Number] = its
		return j
	})
	overlaps := changes.Overlaps(workers, work)
	for i, w := range workers {
		if its, ok := work[w.Number]; ok {
			rows[i].Changes = &changesJSON{len(its.Files), its.Added, its.Removed, append([]changes.Overlap{}, overlaps[w.Number]...)}
		}
	}
	return rows
}

func (c *changesJSON) brief() string {
	if c == nil {
		return ""
	}
	parts := []string{fmt.Sprintf("+%d -%d", c.Added, c.Removed)}
	for _, o := range c.Overlaps {
		parts = append(parts, fmt.Sprintf("overlaps %s in %s", o.With, text.QuoteList(o.Paths)))
	}
	return strings.Join(parts, ", ") + "; "
}

type lsDoc struct {
	Workers []workerJSON `json:"workers"`
	repos   bool
}

func (d lsDoc) print(w io.Writer) {
	if len(d.Workers) == 0 {
		fmt.Fprintln(w, "no workers")
		return
	}
	table(w, d.Workers, d.repos)
}
