package worker

import (
	"slices"
	"time"
)

// A State is derived from a worker's facts, and never stored.
type State string

const (
	Waiting  State = "waiting"
	Starting State = "starting"
	Working  State = "working"
	Done     State = "done"
	Checking State = "checking"
	Verified State = "verified"
	Rejected State = "rejected"
	Accepted State = "accepted"
	Landed   State = "landed"
	Blocked  State = "blocked"
	Failed   State = "failed"
	Partial  State = "partial"
	Stalled  State = "stalled"
	Silent   State = "silent"
	Gone     State = "gone"
	Stopped  State = "stopped"
	Unknown  State = "unknown"

	Unreachable State = "unreachable"
)

// Transition is the moment at which a worker entered a state.
type Transition struct {
	State State
	At    time.Time
}

func (w *Facts) State() State { return w.StateSince().State }

// StateSince returns the worker's state, and when it entered that state. A host that was killed recorded no time, so its
// worker counts as gone since the record's last change.
func (w *Facts) StateSince() Transition {
	round, final := w.Current(), w.Final()
	switch {
	case w.LoadErr != nil:
		return Transition{Unknown, w.SeenAt}
	case w.Accepted() && round.Landed != nil:
		return Transition{Landed, round.Landed.At}
	case w.Accepted():
		return Transition{Accepted, round.Accepted.At}
	case !w.StoppedAt.IsZero():
		return Transition{Stopped, w.StoppedAt}
	case w.Pruned():
		return Transition{Stopped, w.PrunedAt}
	case w.Unreachable:
		return Transition{Unreachable, latest(w.LinkStatus.HeardAt, w.Placement.PlacedAt)}
	case final != nil && final.Status == StatusDone && w.Checking:
		return Transition{Checking, final.At}
	case final != nil:
		if verdict := w.Verdict(); final.Status == StatusDone && verdict != nil && verdict.Result != Inconclusive {
			return verdict.transition()
		}
		return Transition{final.State(), final.At}
	case w.Launch == nil && !w.Live:
		return Transition{Waiting, w.CreatedAt}
	case w.Launch == nil:
		return Transition{Starting, w.UpdatedAt}
	case w.Launch.Exit != nil:
		return Transition{Gone, w.Launch.Exit.At}
	case !w.Live:
		return Transition{Gone, w.UpdatedAt}
	}
	return w.runningState()
}

// runningState is StateSince for a worker whose agent runs, and whose round has no final report.
func (w *Facts) runningState() Transition {
	round, stall := w.Current(), w.Stall()
	switch {
	case stall != nil:
		return Transition{Stalled, stall.Since}
	case round == nil || w.Launch.Activity == Preparing || w.Launch.Activity == Launching:
		return Transition{Starting, w.Launch.At}
	case w.IsPersonsTurn():
		return Transition{Blocked, w.Launch.TurnEndedAt}
	case len(w.Queue) == 0 && !round.SilentAt.IsZero() && w.Launch.Activity == Idle:
		return Transition{Silent, round.SilentAt}
	}
	return Transition{Working, round.TypedAt}
}

func (v *Verdict) transition() Transition {
	switch v.Result {
	case Pass:
		return Transition{Verified, v.At}
	case Fail:
		return Transition{Rejected, v.At}
	}
	return Transition{Done, v.At}
}

// History returns the states that the worker has been through, oldest first, ending with the present one.
func (w *Facts) History() []Transition {
	var past []Transition
	add := func(state State, at time.Time) {
		if !at.IsZero() {
			past = append(past, Transition{state, at})
		}
	}
	add(Waiting, w.CreatedAt)
	for i, round := range w.Rounds {
		add(Working, round.TypedAt)
		for _, stall := range round.Stalls {
			add(Stalled, stall.From)
			add(Working, stall.To)
		}
		add(Silent, round.SilentAt)
		add(Gone, round.GoneAt)
		for _, report := range w.FinalsOf(i + 1) {
			add(report.State(), report.At)
		}
		if round.Verdict != nil {
			past = append(past, round.Verdict.transition())
		}
		if round.Accepted != nil {
			add(Accepted, round.Accepted.At)
		}
		if round.Landed != nil {
			add(Landed, round.Landed.At)
		}
	}
	slices.SortStableFunc(past, func(a, b Transition) int { return a.At.Compare(b.At) })
	now := w.StateSince()
	if n := len(past); n > 0 && now.At.Before(past[n-1].At) {
		now.At = past[n-1].At
	}
	return slices.CompactFunc(append(past, now), func(a, b Transition) bool { return a.State == b.State })
}

// A Delivery says how far a message has got.
type Delivery string

const (
	Queued      Delivery = "queued"
	Typed       Delivery = "typed"
	Started     Delivery = "started"
	Unconfirmed Delivery = "unconfirmed"
)

// Delivery says how far the newest message has got. It is empty for a damaged worker.
func (w *Facts) Delivery() Delivery {
	if len(w.Queue) > 0 {
		return Queued
	}
	if round := w.Current(); round != nil {
		return w.DeliveryOf(round.ID)
	}
	return ""
}

// DeliveryOf says how far one message has got. It is empty for one that was cancelled.
func (w *Facts) DeliveryOf(id int) Delivery {
	if slices.ContainsFunc(w.Queue, func(m Message) bool { return m.ID == id }) {
		return Queued
	}
	i := slices.IndexFunc(w.Rounds, func(r Round) bool { return r.ID == id })
	if i < 0 {
		return ""
	}
	round := w.Rounds[i]
	// A report can come before the host has recorded that the turn began.
	if !round.StartedAt.IsZero() || len(w.FinalsOf(i+1)) > 0 {
		return Started
	}
	isCurrent := i == len(w.Rounds)-1
	sameHost := w.Live && !round.TypedAt.Before(w.Launch.At)
	if round.Unconfirmed || !isCurrent || !sameHost {
		return Unconfirmed
	}
	return Typed
}
