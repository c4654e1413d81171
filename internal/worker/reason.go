package worker

import (
	"cmp"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// Reason gives the stall's cause, with the agent's own words.
func (s *Stall) Reason() string { return withDetail(string(s.Cause), s.Detail) }

// Reason names the step that decided a verdict which is not a pass, with the first line of its detail.
func (v *Verdict) Reason() string {
	step := v.Problem()
	return withDetail(string(step.Name), step.Detail)
}

// EndReason says why the latest launch ended, given that it has.
func (w *Facts) EndReason() string {
	switch {
	case w.WhyLost() != "":
		return w.WhyLost()
	case w.Launch.Exit == nil:
		return "its host was killed"
	}
	return w.Launch.Exit.Reason
}

func withDetail(label, detail string) string {
	if headline, _, _ := strings.Cut(detail, "\n"); headline != "" {
		return label + ": " + headline
	}
	return label
}

// StallWords says what a stalled worker is stuck at. The worker's name, the verb and the rest make a sentence.
func (w *Facts) StallWords() (verb, rest string) {
	// A worker that has reported is not stalled, but its agent may still be at a dialog.
	stall := cmp.Or(w.Stall(), &Stall{})
	switch {
	case stall.Cause == StallDialog && stall.Detail == "":
		return "is", "at a dialog"
	case stall.Cause == StallDialog:
		return "asks", text.Quote(stall.Detail)
	case stall.Cause == StallError && stall.Detail == "":
		return "is", "in error"
	case stall.Cause == StallError:
		return "shows the error", text.Quote(stall.Detail)
	case stall.Cause == StallDraft:
		return "has", "a person's unsent text in its prompt"
	case stall.Cause == StallUntyped:
		return "has", "a message that its host has not typed"
	}
	return "is", "on an unknown screen"
}

// StallReason says, as a clause, what a stalled worker is stuck at.
func (w *Facts) StallReason() string {
	verb, rest := w.StallWords()
	reason := "it " + verb + " " + rest
	stall := cmp.Or(w.Stall(), &Stall{})
	if stall.Cause == StallUnknownScreen && stall.Detail != "" {
		reason += ", which ends " + text.Quote(stall.Detail)
	}
	if !stall.ResetsAt.IsZero() {
		reason += "; the limit resets at " + stall.ResetsAt.Local().Format("15:04 on Jan 2")
	}
	return reason
}
