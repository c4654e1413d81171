package tui

import (
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/text"
)

// drawSummary is the one thing to know about a worker, without its name.
func (m *model) drawSummary(r row) string {
	if r.hasProblem() {
		return m.theme.stateSymbol(r.state).style.render(r.summary.Text)
	}
	return m.theme.quiet.render(r.summary.Text)
}

// drawSentence is the summary as a sentence that starts with the worker's name.
func (m *model) drawSentence(r row) string {
	return joinNonEmpty(" ", bold.render(r.fullName()), m.theme.quiet.render(r.summary.Verb), m.drawSummary(r))
}

// drawFindings is what wavedeck found out for itself: the lines changed, and the verdict.
func (m *model) drawFindings(r row) string {
	var lineCounts string
	if stat := m.diffStats[r.ID()]; len(stat.Files) > 0 {
		lineCounts = m.theme.lineCounts(stat.Added, stat.Removed)
	}
	return joinNonEmpty(" ", lineCounts, m.drawVerdict(r), m.theme.accent.render(strings.TrimPrefix(m.devURLs[r.ID()], "http://localhost")))
}

func (m *model) drawVerdict(r row) string {
	if r.UndoneLanding != nil {
		return m.theme.urgent.render("undone")
	}
	v := r.Verdict()
	if v == nil {
		return ""
	}
	tree := m.diffStats[r.ID()].Tree
	if tree != "" && tree != v.Tree && r.urgency() != closed {
		return m.theme.urgent.render("stale " + string(v.Result))
	}
	if r.baseMoved {
		return m.theme.urgent.render(string(v.Result) + ", base moved")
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
	for _, overlap := range m.diffStats[r.ID()].overlaps {
		others = append(others, overlap.With)
	}
	if len(others) == 0 {
		return ""
	}
	return m.theme.urgent.render(overlapMark + " " + strings.Join(others, ", "))
}

// drawOverlapAndPath also names one of those files.
func (m *model) drawOverlapAndPath(r row) string {
	overlaps := m.diffStats[r.ID()].overlaps
	if len(overlaps) == 0 {
		return ""
	}
	return m.drawOverlap(r) + m.theme.urgent.render(" also changed "+text.Escape(overlaps[0].Paths[0]))
}

// drawRefusedHost says how to allow the last host that the worker's sandbox refused.
func (m *model) drawRefusedHost(r row) string {
	hosts := r.RefusedHosts()
	if len(hosts) == 0 || r.Closed() {
		return ""
	}
	return m.theme.urgent.render("a host was refused: " + sandbox.AllowLine(hosts[len(hosts)-1:]))
}
