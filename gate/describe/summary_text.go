package describe

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// A Section is a part of a summary's text.
type Section struct {
	Heading string
	Lines   []string
}

// Sections returns the parts of the summary that have something to say. What needs a person comes last, where a
// terminal keeps it in view. command makes a whole command line of wavedeck's arguments.
func (s WaveSummary) Sections(command func(args string) string) []Section {
	sections := []Section{s.table(), s.retried(), s.needed(command)}
	return slices.DeleteFunc(sections, func(section Section) bool { return len(section.Lines) == 0 })
}

// Text is the sections and then the headline.
func (s WaveSummary) Text(command func(args string) string) string {
	var b strings.Builder
	for _, section := range s.Sections(command) {
		fmt.Fprintf(&b, "%s\n%s\n\n", section.Heading, strings.Join(section.Lines, "\n"))
	}
	return b.String() + s.Headline() + "\n"
}

// Headline gives the totals in one line.
func (s WaveSummary) Headline() string {
	t := s.Totals
	line := Count(t.Workers, "worker")
	if !s.Since.IsZero() {
		line += " since " + s.Since.Local().Format("15:04 on Jan 2")
	}
	if t.Workers == 0 {
		return line
	}
	line += fmt.Sprintf(": %d landed, %d waiting for you; %s at work",
		t.Landed, t.NeedsYou, roundedTime(time.Duration(t.SecondsAtWork*float64(time.Second))))
	if t.Usage != nil {
		line += ", " + tokensCell(t.Usage) + " tokens"
		if t.UsageUnknown > 0 {
			line += " (not known for " + Count(t.UsageUnknown, "worker") + ")"
		}
	}
	if s.hasCost() {
		line += ", " + costCell(t.Usage) + " where the agent records it"
	}
	return line
}

func (s WaveSummary) hasCost() bool { return s.Totals.Usage != nil && s.Totals.Usage.Cost > 0 }

func (s WaveSummary) table() Section {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	addRow := func(start, cost, detail string) {
		if s.hasCost() {
			start += "\t" + cost
		}
		fmt.Fprintf(table, "%s\t%s\n", start, detail)
	}
	addRow("#\tNAME\tSTATE\tAT WORK\tTOKENS", "COST", "DETAIL")
	for _, w := range s.Workers {
		start := fmt.Sprintf("%d\t%s\t%s\t%s\t%s", w.Number, w.Name, w.State(), roundedTime(w.AtWork), tokensCell(w.Usage))
		addRow(start, costCell(w.Usage), w.Detail)
	}
	_ = table.Flush() // a Builder does not fail
	lines := strings.Split(strings.TrimSuffix(b.String(), "\n"), "\n")
	return Section{lines[0], lines[1:]}
}

func (s WaveSummary) retried() Section {
	section := Section{Heading: "Retried"}
	for _, w := range s.Workers {
		for _, retry := range w.Retries {
			section.Lines = append(section.Lines, "  "+w.Name+" "+retryClause(retry))
		}
	}
	return section
}

func retryClause(r worker.Retry) string {
	clause := "at " + r.At.Local().Format("15:04")
	if r.Fresh {
		clause += ", in a new conversation"
	}
	clause += ", after " + string(r.After)
	if r.Reason != "" {
		clause += ": " + text.Quote(r.Reason)
	}
	return clause
}

func (s WaveSummary) needed(command func(args string) string) Section {
	section := Section{Heading: "Needs you"}
	for _, w := range s.Workers {
		if w.NeedsYou != "" {
			section.Lines = append(section.Lines, "  "+w.Name+" "+w.NeedsYou, "    "+text.Escape(command(w.Next)))
		}
	}
	return section
}

func roundedTime(d time.Duration) string { return d.Round(time.Second).String() }

func tokensCell(u *agents.Usage) string {
	if u == nil {
		return "-"
	}
	return Rounded(u.Tokens())
}

func costCell(u *agents.Usage) string {
	switch {
	case u == nil || u.Cost == 0:
		return "-"
	case u.Cost < 0.01:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", u.Cost)
}

// Rounded shortens a large count, as in "48k" or "1.2M".
func Rounded(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return fmt.Sprint(n)
}
