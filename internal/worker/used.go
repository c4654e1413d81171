package worker

import (
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A Transcript is the file in which an agent recorded one conversation.
type Transcript struct {
	Agent string `json:"agent"`
	Path  string `json:"path"`
}

// Transcripts lists the transcripts of all the worker's conversations, each once.
func (r *Record) Transcripts() []Transcript {
	current := Transcript{r.Spec.Agent, r.Conversation.Transcript}
	if current.Path == "" || slices.Contains(r.Replaced, current) {
		return r.Replaced
	}
	return append(slices.Clone(r.Replaced), current)
}

// StallUntil returns the launch's present stall, as one that ends at the given time.
func (l *Launch) StallUntil(end time.Time) Span {
	return Span{From: l.Since, To: end, Activity: l.Activity, Detail: l.Detail}
}

// WaitUntil returns an interactive agent's present wait for its person, if any, as one that ends at the given time.
func (w *Facts) WaitUntil(end time.Time) []Span {
	if !w.Spec.Interactive || w.Launch.Activity != Idle {
		return nil
	}
	return []Span{{From: w.Launch.Since, To: end, Activity: Idle}}
}

// LaunchEnd is when the latest launch ended, given that it has. A host that was killed recorded no time, so its launch
// counts as ended at the record's last change.
func (w *Facts) LaunchEnd() time.Time {
	if w.Launch.Exit != nil {
		return Earliest(w.StoppedAt, w.Launch.Exit.At)
	}
	return Earliest(w.StoppedAt, w.UpdatedAt)
}

// TimeAtWork is how long the worker has spent on its rounds. A round counts from its message until its first final
// report, or until the worker is silent or ends. Stalls do not count, nor do waits for a person.
func (w *Facts) TimeAtWork() time.Duration {
	if w.Launch == nil {
		return 0
	}
	now := w.SeenAt
	if !w.Live {
		now = w.LaunchEnd()
	}
	pauses := w.WaitUntil(now)
	for _, round := range w.Rounds {
		pauses = append(append(pauses, round.Stalls...), round.Waits...)
	}
	if w.Launch.Stalled() {
		pauses = append(pauses, w.Launch.StallUntil(now))
	}
	var total time.Duration
	for i, round := range w.Rounds {
		end := Earliest(now, w.roundEnd(i))
		atWork := end.Sub(round.TypedAt)
		for _, pause := range pauses { // one can begin in an earlier round than that which records it
			atWork -= max(Earliest(pause.To, end).Sub(latest(pause.From, round.TypedAt)), 0)
		}
		total += max(atWork, 0)
	}
	return total
}

// roundEnd is when work on the round with this index ended, or zero if the round does not say.
func (w *Facts) roundEnd(i int) time.Time {
	round := w.Rounds[i]
	end := Earliest(round.SilentAt, round.GoneAt, round.EndedAt)
	if finals := w.FinalsOf(i + 1); len(finals) > 0 {
		end = Earliest(end, finals[0].At)
	}
	if i+1 < len(w.Rounds) {
		end = Earliest(end, w.Rounds[i+1].TypedAt)
	}
	return end
}

// Earliest ignores the zero times.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// Used is how much a worker has used in its whole life.
type Used struct {
	AtWork time.Duration `json:"at_work_ns"`
	Tokens int64         `json:"tokens"`
}

// A LimitStop says that the host stopped a worker at one of its limits.
type LimitStop struct {
	Reason string    `json:"reason"` // "reached its deadline of 45m"
	At     time.Time `json:"at"`
}

// HasLimits reports whether the worker has a deadline or a limit of tokens.
func (k TaskKeys) HasLimits() bool { return k.Deadline > 0 || k.MaxTokens > 0 }

// LimitsApply reports whether the worker can be stopped at a limit now. It cannot once it has reported, since that
// would hide the report. Nor can it between the rounds of two launches.
func (w *Facts) LimitsApply() bool {
	round := w.Current()
	return w.Spec.HasLimits() && round != nil && round.EndedAt.IsZero() && w.Final() == nil && !w.Closed()
}

// LimitReached says which limit the worker has reached, or returns "".
func (r *Record) LimitReached(used Used) string {
	switch spec := r.Spec; {
	case spec.Deadline > 0 && used.AtWork-r.LimitsFrom.AtWork >= spec.Deadline:
		return "reached its deadline of " + text.Duration(spec.Deadline)
	case spec.MaxTokens > 0 && used.Tokens-r.LimitsFrom.Tokens >= spec.MaxTokens:
		return fmt.Sprint("reached its max-tokens of ", spec.MaxTokens)
	}
	return ""
}

// LimitStop returns the limit at which the worker is stopped, or nil.
func (w *Facts) LimitStop() *LimitStop {
	round := w.Current()
	if round == nil || round.LimitStop == nil || w.Accepted() || !round.LimitStop.At.Equal(w.StoppedAt) {
		return nil
	}
	return round.LimitStop
}
