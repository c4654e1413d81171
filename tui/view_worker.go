package tui

import (
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// A summary is the one thing to know about a worker now. In a sentence, the verb goes between its name and the text.
type summary struct{ verb, text string }

func (r row) summary() summary {
	report := r.Report()
	switch {
	case r.LoadErr != nil:
		return summary{"has", "a damaged record"}
	case r.state == ledger.Stalled && r.Launch.Draft:
		return summary{"has", "a person's unsent text in its prompt"}
	case r.state == ledger.Stalled && r.Launch.Activity == ledger.UnknownScreen:
		return summary{"is", "on an unknown screen"}
	case r.state == ledger.Stalled && r.Launch.Detail == "":
		return summary{"is", "at a dialog"}
	case r.state == ledger.Stalled && r.Launch.Activity == ledger.InError:
		return summary{"shows", text.Quote(r.Launch.Detail)}
	case r.state == ledger.Stalled:
		return summary{"asks", text.Quote(r.Launch.Detail)}
	case r.state == ledger.Silent:
		return summary{"is", "idle with no report"}
	case r.state == ledger.Gone && r.Launch.Exit != nil:
		return summary{"", "ended: " + text.Escape(r.Launch.Exit.Reason)}
	case r.state == ledger.Gone:
		return summary{"", "lost its host"}
	case r.ready() && r.Spec.NeedsHuman():
		return summary{"is", "ready; needs a person"}
	case r.ready():
		return summary{"is", "ready to start"}
	case r.state == ledger.Waiting:
		return summary{"starts", "after " + strings.Join(r.waitsFor, ", ")}
	case r.Live && len(r.Queue) > 0 && r.Launch != nil && r.Launch.Draft:
		return summary{"has", "a message waiting behind a typed line"}
	case r.state == ledger.Starting && r.Launch != nil && r.Launch.Activity == ledger.Preparing:
		return summary{"is", "running setup"}
	case r.state == ledger.Working && len(r.Queue) > 0:
		return summary{"has", count(len(r.Queue), "message") + " queued"}
	case r.Verdict() != nil && r.Verdict().Result != ledger.Pass && r.urgency() != closed:
		step := r.Verdict().Problem()
		return summary{"fell short at", string(step.Name) + ": " + escapeLines(step.Detail)[0]}
	case report != nil && report.Note != "":
		return summary{"says", text.Quote(report.Note)}
	}
	return summary{"·", text.Escape(r.Spec.Title)}
}

// drawSummary is the one thing to know about a worker, without its name.
func (m *model) drawSummary(r row) string {
	if r.hasProblem() {
		return m.theme.stateSymbol(r.state).style.render(r.summary().text)
	}
	return m.theme.quiet.render(r.summary().text)
}

// drawSentence is the summary as a sentence that starts with the worker's name.
func (m *model) drawSentence(r row) string {
	return joinNonEmpty(" ", bold.render(r.Name), m.theme.quiet.render(r.summary().verb), m.drawSummary(r))
}

// drawFindings is what wavedeck found out for itself: the lines changed, and the verdict.
func (m *model) drawFindings(r row) string {
	var lineCounts string
	if stat := m.diffStats[r.Number]; len(stat.Files) > 0 {
		lineCounts = m.theme.lineCounts(stat.Added, stat.Removed)
	}
	return joinNonEmpty(" ", lineCounts, m.drawVerdict(r))
}

func (m *model) drawVerdict(r row) string {
	v := r.Verdict()
	if v == nil {
		return ""
	}
	tree := m.diffStats[r.Number].Tree
	if tree != "" && tree != v.Tree && r.urgency() != closed {
		return m.theme.urgent.render("stale " + string(v.Result))
	}
	return m.theme.resultSymbol(v.Result).style.render(string(v.Result))
}

func (t theme) lineCounts(added, removed int) string {
	return t.good.render(fmt.Sprint("+", added)) + " " + t.bad.render(fmt.Sprint("−", removed))
}

// overlapMark is shown on two workers that have changed the same file.
const overlapMark = "⇄"

// drawOverlap names the workers that have changed one of the same files as r.
func (m *model) drawOverlap(r row) string {
	var others []string
	for _, overlap := range m.diffStats[r.Number].overlaps {
		others = append(others, overlap.With)
	}
	if len(others) == 0 {
		return ""
	}
	return m.theme.urgent.render(overlapMark + " " + strings.Join(others, ", "))
}

// drawOverlapAndPath also names one of those files.
func (m *model) drawOverlapAndPath(r row) string {
	overlaps := m.diffStats[r.Number].overlaps
	if len(overlaps) == 0 {
		return ""
	}
	return m.drawOverlap(r) + m.theme.urgent.render(" also changed "+text.Escape(overlaps[0].Paths[0]))
}
