package host

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// How long an unknown screen lasts before the worker is stalled.
const (
	unknownAtLaunch    = 8 * time.Second // with no output
	unknownAfterPerson = 2 * time.Second // when a person's keys led to it
	unknownOtherwise   = time.Minute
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

// observation returns what should be recorded now. The activity stays as it was while the screen is in doubt.
func (d *driver) observation() observation {
	o := d.recorded
	o.turns = d.view.signals.Turns
	o.draft = d.person.hasDraft()
	o.attended = d.attended
	o.heldReport = d.heldReport
	set := func(activity worker.Activity, detail string) {
		o.activity, o.detail, o.retrying = activity, detail, d.view.Retrying
		o.showsReset = !d.view.ResetsAt.IsZero()
	}
	switch state := d.view.State; {
	case d.view.Retrying:
		if !o.retrying || (!o.showsReset && !d.view.ResetsAt.IsZero()) { // the detail may hold a countdown, which is not worth a write every second
			set(worker.InError, d.view.Detail)
		}
	case state == agents.Busy:
		set(worker.Busy, d.view.Detail)
	case state == agents.Dialog:
		set(worker.AtDialog, d.view.Detail)
	case state == agents.Error:
		set(worker.InError, d.view.Detail)
	case state == agents.Ready && d.stable():
		set(worker.Idle, d.view.Detail)
	case state == agents.Unknown && d.unknownTooLong(o.draft):
		if o.activity != worker.UnknownScreen || d.elapsedOrWake(d.outputAt, unknownAfterPerson) {
			set(worker.UnknownScreen, d.lastLine())
		}
	}
	return o
}

// unknownTooLong reports whether the unknown screen needs a person.
func (d *driver) unknownTooLong(hasDraft bool) bool {
	switch {
	case !d.wasReady:
		return d.elapsedOrWake(d.outputAt, unknownAtLaunch) || d.elapsedOrWake(d.stateAt, unknownOtherwise)
	case hasDraft && d.recorded.activity == worker.Idle && (d.attended || !d.canReadBox):
		return false // the person's text may be what hides the prompt, and a draft is a stall of its own
	case d.canReadBox && d.person.hasTouchedPrompt():
		return d.elapsedOrWake(d.stateAt, unknownAfterPerson)
	}
	// An agent that is known only by its prompt's pattern is on an unknown screen whenever it works.
	return d.elapsedOrWake(d.outputAt, unknownOtherwise)
}

// observe records what has changed.
func (d *driver) observe() error {
	o := d.observation()
	if o == d.recorded {
		return nil
	}
	turnChanged := o.activity != d.recorded.activity || o.turns != d.recorded.turns
	if o.activity == worker.Busy { // a person may have begun the turn
		d.guardShared()
	} else if o.activity == worker.Idle && turnChanged {
		d.releaseShared()
	}
	if err := d.updateObserved(func(e ledger.Edit) error { return d.store(e, o) }); err != nil {
		return err
	}
	mayBeSaved := o.activity != worker.Busy || d.worker.Conversation.Transcript == ""
	if d.worker.Conversation.Begun && turnChanged && mayBeSaved {
		notify(d.turnEnded)
	}
	d.recorded = o
	return nil
}

// store edits the record to agree with o, or returns ErrUnchanged.
func (d *driver) store(e ledger.Edit, o observation) error {
	launch, round, now := e.Launch, e.Current(), time.Now()
	if o == observationIn(launch) {
		return ledger.ErrUnchanged
	}
	newTurn := o.turns != launch.Turns
	if newTurn || o.activity != launch.Activity {
		if launch.Stalled() && round != nil {
			round.Stalls = append(round.Stalls, launch.StallUntil(now))
		}
		launch.Since = now
	}
	// A turn that begins after the host gave up waiting for it still confirms the message.
	if newTurn && round != nil && round.Unconfirmed && round.RemindedAt.IsZero() {
		round.Unconfirmed = false
		round.StartedAt = now
	}
	if newTurn || o.detail != launch.Detail || o.showsReset == launch.ResetsAt.IsZero() {
		launch.ResetsAt = d.view.ResetsAt
	}
	if o.draft != launch.Draft || o.attended != launch.Attended {
		launch.PersonAt = now
	}
	launch.Activity, launch.Detail, launch.Retrying, launch.Turns = o.activity, o.detail, o.retrying, o.turns
	launch.Draft, launch.Attended, launch.HeldReport = o.draft, o.attended, o.heldReport
	return nil
}
