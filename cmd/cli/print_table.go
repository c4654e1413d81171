package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// printTable prints a row for each worker, and nothing if there is none.
func printTable(out io.Writer, workers []api.Worker, withRepo bool) {
	if len(workers) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	printRow := func(cells ...string) {
		if !withRepo {
			cells = cells[1:]
		}
		for i, cell := range cells {
			cells[i] = text.Escape(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	printRow("REPO", "#", "NAME", "STATE", "FOR", "AGENT", "PROCESS NOW", "VERDICT", "DETAIL")
	waves := wavesByRepo(workers)
	for _, row := range workers {
		w := row.Record
		detail := changesCell(row.Changes) + describe.Detail(&w.Facts, waves[w.Ledger.Key])
		printRow(row.Repo, strconv.Itoa(w.Number), w.Name, string(*row.State), describe.Age(w.StateSince().At),
			agentCell(w), processCell(w), verdictCell(row.Verdict), detail)
	}
}

func wavesByRepo(rows []api.Worker) map[string]*worker.Wave {
	byRepo := map[string][]*ledger.Worker{}
	for _, row := range rows {
		key := row.Record.Ledger.Key
		byRepo[key] = append(byRepo[key], row.Record)
	}
	waves := map[string]*worker.Wave{}
	for key, workers := range byRepo {
		waves[key] = ledger.WaveOf(workers...)
	}
	return waves
}

func agentCell(w *ledger.Worker) string {
	if w.LoadErr != nil {
		return "-"
	}
	return cmp.Or(w.Spec.Agent, "command")
}

func processCell(w *ledger.Worker) string {
	switch {
	case w.Unreachable:
		return "unknown"
	case !w.Live:
		return "none"
	case w.Launch == nil || !w.Spec.Can().ShowTurns:
		return "live"
	}
	return "live, " + string(w.Launch.Activity)
}

func verdictCell(v *api.Verdict) string {
	if v == nil {
		return "-"
	}
	cell := fmt.Sprintf("%s %s ago", v.Result, describe.Age(v.At))
	if isTrue(v.Stale) {
		cell += ", stale"
	}
	if isTrue(v.BaseMoved) {
		cell += ", base moved"
	}
	return cell
}

func isTrue(known *bool) bool { return known != nil && *known }

func changesCell(c *api.Changes) string {
	if c == nil {
		return ""
	}
	parts := []string{fmt.Sprintf("+%d -%d", c.Added, c.Removed)}
	for _, overlap := range c.Overlaps {
		parts = append(parts, fmt.Sprintf("overlaps %s in %s", overlap.With, text.QuoteList(overlap.Paths)))
	}
	return strings.Join(parts, ", ") + "; "
}
