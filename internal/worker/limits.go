package worker

import (
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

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
