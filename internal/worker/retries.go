package worker

import (
	"slices"
	"time"
)

// A Retry is a round that was opened because the round before it had gone wrong.
type Retry struct {
	Round  int       `json:"round"`
	After  State     `json:"after"`  // how the round before ended
	Reason string    `json:"reason"` // empty if there is no more to say
	Fresh  bool      `json:"fresh"`  // it began a new conversation
	At     time.Time `json:"at"`
}

// Retries lists the worker's retries, oldest first, whoever asked for them.
func (w *Facts) Retries() []Retry {
	var retries []Retry
	for i := 1; i < len(w.Rounds); i++ {
		round := w.Rounds[i]
		if round.Kind == MessageBrief || round.Kind == MessageReview {
			continue // that is new work
		}
		if after, reason := w.setbackBefore(i); after != "" {
			retries = append(retries, Retry{i + 1, after, reason, round.Kind == MessageFresh, round.TypedAt})
		}
	}
	return retries
}

// setbackBefore says what went wrong before the round with this index. The state is empty if nothing did.
func (w *Facts) setbackBefore(i int) (State, string) {
	before, round := w.Rounds[i-1], w.Rounds[i]
	var final Report
	if finals := w.FinalsOf(i); len(finals) > 0 {
		final = finals[len(finals)-1]
	}
	stall := stallAt(round.Message, slices.Concat(before.Stalls, round.Stalls), before.EndedAt)
	isSentBack := round.Kind == MessageRework || round.Kind == MessageFresh
	switch {
	case before.Verdict != nil && before.Verdict.Result == Fail:
		return Rejected, before.Verdict.Reason()
	case before.LimitStop != nil:
		return Stopped, before.LimitStop.Reason
	case final.Status == StatusFailed || final.Status == StatusPartial:
		return State(final.Status), final.Note
	case final.Status == StatusDone && isSentBack && w.Spec.Review:
		return Rejected, "its review asked for changes"
	case final.Status == "" && !before.GoneAt.IsZero():
		return Gone, before.GoneReason
	case final.Status == "" && stall != nil:
		return Stalled, withDetail(string(stall.Activity), stall.Detail)
	case final.Status == "" && !before.SilentAt.IsZero():
		return Silent, ""
	case round.Kind == MessageFresh && final.Status != "":
		return State(final.Status), final.Note
	case round.Kind == MessageFresh:
		return Stopped, ""
	}
	return "", ""
}

// stallAt returns the stall that a message was sent into, or that the launch before it ended in, or nil.
func stallAt(m Message, stalls []Span, launchEnd time.Time) *Span {
	at := Earliest(m.QueuedAt, launchEnd)
	for i, stall := range stalls {
		// A message does not answer a dialog, but replacing the launch gets past one.
		isRetried := stall.Activity == InError || stall.To.Equal(launchEnd)
		if isRetried && !at.Before(stall.From) && !at.After(stall.To) {
			return &stalls[i]
		}
	}
	return nil
}
