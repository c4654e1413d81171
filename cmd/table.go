package cmd

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// table prints a row for each worker. PROCESS is observed now; the columns with an age are as recorded then.
func table(out io.Writer, rows []workerJSON, repos bool) {
	t := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer t.Flush()
	line := func(cells ...string) {
		if !repos {
			cells = cells[1:]
		}
		for i, cell := range cells {
			cells[i] = text.Escape(cell)
		}
		fmt.Fprintln(t, strings.Join(cells, "\t"))
	}
	line("REPO", "#", "NAME", "STATE", "FOR", "AGENT", "PROCESS NOW", "VERDICT", "DETAIL")
	lookups := lookups(rows)
	for _, j := range rows {
		w := j.worker
		agent := cmp.Or(w.Spec.Agent, "command")
		if w.LoadErr != nil {
			agent = "-"
		}
		line(j.Repo, fmt.Sprint(w.Number), w.Name, string(*j.State), gate.Age(w.StateSince().At), agent, process(w), j.Verdict.brief(),
			j.Changes.brief()+gate.Detail(w, lookups[w.Ledger.Key]))
	}
}

func lookups(rows []workerJSON) map[string]gate.Lookup {
	workers := map[string][]*ledger.Worker{}
	for _, j := range rows {
		workers[j.worker.Ledger.Key] = append(workers[j.worker.Ledger.Key], j.worker)
	}
	lookups := map[string]gate.Lookup{}
	for key, of := range workers {
		lookups[key] = gate.NewLookup(of[0].Ledger, of)
	}
	return lookups
}

func process(w *ledger.Worker) string {
	switch {
	case !w.Live:
		return "none"
	case w.Launch == nil || w.Spec.Plain():
		return "live"
	}
	return "live, " + string(w.Launch.Activity)
}

func (v *verdictJSON) brief() string {
	if v == nil {
		return "-"
	}
	s := fmt.Sprintf("%s %s ago", v.Result, gate.Age(v.At))
	if v.Stale != nil && *v.Stale {
		s += ", stale"
	}
	return s
}

// printSteps sets out a verdict, a step a line.
func (v *verdictJSON) printSteps(w io.Writer) {
	if v == nil {
		return
	}
	for _, step := range v.Steps {
		fmt.Fprintf(w, "  %-8s  %s  %s\n", step.Name, step.Result, strings.ReplaceAll(strings.TrimSpace(step.Detail), "\n", "\n      "))
	}
}
