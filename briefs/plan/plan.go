// Package plan checks a coordinator's draft of who should do what against a
// fixed roster, and returns it as a packet. A draft cannot widen a member's scope,
// choose its skill or runner, or give it a source that it does not cite. A
// packet grants nothing and starts nothing.
package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/text"
)

// schema names the packet's format.
const schema = "runx/team-delegate.delegation.v1"

// A Request is what a plan must stay within. ReadRequest makes one.
type Request struct {
	// IsFile, if set, reports whether the repository has a file of that name, or one that matches it as a glob.
	IsFile func(name string) bool

	objective   string
	roster      map[string]member
	evidence    map[string]string
	constraints string
	digest      string
}

type member struct {
	skill, runner string
	saysRunner    bool // the roster calls it that, and not method
	ceiling       []string
}

// A Draft is the coordinator's proposal. ReadDraft makes one.
type Draft struct {
	// Warnings name the keys that were left out, and the commands that YAML may have changed.
	Warnings []string

	propose        bool
	rationale      string
	missingContext []string
	assignments    []Assignment
}

// A Source is one piece of evidence.
type Source struct {
	ID   string `json:"source_id"`
	Text string `json:"text"`
}

// An Assignment is one member's part.
type Assignment struct {
	Member       string   `json:"member"`
	Task         string   `json:"task"`
	InputContext string   `json:"input_context"`
	SourceIDs    []string `json:"source_ids"`
	NeededScope  []string `json:"needed_scope"`
	Acceptance   []string `json:"acceptance"`
	Verification string   `json:"verification"`

	// These come from the request alone.
	Skill           string   `json:"skill"`
	Runner          string   `json:"runner"`
	Evidence        []Source `json:"evidence"`
	AuthorityStatus string   `json:"authority_status"`

	contextIsObject bool // InputContext is then its canonical JSON
	saysRunner      bool
}

// A Decision is a packet's outcome.
type Decision string

// The decisions, for which plan exits 0, 3 and 5.
const (
	Proposed   Decision = "proposed"
	NeedsInput Decision = "needs_input"
	Held       Decision = "held"
)

// A Finding is one reason that a plan is held. Its message is safe to print.
type Finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Validation says whether the draft kept to the request.
type Validation struct {
	Status   string    `json:"status"` // pass or fail
	Findings []Finding `json:"findings"`
}

// A Packet is a finished plan. No list in it is null.
type Packet struct {
	Schema          string       `json:"schema"`
	Decision        Decision     `json:"decision"`
	Objective       string       `json:"objective"`
	Rationale       string       `json:"rationale"`
	Assignments     []Assignment `json:"assignments"`
	MissingContext  []string     `json:"missing_context"`
	InputDigest     string       `json:"input_digest"`
	ExecutionStatus string       `json:"execution_status"`
	Validation      Validation   `json:"validation"`

	request Request
}

// Finalize completes a draft's assignments from the roster and the evidence.
// If the draft breaks a rule of the request, the packet is Held and has no assignments.
func Finalize(r Request, d Draft) Packet {
	p := Packet{
		Schema: schema, Decision: Proposed, Objective: r.objective, Rationale: d.rationale,
		Assignments: []Assignment{}, MissingContext: append([]string{}, d.missingContext...),
		InputDigest: r.digest, ExecutionStatus: "not_started",
		Validation: Validation{"pass", findings(r, d)}, request: r,
	}
	switch {
	case len(p.Validation.Findings) > 0:
		p.Decision, p.Validation.Status = Held, "fail"
		return p
	case !d.propose:
		p.Decision = NeedsInput
	}
	for _, a := range d.assignments {
		m := r.roster[a.Member]
		a.Skill, a.Runner, a.saysRunner = m.skill, m.runner, m.saysRunner
		a.AuthorityStatus = "not_granted"
		a.Evidence = []Source{}
		cited := map[string]bool{}
		for _, id := range a.SourceIDs {
			if !cited[id] {
				cited[id] = true
				a.Evidence = append(a.Evidence, Source{id, r.evidence[id]})
			}
		}
		p.Assignments = append(p.Assignments, a)
	}
	return p
}

// maxCitedBytes bounds a packet, in which every assignment has its own copy of a source.
const maxCitedBytes = 64 << 20

func findings(r Request, d Draft) []Finding {
	found := []Finding{}
	if d.propose && len(d.assignments) == 0 {
		found = append(found, Finding{"no_assignments", "the draft proposes, but has no assignments"})
	}
	if !d.propose && len(d.assignments) > 0 {
		found = append(found, Finding{"needs_input_with_assignments", "the draft needs input, but has assignments"})
	}
	citedBytes := 0
	for i, a := range d.assignments {
		hold := func(code, format string, args ...any) {
			found = append(found, Finding{code, fmt.Sprintf("assignment %d: ", i+1) + fmt.Sprintf(format, args...)})
		}
		m, onRoster := r.roster[a.Member]
		if !onRoster {
			hold("unknown_member", "member %s is not on the roster%s",
				text.QuoteShort(a.Member), suggest(a.Member, r.roster, len(found)))
		}
		if blank(a.Task) {
			hold("empty_task", "the task is empty")
		}
		for _, id := range a.SourceIDs {
			source, ok := r.evidence[id]
			citedBytes += len(source)
			if !ok {
				hold("unknown_source", "source %s is not in the evidence%s",
					text.QuoteShort(id), suggest(id, r.evidence, len(found)))
			}
		}
		if blank(strings.Join(a.Acceptance, "")) {
			hold("empty_acceptance", "acceptance is empty, so nobody could tell when it is done")
		}
		for _, scope := range a.NeededScope {
			if onRoster && !r.allows(m, scope) {
				hold("scope_outside_ceiling", "scope %s is outside the ceiling of %s",
					text.QuoteShort(scope), text.QuoteShort(a.Member))
			}
		}
	}
	if citedBytes > maxCitedBytes {
		tooLarge := &text.LimitError{What: "a packet", Limit: maxCitedBytes}
		found = append(found, Finding{"too_large", "the cited evidence is " + tooLarge.Error()})
	}
	return found
}

// suggest helps with the first few findings only, as each costs a search.
func suggest[T any](word string, known map[string]T, findings int) string {
	if findings >= 10 {
		return ""
	}
	return text.Suggest(word, slices.Sorted(maps.Keys(known)))
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// allows reports whether scope is within the member's ceiling.
// A permission must be listed there exactly. A path may also lie under a listed one.
func (r Request) allows(m member, scope string) bool {
	if slices.Contains(m.ceiling, scope) {
		return true
	}
	globs := r.paths([]string{scope})
	return len(globs) == 1 && briefs.Within(globs[0], r.paths(m.ceiling))
}
