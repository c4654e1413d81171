package ledger

import "strings"

// A reason says in one line why a worker is in a state. It may hold the words of an agent or a check, unescaped.

// Reason gives the stall's cause, with the agent's own words.
func (s *Stall) Reason() string { return withDetail(string(s.Cause), s.Detail) }

// Reason names the step that decided a verdict which is not a pass, with the first line of its detail.
func (v *Verdict) Reason() string {
	step := v.Problem()
	return withDetail(string(step.Name), step.Detail)
}

// EndReason says why a launch that has ended did so.
func (l *Launch) EndReason() string {
	if l.Exit == nil {
		return "its host was killed"
	}
	return l.Exit.Reason
}

func withDetail(label, detail string) string {
	if headline, _, _ := strings.Cut(detail, "\n"); headline != "" {
		return label + ": " + headline
	}
	return label
}
