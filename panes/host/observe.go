package host

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/driver"
)

// An observation is what the record says of the agent and of the person at its pane.
type observation struct {
	activity   worker.Activity
	detail     string
	retrying   bool
	showsReset bool // an agent may draw the time at which its limit ends a moment after the error
	turns      int
	draft      bool
	attended   bool
	heldReport string
}

func observationIn(l *worker.Launch) observation {
	return observation{l.Activity, l.Detail, l.Retrying, !l.ResetsAt.IsZero(), l.Turns, l.Draft, l.Attended, l.HeldReport}
}

// observe records what has changed. It makes any mark on the round in the same write, so that no reader sees a started
// message together with the agent's old error.
func (r *rounds) observe(s driver.Status, mark func(*worker.Round)) error {
	o := observation{s.Activity, s.Detail, s.Retrying, !s.ResetsAt.IsZero(), s.Turns, s.Draft, r.attended, r.heldReport}
	if o == r.recorded && mark == nil {
		return nil
	}
	turnChanged := o.activity != r.recorded.activity || o.turns != r.recorded.turns
	if o.activity == worker.Busy { // a person may have begun the turn
		r.beginTurn()
	} else if o.activity == worker.Idle && turnChanged {
		r.endTurn()
	}
	err := r.updateObserved(func(e ledger.Edit) error {
		if o == observationIn(e.Launch) && mark == nil {
			return ledger.ErrUnchanged
		}
		o.store(e, s.ResetsAt)
		if mark != nil {
			mark(e.Current())
		}
		return nil
	})
	if err != nil {
		return err
	}
	mayBeSaved := o.activity != worker.Busy || r.worker.Conversation.Transcript == ""
	if r.worker.Conversation.Begun && turnChanged && mayBeSaved {
		async.Notify(r.turnEnded)
	}
	r.recorded = o
	return nil
}

// store edits the record to agree with o.
func (o observation) store(e ledger.Edit, resetsAt time.Time) {
	launch, round, now := e.Launch, e.Current(), time.Now()
	newTurn := o.turns != launch.Turns
	if newTurn || o.activity != launch.Activity {
		if launch.Stalled() && round != nil {
			round.Stalls = append(round.Stalls, launch.StallUntil(now))
		}
		if round != nil {
			round.Waits = append(round.Waits, e.WaitUntil(now)...)
		}
		launch.Since = now
	}
	// A turn that begins after the host gave up waiting for it still confirms the message.
	if newTurn && round != nil && round.Unconfirmed && round.RemindedAt.IsZero() {
		round.Unconfirmed = false
		round.StartedAt = now
	}
	if newTurn || o.detail != launch.Detail || o.showsReset == launch.ResetsAt.IsZero() {
		launch.ResetsAt = resetsAt
	}
	if o.draft != launch.Draft || o.attended != launch.Attended {
		launch.PersonAt = now
	}
	launch.Activity, launch.Detail, launch.Retrying, launch.Turns = o.activity, o.detail, o.retrying, o.turns
	launch.Draft, launch.Attended, launch.HeldReport = o.draft, o.attended, o.heldReport
}
