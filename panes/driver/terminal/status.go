package terminal

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/driver"
)

// How long an unknown screen lasts before the worker is stalled.
const (
	unknownAtLaunch    = 8 * time.Second // with no output
	unknownAfterPerson = 2 * time.Second // when a person's keys led to it
	unknownOtherwise   = time.Minute
)

// How long a turn may take to show. A reminder can afford to wait longer than a message.
const (
	slowStart     = 5 * time.Second
	verySlowStart = 30 * time.Second
)

// idleInBackground is how long an agent may be waiting for the shell that it left running.
const idleInBackground = 2 * time.Minute

// status works out the status from the latest look. The activity stays as it was while the screen is in doubt.
func (d *Driver) status() driver.Status {
	s := &d.reported
	s.Turns, s.Draft, s.Since = d.view.signals.Turns, d.person.hasDraft(), d.stateAt
	set := func(activity worker.Activity, detail string) {
		s.Activity, s.Detail, s.Retrying, s.ResetsAt = activity, detail, d.view.Retrying, d.view.ResetsAt
	}
	switch state := d.view.State; {
	case d.view.Retrying:
		// The detail may hold a countdown, which is not worth a write every second.
		if !s.Retrying || (s.ResetsAt.IsZero() && !d.view.ResetsAt.IsZero()) {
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
	case state == agents.Unknown && d.unknownTooLong(s.Draft):
		if s.Activity != worker.UnknownScreen || d.alarm.ElapsedOrWake(d.outputAt, unknownAfterPerson) {
			set(worker.UnknownScreen, d.lastLine())
		}
	}
	// A turn may have been too short to see. But on a loaded machine, Gemini and opencode look idle for seconds first.
	s.MayGoOnUntil = d.boxEmptiedAt.Add(verySlowStart)
	if d.view.Background {
		s.MayGoOnUntil = d.stateAt.Add(idleInBackground)
	}
	isResting := d.paste == nil && d.view.takesMessage() && d.alarm.ElapsedOrWake(d.boxEmptiedAt, slowStart)
	// The pause lets the agent begin a second prompt that the person typed during the first.
	s.TurnIsOver = isResting && !d.person.hasSubmitted() && d.alarm.ElapsedOrWake(d.stateAt, agents.Hold)
	s.AtPrompt = isResting && d.interruptedAt.IsZero() && d.atPrompt()
	return *s
}

// unknownTooLong reports whether the unknown screen needs a person.
func (d *Driver) unknownTooLong(hasDraft bool) bool {
	switch {
	case !d.wasReady && d.lastLine() == "":
		// A blank screen asks nothing. On a loaded machine, Gemini and opencode draw nothing for half a minute.
	case !d.wasReady:
		return d.alarm.ElapsedOrWake(d.outputAt, unknownAtLaunch) || d.alarm.ElapsedOrWake(d.stateAt, unknownOtherwise)
	case hasDraft && d.reported.Activity == worker.Idle && (d.pane.Attended() || !d.canReadBox):
		return false // the person's text may be what hides the prompt, and a draft is a stall of its own
	case d.canReadBox && d.person.hasTouchedPrompt():
		return d.alarm.ElapsedOrWake(d.stateAt, unknownAfterPerson)
	}
	// An agent that is known only by its prompt's pattern is on an unknown screen whenever it works.
	return d.alarm.ElapsedOrWake(d.outputAt, unknownOtherwise)
}
