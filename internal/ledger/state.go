package ledger

import (
	"slices"
	"time"
)

// A State is derived from a worker's facts, and never stored.
type State string

// The states.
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
)

// A Change is the moment at which a worker entered a state.
type Change struct {
	State State
	At    time.Time
}

// State returns the worker's state.
func (w *Worker) State() State { return w.Now().State }

// Now returns the worker's state and since when it has held. A host that was killed recorded no time, so its worker
// counts as gone since the last thing that is known of it.
func (w *Worker) Now() Change {
	round, final := w.Current(), w.Final()
	switch {
	case w.Damage != nil:
		return Change{Unknown, w.SeenAt}
	case w.Accepted() && round.Landed != nil:
		return Change{Landed, round.Landed.At}
	case w.Accepted():
		return Change{Accepted, round.Accepted.At}
	case !w.StoppedAt.IsZero():
		return Change{Stopped, w.StoppedAt}
	case w.Pruned():
		return Change{Stopped, w.PrunedAt}
	case final != nil && final.Status == StatusDone && w.Checking:
		return Change{Checking, final.At}
	case final != nil:
		if v := w.Verdict(); final.Status == StatusDone && v != nil && v.Result != Inconclusive {
			return v.change()
		}
		return Change{State(final.Status), final.At}
	case w.Run == nil && !w.Live:
		return Change{Waiting, w.CreatedAt}
	case w.Run == nil:
		return Change{Starting, w.UpdatedAt}
	case w.Run.Exit != nil:
		return Change{Gone, w.Run.Exit.At}
	case !w.Live:
		return Change{Gone, w.UpdatedAt}
	case w.Run.Stalled() && !w.answered():
		return Change{Stalled, w.Run.Since}
	case round == nil || w.Run.Activity == Preparing || w.Run.Activity == Launching:
		return Change{Starting, w.Run.At}
	case len(w.Queue) == 0 && !round.SilentAt.IsZero() && w.Run.Activity == Idle:
		return Change{Silent, round.SilentAt}
	}
	return Change{Working, round.TypedAt}
}

// Stalled reports whether the agent was last seen at a dialog or showing an error.
func (r *Run) Stalled() bool {
	return r.Activity == AtDialog || r.Activity == InError || r.Activity == Lost
}

// answered reports whether the error that the agent shows is older than a message now on its way to it.
func (w *Worker) answered() bool {
	delivery := w.Delivery()
	return w.Run.Activity == InError && (delivery == Queued && !w.Run.Draft || delivery == Typed)
}

func (v *Verdict) change() Change {
	switch v.Result {
	case Pass:
		return Change{Verified, v.At}
	case Fail:
		return Change{Rejected, v.At}
	}
	return Change{Done, v.At}
}

// History returns the states that the worker has been through, oldest first, ending with the present one.
func (w *Worker) History() []Change {
	var past []Change
	add := func(state State, at time.Time) {
		if !at.IsZero() {
			past = append(past, Change{state, at})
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
			add(State(report.Status), report.At)
		}
		if round.Verdict != nil {
			past = append(past, round.Verdict.change())
		}
		if round.Accepted != nil {
			add(Accepted, round.Accepted.At)
		}
		if round.Landed != nil {
			add(Landed, round.Landed.At)
		}
	}
	slices.SortStableFunc(past, func(a, b Change) int { return a.At.Compare(b.At) })
	now := w.Now()
	if n := len(past); n > 0 && now.At.Before(past[n-1].At) {
		now.At = past[n-1].At
	}
	return slices.CompactFunc(append(past, now), func(a, b Change) bool { return a.State == b.State })
}

// A Delivery says how far a message has got.
type Delivery string

// The deliveries.
const (
	Queued      Delivery = "queued"
	Typed       Delivery = "typed"
	Started     Delivery = "started"
	Unconfirmed Delivery = "unconfirmed"
)

// Delivery says how far the newest message has got. It is empty for a damaged worker.
func (w *Worker) Delivery() Delivery {
	if n := len(w.Queue); n > 0 {
		return Queued
	}
	if round := w.Current(); round != nil {
		return w.DeliveryOf(round.ID)
	}
	return ""
}

// DeliveryOf says how far one message has got. It is empty for one that was cancelled.
func (w *Worker) DeliveryOf(id int) Delivery {
	if slices.ContainsFunc(w.Queue, func(m Message) bool { return m.ID == id }) {
		return Queued
	}
	i := slices.IndexFunc(w.Rounds, func(r Round) bool { return r.ID == id })
	switch {
	case i < 0:
		return ""
	case !w.Rounds[i].StartedAt.IsZero(), len(w.FinalsOf(i+1)) > 0: // the report can outrun the host's note of the turn
		return Started
	case w.Rounds[i].Unconfirmed || !w.Live || i < len(w.Rounds)-1 || w.Rounds[i].TypedAt.Before(w.Run.At):
		return Unconfirmed
	}
	return Typed
}
