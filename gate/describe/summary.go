package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// A WaveSummary says what became of some workers, and what they used.
type WaveSummary struct {
	Since   time.Time // when the period began; zero if the workers were not chosen by time
	Workers []WorkerSummary
	Totals  Totals
}

// A WorkerSummary is one worker in a WaveSummary. Its figures are for the worker's whole life.
type WorkerSummary struct {
	*ledger.Worker
	Status   string // its group and its reason
	Detail   string // its landed commit, or the one thing to know besides its state
	NeedsYou string // why it cannot go on without its owner; empty if it can
	Next     string // with NeedsYou, the wavedeck arguments that move it on
	Retries  []worker.Retry
	AtWork   time.Duration
	Usage    *agents.Usage // nil if no transcript says
}

// Totals add up the workers of a WaveSummary.
type Totals struct {
	Workers       int           `json:"workers"`
	Landed        int           `json:"landed"`
	NeedsYou      int           `json:"needs_you"`
	Pulls         PullTotals    `json:"pull_requests"`
	Questions     int           `json:"questions"`
	Retries       int           `json:"retries"`
	SecondsAtWork float64       `json:"seconds_at_work"`
	Usage         *agents.Usage `json:"usage"`
	UsageUnknown  int           `json:"usage_unknown"` // the agents' workers that have worked, and that Usage leaves out
}

// Add puts a worker in the summary.
func (s *WaveSummary) Add(w *ledger.Worker, usage *agents.Usage, wave *worker.Wave) {
	row := WorkerSummary{Worker: w, Status: Status(&w.Facts, wave), Detail: Detail(&w.Facts, wave), Retries: w.Retries(), AtWork: w.TimeAtWork(), Usage: usage}
	if w.State() == worker.Landed {
		row.Detail = landedAs(&w.Facts)
		s.Totals.Landed++
	}
	row.Detail = caveats(&w.Facts) + row.Detail
	if row.NeedsYou, row.Next = needsYou(w, wave); row.NeedsYou != "" {
		s.Totals.NeedsYou++
	}
	if usage == nil && len(w.Rounds) > 0 && w.Spec.Can().KeepConversation {
		s.Totals.UsageUnknown++
	}
	if w.State() == worker.Blocked {
		s.Totals.Questions++
	}
	s.Totals.Pulls.add(&w.Facts)
	s.Totals.Workers++
	s.Totals.Retries += len(row.Retries)
	s.Totals.SecondsAtWork += row.AtWork.Seconds()
	s.Totals.Usage = s.Totals.Usage.Add(usage)
	s.Workers = append(s.Workers, row)
}

// caveats says, before a worker's detail, how its work fell short of passing its brief's checks at the first try.
func caveats(w *worker.Facts) (words string) {
	v := w.Verdict()
	if v == nil {
		return ""
	}
	if v.Flaky {
		words += "(flaky) "
	}
	if w.Accepted() && v.Result != worker.Pass {
		words += "(unchecked) "
	}
	if len(w.ReplacedChecks(v)) > 0 {
		words += "(check replaced by " + text.Escape(text.Clip(strings.Join(v.Check, "; "), maxTitle)) + ") "
	}
	return words
}

func landedAs(w *worker.Facts) string {
	landing, title := w.Current().Landed, text.Escape(text.Clip(w.Spec.Title, maxTitle))
	if landing.Empty {
		return "(no change) " + title
	}
	return landing.Commit[:min(len(landing.Commit), 12)] + " " + title
}

