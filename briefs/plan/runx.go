package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A DelegationPacket is a Packet in the shape that Runx's schema demands.
type DelegationPacket struct {
	Packet
	Assignments []delegatedAssignment `json:"assignments"`
	Validation  struct {
		Status   string   `json:"status"`
		Findings []string `json:"findings"`
	} `json:"validation"`
}

type delegatedAssignment struct {
	Assignment
	InputContext json.RawMessage `json:"input_context"`
	// The roster's own word is used. One version of the schema has method, and another has runner.
	Method *string `json:"method,omitempty"`
	Runner *string `json:"runner,omitempty"`
}

// notStated stands in for a text that the schema requires, and the draft left out.
const notStated = "Not stated."

// ForRunx returns the packet as Runx's schema wants it. A plan that is past a limit of that schema is held there.
func (p Packet) ForRunx() DelegationPacket {
	d := DelegationPacket{Packet: p, Assignments: []delegatedAssignment{}}
	d.Rationale = text.Clip(cmp.Or(p.Rationale, notStated), 5000)
	d.MissingContext = withoutBlanks(p.MissingContext)
	d.MissingContext = d.MissingContext[:min(len(d.MissingContext), 30)]
	for i, missing := range d.MissingContext {
		d.MissingContext[i] = text.Clip(missing, 2000)
	}
	findings := []string{}
	for _, finding := range p.Validation.Findings {
		findings = append(findings, finding.Message)
	}
	if len(p.Assignments) > 20 {
		findings = append(findings, "Runx's schema allows at most 20 assignments")
	}
	for i, a := range p.Assignments {
		one := delegate(a)
		if key := one.pastLimit(); key != "" {
			findings = append(findings, fmt.Sprintf("assignment %d: %s is larger than Runx's schema allows", i+1, key))
		}
		d.Assignments = append(d.Assignments, one)
	}
	d.Validation.Status, d.Validation.Findings = "pass", findings
	if len(findings) > 0 {
		d.Decision, d.Validation.Status, d.Assignments = Held, "fail", []delegatedAssignment{}
	}
	return d
}

func delegate(a Assignment) delegatedAssignment {
	d := delegatedAssignment{Assignment: a, InputContext: json.RawMessage("{}"), Method: &a.Runner}
	if a.saysRunner {
		d.Method, d.Runner = nil, &a.Runner
	}
	if a.contextIsObject {
		d.InputContext = json.RawMessage(a.InputContext)
	} else if a.InputContext != "" {
		d.InputContext, _ = json.Marshal(struct {
			Text string `json:"text"`
		}{a.InputContext})
	}
	d.Verification = cmp.Or(a.Verification, notStated)
	d.Acceptance, d.NeededScope, d.Evidence = withoutBlanks(a.Acceptance), withoutBlanks(a.NeededScope), slices.Clone(a.Evidence)
	for i, source := range d.Evidence {
		d.Evidence[i].Text = cmp.Or(source.Text, notStated)
	}
	return d
}

// pastLimit returns a key whose value is too large for the schema, or "".
func (d delegatedAssignment) pastLimit() string {
	var evidence []string
	for _, source := range d.Evidence {
		evidence = append(evidence, source.Text)
	}
	for _, limit := range []struct {
		key               string
		texts             []string
		items, characters int
	}{
		{"member", []string{d.Member}, 1, 200}, {"task", []string{d.Task}, 1, 10000},
		{"verification", []string{d.Verification}, 1, 5000}, {"acceptance", d.Acceptance, 30, 2000},
		{"needed_scope", d.NeededScope, 100, 500}, {"source_ids", d.SourceIDs, 50, 2000}, {"evidence", evidence, 50, 50000},
	} {
		tooLong := func(s string) bool { return utf8.RuneCountInString(s) > limit.characters }
		if len(limit.texts) > limit.items || slices.ContainsFunc(limit.texts, tooLong) {
			return limit.key
		}
	}
	return ""
}

func withoutBlanks(texts []string) []string {
	return slices.DeleteFunc(append([]string{}, texts...), blank)
}
