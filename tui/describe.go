package tui

import (
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// news is the one thing to know about a worker now. A worker's own words are
// always quoted. In a sentence, the verb goes between its name and the text.
type news struct{ verb, text string }

func (r row) news() news {
	report := r.Report()
	switch {
	case r.LoadErr != nil:
		return news{"has", "a damaged record"}
	case r.state == ledger.Stalled && r.Launch.Activity == ledger.UnknownScreen:
		return news{"is", "on an unknown screen"}
	case r.state == ledger.Stalled && r.Launch.Detail == "":
		return news{"is", "at a dialog"}
	case r.state == ledger.Stalled && r.Launch.Activity == ledger.InError:
		return news{"shows", text.Quote(r.Launch.Detail)}
	case r.state == ledger.Stalled:
		return news{"asks", text.Quote(r.Launch.Detail)}
	case r.state == ledger.Silent:
		return news{"is", "idle with no report"}
	case r.state == ledger.Gone && r.Launch.Exit != nil:
		return news{"", "ended: " + text.Escape(r.Launch.Exit.Reason)}
	case r.state == ledger.Gone:
		return news{"", "lost its host"}
	case r.ready() && r.Spec.NeedsHuman():
		return news{"is", "ready; needs a person"}
	case r.ready():
		return news{"is", "ready to start"}
	case r.state == ledger.Waiting:
		return news{"starts", "after " + strings.Join(r.waitsFor, ", ")}
	case r.Live && len(r.Queue) > 0 && r.Launch != nil && r.Launch.Draft:
		return news{"has", "a message waiting behind a typed line"}
	case r.state == ledger.Starting && r.Launch != nil && r.Launch.Activity == ledger.Preparing:
		return news{"is", "running setup"}
	case r.state == ledger.Working && len(r.Queue) > 0:
		return news{"has", count(len(r.Queue), "message") + " queued"}
	case r.objection() != "":
		return news{"fell short at", r.objection()}
	case report != nil && report.Note != "":
		return news{"says", text.Quote(report.Note)}
	}
	return news{"·", text.Escape(r.Spec.Title)}
}

// objection is the first step that kept an open worker's verdict from passing.
func (r row) objection() string {
	if v := r.Verdict(); v != nil && v.Result != ledger.Pass && r.rank() != closed {
		return v.Problem().Name + ": " + inert(v.Problem().Detail)[0]
	}
	return ""
}

func (m *model) tone(r row) style {
	if r.needsPerson() {
		return m.theme.look(r.state).style
	}
	return m.theme.quiet
}

func (m *model) sentence(r row) string {
	n := r.news()
	return joined(" ", bold.of(r.Name), m.theme.quiet.of(n.verb), m.tone(r).of(n.text))
}

// facts is what wavedeck itself found: lines changed and the verdict.
func (m *model) facts(r row) string {
	t := m.theme
	var changed, verdict string
	if f := m.footprints[r.Number]; f.files > 0 {
		changed = t.lineCounts(f.added, f.removed)
	}
	if v := r.Verdict(); v != nil {
		if tree := m.footprints[r.Number].tree; tree != "" && tree != v.Tree && r.rank() != closed {
			verdict = t.urgent.of("stale " + string(v.Result))
		} else {
			verdict = t.result(v.Result).style.of(string(v.Result))
		}
	}
	return joined(" ", changed, verdict)
}

func (t theme) lineCounts(added, removed int) string {
	return t.good.of(fmt.Sprint("+", added)) + " " + t.bad.of(fmt.Sprint("−", removed))
}

// overlapMark is on both of two workers that have touched one file.
const overlapMark = "⇄"

func (m *model) overlap(r row, withPath bool) string {
	f := m.footprints[r.Number]
	if len(f.sharedWith) == 0 {
		return ""
	}
	s := overlapMark + " " + strings.Join(f.sharedWith, ", ")
	if withPath {
		s += " also changed " + text.Escape(f.sharedPath)
	}
	return m.theme.urgent.of(s)
}

func (r row) runner() string {
	if r.Spec.Agent == "" && len(r.Spec.Command) > 0 {
		return text.Escape(r.Spec.Command[0][strings.LastIndexByte(r.Spec.Command[0], '/')+1:])
	}
	return text.Escape(r.Spec.Agent)
}
