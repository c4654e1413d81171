package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"
	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A screen is text on its way to a terminal, to whose width tables are cut. The width is 0 for a pipe or a file.
type screen struct {
	bytes.Buffer
	width int
}

// printTable prints a row for each worker, and nothing if there is none.
func printTable(out io.Writer, workers []api.Worker, withRepo bool) {
	if len(workers) == 0 {
		return
	}
	width := 0
	if s, ok := out.(*screen); ok {
		width = s.width
	}
	withAgent := slices.ContainsFunc(workers, func(w api.Worker) bool { return agentCell(w.Record) != agentCell(workers[0].Record) })
	var rows strings.Builder
	table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
	printRow := func(repo, number, name, status, age, agent, detail string) {
		cells := []string{number, name, status, age}
		if withRepo {
			cells = slices.Insert(cells, 0, repo)
		}
		if withAgent {
			cells = append(cells, agent)
		}
		for _, cell := range cells {
			fmt.Fprint(table, text.Escape(cell), "\t")
		}
		fmt.Fprintln(table, text.Escape(detail))
	}
	printRow("REPO", "#", "NAME", "STATE", "FOR", "AGENT", "DETAIL")
	waves := wavesByRepo(workers)
	for _, row := range workers {
		w, repo, name := row.Record, row.Repo, row.Name
		if width > 0 {
			repo, name = text.Clip(filepath.Base(repo), width/6), text.Clip(name, width*2/5)
		}
		wave := waves[w.Ledger.Key]
		detail := changesCell(row.Changes) + verdictCell(row.Verdict) + describe.Detail(&w.Facts, wave)
		printRow(repo, strconv.Itoa(w.Number), name, describe.Status(&w.Facts, wave), describe.Age(w.StateSince().At), agentCell(w), detail)
	}
	_ = table.Flush() // a Builder does not fail
	for line := range strings.Lines(rows.String()) {
		if line = strings.TrimSuffix(line, "\n"); width > 0 {
			line = ansi.Truncate(line, width, "…")
		}
		fmt.Fprintln(out, line)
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

// verdictCell says, before a worker's detail, why its verdict may no longer hold.
func verdictCell(v *api.Verdict) (cell string) {
	if v != nil && isTrue(v.Stale) {
		cell += "stale; "
	}
	if v != nil && isTrue(v.BaseMoved) {
		cell += "base moved; "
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
