package worker

import (
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A StallCause is why a running agent cannot go on without a person.
type StallCause string

const (
	StallDialog        StallCause = "dialog"         // the agent asks something
	StallError         StallCause = "error"          // its last turn failed
	StallUnknownScreen StallCause = "unknown_screen" // it shows neither its prompt nor a dialog that wavedeck knows
	StallDraft         StallCause = "draft"          // its prompt may hold a person's text, so nothing can be typed
	StallUntyped       StallCause = "untyped"        // it is idle, yet its host has not typed the waiting message
)

// typingDeadline is far longer than a healthy host needs to type to an idle agent. A host that is suspended, or
// cannot write to the disk, records nothing, so readers have to notice that by themselves.
// The times after which an unknown screen is a stall are in panes/driver/terminal/status.go.
const typingDeadline = 30 * time.Second

// A Stall says why a worker is stalled, and since when.
type Stall struct {
	Cause  StallCause
	Detail string // the agent's own words, if it showed any
	Since  time.Time
	// ResetsAt is when the usage limit in Detail ends. It is zero if the agent does not show that.
	ResetsAt time.Time
}

// Stall returns what keeps the worker's agent from going on, or nil. It has a meaning only while the agent runs and
// the round has no final report: that is when the state is Stalled.
func (w *Facts) Stall() *Stall {
	launch := w.Launch
	if launch == nil {
		return nil
	}
	waitingSince, messageWaits := w.oldestUntyped()
	switch launch.Activity {
	case AtDialog:
		return &Stall{StallDialog, launch.Detail, launch.Since, launch.ResetsAt}
	case UnknownScreen:
		return &Stall{StallUnknownScreen, launch.Detail, launch.Since, launch.ResetsAt}
	case InError:
		// The error no longer matters once a message is on its way. But nothing is typed to an agent that retries,
		// so that agent is still stalled.
		messageComing := messageWaits || w.Delivery() == Typed
		if launch.Retrying || !messageComing {
			return &Stall{StallError, launch.Detail, launch.Since, launch.ResetsAt}
		}
	case Idle: // whether it is stalled depends on the prompt, below
	default:
		return nil
	}
	since := latest(launch.Since, launch.PersonAt, waitingSince)
	switch {
	case launch.Draft && (messageWaits || !launch.Attended):
		return &Stall{Cause: StallDraft, Since: since}
	case messageWaits && w.SeenAt.Sub(since) > typingDeadline:
		return &Stall{Cause: StallUntyped, Since: since}
	}
	return nil
}

// AtUsageLimit reports whether the worker is stalled by a limit that its agent's provider sets, and which has not ended.
func (w *Facts) AtUsageLimit(now time.Time) bool {
	if w.Launch == nil || !w.Launch.Stalled() || w.State() != Stalled {
		return false
	}
	if resets := w.Launch.ResetsAt; resets.After(w.Launch.Since) && !w.Launch.Retrying {
		return now.Before(resets)
	}
	return usageLimit().MatchString(w.Launch.Detail)
}

var usageLimit = text.Pattern(`(?i)(usage|rate|session|weekly).limit|hit your limit|\bquota\b|\b429\b|too many requests`)

// oldestUntyped reports whether a message is queued, or pasted and not yet entered, and since when.
func (w *Facts) oldestUntyped() (since time.Time, found bool) {
	if round := w.Current(); round != nil && round.OpenedAt.IsZero() && w.DeliveryOf(round.ID) == Typed {
		return round.TypedAt, true
	}
	if len(w.Queue) > 0 {
		return w.Queue[0].QueuedAt, true
	}
	return time.Time{}, false
}

// Stalled reports whether the agent was last seen at a dialog, showing an error, or on an unknown screen.
func (l *Launch) Stalled() bool {
	return l.Activity == AtDialog || l.Activity == InError || l.Activity == UnknownScreen
}

// HeldByPerson reports whether a person has talked to the agent since its report, and is still at the pane. The
// report stands, but nothing may act on it unasked until the person has left.
func (w *Facts) HeldByPerson() bool {
	return w.Live && w.Launch != nil && w.Final() != nil && w.Launch.HeldReport == w.FinalID()
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// MustBeWaitedFor reports whether nothing can be done with an open worker for now, whatever it has reported.
func (w *Facts) MustBeWaitedFor() bool { return (w.HeldByPerson() || w.Unreachable) && !w.Closed() }

// IsStalledOnError reports whether the agent's last turn failed.
func (w *Facts) IsStalledOnError() bool {
	return w.State() == Stalled && w.Stall().Cause == StallError
}
