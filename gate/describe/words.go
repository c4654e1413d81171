// Package describe puts workers into words: how one stands, what to do next, and why a gate did not release. The
// command line, the dashboard and handoff all use it, so they say the same. A worker's own words are always quoted or
// escaped, so the results are safe to print.
package describe

import (
	"fmt"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// Age says how long ago t was, in its largest unit.
func Age(t time.Time) string { return Duration(time.Since(t)) }

// Duration gives d in its largest unit.
func Duration(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// Names lists the workers' names, with commas between them.
func Names(workers []*ledger.Worker) string { return strings.Join(ledger.Names(workers), ", ") }

// Few joins the first few names, and says how many more there are.
func Few(names []string) string {
	const most = 4
	if len(names) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Tally counts the workers in each group, as in "1 needs you, 2 landed".
func Tally(workers []*ledger.Worker) string {
	counts, wave := map[Group]int{}, ledger.WaveOf(workers...)
	for _, w := range workers {
		counts[GroupOf(&w.Facts, wave)]++
	}
	var parts []string
	for _, group := range Groups {
		if n := counts[group]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, group.Words(n)))
		}
	}
	return strings.Join(parts, ", ")
}

// Tokens says how many tokens a conversation has used.
func Tokens(u *agents.Usage) string {
	if u == nil {
		return "unknown"
	}
	return fmt.Sprintf("%d in (%d cached), %d out", u.Input, u.Cached, u.Output)
}

// QuotedNote quotes a report's note, to follow a clause about its worker. It is empty if there is no note.
func QuotedNote(r *worker.Report) string {
	if r == nil || r.Note == "" {
		return ""
	}
	return ", and says " + text.Quote(r.Note)
}

// Reported describes a report, to follow its worker's name. It starts with a space, and is empty for nil.
func Reported(r *worker.Report) string {
	if r == nil {
		return ""
	}
	clause := " reported " + string(r.Status)
	if r.PR != nil {
		clause += fmt.Sprint(" with PR ", *r.PR)
	}
	clause += QuotedNote(r)
	if r.Path != "" {
		clause += "; its file is " + text.Escape(r.Path)
	}
	return clause
}