// needsYou says why a worker waits for its owner's decision, and gives the command for that. Both are empty for a
// worker that is finished, is at work, or needs only steps that "run" takes.
func needsYou(w *ledger.Worker, wave *worker.Wave) (why, next string) {
	if w.Pruned() {
		return "", ""
	}
	if w.Unreachable && !w.Closed() {
		return whyNeeded(w, wave), "doctor"
	}
	step := decide.Due(&w.Facts, wave)
	if step.Worker != &w.Facts {
		return "", "" // the other worker has a row of its own
	}
	if step.Action == decide.Land && !w.StoppedAt.IsZero() {
		return "was stopped before its work landed", Command(step)
	}
	if f := w.Failure(); f != nil && f.Action == string(step.Action) {
		return "cannot go on: " + text.Escape(f.Message), Command(step)
	}
	if !step.NeedsOwner() && w.IsDraftToJudge() {
		return hasPullWhich(&w.Facts, whyDraft(&w.Facts)), Command(decide.Step{Action: decide.Instruct, Worker: &w.Facts})
	}
	if !step.NeedsOwner() {
		return "", ""
	}
	if step.Action == decide.AddReview {
		return "needs a review, and has none", Command(step)
	}
	return whyNeeded(w, wave), Command(step)
}

func whyNeeded(w *ledger.Worker, wave *worker.Wave) string {
	if v := w.Verdict(); w.State() == worker.Done && v.ChangesJudges() {
		return "passes only with its own " + text.QuoteList(v.Judges) + `, which "wavedeck land" asks you about; it reported done` + QuotedNote(w.Final())
	}
	if w.IsRed() {
		return hasPullWhich(&w.Facts, w.RedReason())
	}
	switch w.State() {
	case worker.Verified:
		return "has no attempt left for the changes that its review asks for"
	case worker.Blocked, worker.Failed, worker.Partial:
		return cmp.Or(w.BlockedReason(), "reported "+string(w.State())) + QuotedNote(w.Final())
	}
	if line := Summary(&w.Facts, wave); line.Verb != TitleVerb {
		return line.String()
	}
	return "is " + string(w.State())
}

// A Section is a part of a summary's text.
type Section struct {
	Heading string
	Lines   []string
	IsTable bool // its lines may be cut, but not wrapped
}

// Sections returns the parts of the summary that have something to say. What needs a person comes last, where a
// terminal keeps it in view. command makes a whole command line of wavedeck's arguments.
func (s WaveSummary) Sections(command func(args string) string) []Section {
	sections := []Section{s.table(), s.retried(), s.needed(command)}
	return slices.DeleteFunc(sections, func(section Section) bool { return len(section.Lines) == 0 })
}

// Text is the lead, the sections and then the headline.
func (s WaveSummary) Text(command func(args string) string) string {
	var b strings.Builder
	sections := s.Sections(command)
	if lead := s.Lead(); len(lead.Lines) > 0 {
		sections = slices.Insert(sections, 0, lead)
	}
	for _, section := range sections {
		fmt.Fprintf(&b, "%s\n%s\n\n", section.Heading, strings.Join(section.Lines, "\n"))
	}
	return b.String() + s.Headline() + "\n"
}

// Headline gives the totals in one line.
func (s WaveSummary) Headline() string {
	t := s.Totals
	line := text.Count(t.Workers, "worker")
	if !s.Since.IsZero() {
		line += " since " + s.Since.Local().Format("15:04 on Jan 2")
	}
	if t.Workers == 0 {
		return line
	}
	if line += ": "; t.Pulls.open() > 0 {
		line += text.Count(t.Pulls.open(), "open pull request") + ", "
	}
	line += fmt.Sprintf("%d landed, %d waiting for you; %s at work",
		t.Landed, t.NeedsYou, roundedTime(time.Duration(t.SecondsAtWork*float64(time.Second))))
	if t.Usage != nil {
		line += ", " + tokensCell(t.Usage) + " tokens"
		if t.UsageUnknown > 0 {
			line += " (not known for " + text.Count(t.UsageUnknown, "worker") + ")"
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
		start := fmt.Sprintf("%d\t%s\t%s\t%s\t%s", w.Number, w.Name, w.Status, roundedTime(w.AtWork), tokensCell(w.Usage))
		addRow(start, costCell(w.Usage), w.Detail)
	}
	_ = table.Flush() // a Builder does not fail
	lines := strings.Split(strings.TrimSuffix(b.String(), "\n"), "\n")
	return Section{Heading: lines[0], Lines: lines[1:], IsTable: true}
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
