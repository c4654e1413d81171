package describe

import (
	"strings"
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
	Retries       int           `json:"retries"`
	SecondsAtWork float64       `json:"seconds_at_work"`
	Usage         *agents.Usage `json:"usage"`
	UsageUnknown  int           `json:"usage_unknown"` // the agents' workers that have worked, and that Usage leaves out
}

// Add puts a worker in the summary.
func (s *WaveSummary) Add(w *ledger.Worker, usage *agents.Usage, wave *worker.Wave) {
	row := WorkerSummary{Worker: w, Detail: Detail(&w.Facts, wave), Retries: w.Retries(), AtWork: w.TimeAtWork(), Usage: usage}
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
	switch w.State() {
	case worker.Verified:
		return "has no attempt left for the changes that its review asks for"
	case worker.Blocked, worker.Failed, worker.Partial:
		return "reported " + string(w.State()) + QuotedNote(w.Final())
	}
	if line := Summary(&w.Facts, wave); line.Verb != TitleVerb {
		return line.String()
	}
	return "is " + string(w.State())
}
