package terminal

import (
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// A view is one look at the pane.
type view struct {
	agents.Reading
	signals screen.Signals
	output  int64
}

// takesMessage reports whether the agent looks to be at its prompt.
func (v view) takesMessage() bool { return v.State == agents.Ready || v.State == agents.Error }

// beganTurn reports whether a turn has begun since the earlier view, which was at the prompt.
func (v view) beganTurn(earlier view) bool {
	boxEmptied := earlier.Draft && v.takesMessage() && !v.Draft
	return v.State == agents.Busy || v.signals.Turns > earlier.signals.Turns || boxEmptied
}

// skippedBusy reports whether the status went from the prompt straight to one that only a turn leads to. Claude Code
// reports its status once a frame, so it leaves out a turn that is shorter than that.
func (v view) skippedBusy(earlier view) bool {
	status := v.signals.Status
	asksPermission := status.State == screen.Blocked && status.Kind == "permission"
	followsTurn := status.State == screen.Done || status.State == screen.Error || asksPermission
	return followsTurn && status.State != earlier.signals.Status.State
}

// readView classifies the screen. Any goroutine may call it.
func (d *Driver) readView() view {
	v := view{output: d.pane.Output()}
	d.pane.Look(func(s *screen.Screen) {
		v.signals = s.Signals()
		v.Reading = d.profile.Classify(v.signals, s.Text)
	})
	return v
}

func (d *Driver) readBox() (box agents.Box) {
	d.pane.Look(func(s *screen.Screen) { box = d.profile.PromptBox(s.Signals(), s.Text()) })
	return box
}

// look brings d.view up to date.
func (d *Driver) look() {
	v, now := d.readView(), time.Now()
	isLoadingConversation := v.Empty && d.options.Resume && !d.wasReady
	if isLoadingConversation {
		v.State = agents.Unknown
	}
	if v.takesMessage() && !d.canReadBox {
		d.canReadBox = d.readBox() == agents.BoxEmpty
	}
	if v.takesMessage() && d.personHidesPrompt() {
		v.State = agents.Unknown
	}
	if v.State != d.view.State || v.signals.Turns != d.view.signals.Turns {
		d.stateAt = now
		d.afterTurn = d.view.State != agents.Unknown && d.view.State != agents.Dialog
	}
	if v.State == agents.Busy || v.State == agents.Dialog {
		d.boxEmptiedAt = time.Time{}
	}
	if v.output != d.view.output {
		d.outputAt = now
	}
	if v.State != agents.Unknown && !d.wasReady {
		if d.profile.ReadsScreen(v.signals) {
			d.pane.SetMinSize(80, 24)
		}
		d.wasReady = v.State == agents.Ready
	}
	d.view = v
}

// noteTurnBegan is called when the agent has taken a prompt since the earlier view.
func (d *Driver) noteTurnBegan(earlier view) {
	if earlier.Draft && d.view.OnScreen && d.view.takesMessage() {
		d.boxEmptiedAt = time.Now()
	}
}

// stable reports whether the state is more than a passing frame. A status that the agent reports after a turn is
// trusted at once. Any other state must last for a moment, because a dialog may be about to open.
func (d *Driver) stable() bool {
	reportedAfterTurn := !d.view.OnScreen && d.afterTurn
	return reportedAfterTurn || d.alarm.ElapsedOrWake(d.stateAt, agents.Hold)
}

// atPrompt reports positive evidence that the agent takes a message now, and that no person is writing one.
func (d *Driver) atPrompt() bool { return d.view.takesMessage() && d.stable() && !d.personBusy() }

// stillAtPrompt looks again, just before the driver acts. The caller holds back people's keys.
func (d *Driver) stillAtPrompt() bool {
	d.look()
	if d.atPrompt() {
		return true
	}
	d.alarm.WakeIn(lookEvery)
	return false
}

func (d *Driver) lastLine() string {
	var text string
	d.pane.Look(func(s *screen.Screen) { text = s.Text() })
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}
