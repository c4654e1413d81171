package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

const (
	// lookEvery paces the reading of a screen that keeps changing.
	lookEvery = 25 * time.Millisecond
	// rereadEvery finds a message whose sender could not reach the socket, as from a sandbox.
	rereadEvery = 15 * time.Second
	retryEvery  = time.Second
)

// A driver watches an agent, records what it does, and types to it. One goroutine owns every field but person.
type driver struct {
	*host
	profile         *agents.Profile
	options         agents.Launch
	agent           worker.Process
	hasReadyPattern bool          // its prompt is known by a pattern from the settings
	wake            chan struct{} // the ledger or a person has done something
	turnEnded       chan struct{} // for followConversation
	limitsMayApply  chan struct{} // for enforceLimits
	person          person

	view         view
	stateAt      time.Time // when view.State last changed
	outputAt     time.Time // when output was last seen
	afterTurn    bool      // the state before this one was neither unknown nor a dialog
	wasReady     bool      // the agent has been at its prompt
	canReadBox   bool      // the profile has recognised this agent's prompt box
	boxEmptiedAt time.Time // when the agent took a prompt, if it has not been seen at work since
	recorded     observation
	worker       *ledger.Worker // as last read; nil when it may have changed
	alarm        time.Time      // when to take the next step, if nothing happens before

	paste         *pendingPaste
	lastTyped     string    // the text that began the latest turn; empty if a person began it
	interruptedAt time.Time // when the interrupt key was last pressed, until the agent is ready for the message
	withdrawn     string    // a text that an interruption took out of the conversation
	relaunching   bool

	attended   bool      // a person is at the pane
	attendedAt time.Time // when that last changed
	heldReport string    // see worker.Launch.HeldReport

	hasOpenChildren bool
	childrenReadFor *ledger.Worker // the value of worker when hasOpenChildren was worked out
}

func newDriver(h *host, profile *agents.Profile, options agents.Launch, agent worker.Process) *driver {
	d := &driver{
		host: h, profile: profile, options: options, agent: agent,
		hasReadyPattern: h.settings.Agents[profile.Name].Ready != "",
		wake:            make(chan struct{}, 1),
		turnEnded:       make(chan struct{}, 1),
		limitsMayApply:  make(chan struct{}, 1),
		stateAt:         time.Now(),
		outputAt:        time.Now(),
		recorded:        observation{activity: worker.Launching},
	}
	h.pane.OnInput(d.onInput)
	return d
}

// drive takes a step whenever something may have changed, until ctx ends.
func (d *driver) drive(ctx context.Context) {
	timer := time.NewTimer(0)
	for !d.relaunching {
		d.alarm = time.Now().Add(rereadEvery)
		if err := d.step(ctx); err != nil && ctx.Err() == nil {
			log.Print(err) // such as a full disk: nothing is typed that could not be recorded
			d.wakeAt(time.Now().Add(retryEvery))
		}
		if d.current().LimitsApply() {
			notify(d.limitsMayApply)
		}
		// While an agent reports that it works, what it draws does not matter.
		changed := d.pane.Changed()
		if d.view.State == agents.Busy && !d.profile.ReadsScreen(d.view.signals) {
			changed = d.pane.Signalled()
		}
		timer.Reset(time.Until(d.alarm))
		select {
		case <-ctx.Done():
			return
		case <-changed:
			time.Sleep(lookEvery)
			continue
		case <-d.pane.Poked():
			d.waitForSender()
		case <-d.pane.AttendanceChanged():
		case <-d.wake:
		case <-timer.C:
		}
		d.worker = nil
	}
}

// waitForSender takes and releases the worker's lock. A sender pokes while it holds that lock, before it writes its
// message, so that a killed sender cannot leave a message that the host was not told of.
func (d *driver) waitForSender() {
	_, _ = d.dir.Update(context.TODO(), func(ledger.Edit) error { return ledger.ErrUnchanged })
}

func (d *driver) step(ctx context.Context) error {
	d.look()
	// The paste comes first: a person's prompt may follow a turn so short that both are seen in one look.
	if d.paste != nil {
		if err := d.confirmPaste(ctx); err != nil {
			return err
		}
	}
	if err := d.openPersonRound(); err != nil {
		return err
	}
	d.followAttendance()
	if err := d.observe(); err != nil {
		return err
	}
	if d.paste != nil {
		return nil
	}
	if err := d.restoreReport(ctx); err != nil {
		return err
	}
	if ready, err := d.interruptIfAsked(ctx); err != nil || !ready {
		return err
	}
	return d.typeNext(ctx)
}

// elapsedOrWake reports whether span has passed since from. If not, it wakes the driver when it has.
func (d *driver) elapsedOrWake(from time.Time, span time.Duration) bool {
	if due := from.Add(span); time.Now().Before(due) {
		d.wakeAt(due)
		return false
	}
	return true
}

func (d *driver) wakeAt(t time.Time) {
	if t.Before(d.alarm) {
		d.alarm = t
	}
}

// current returns the worker as last read, or reads it.
func (d *driver) current() *ledger.Worker {
	if d.worker == nil {
		d.worker = d.dir.Load()
	}
	return d.worker
}

// update edits the record, and the change survives a power cut.
func (d *driver) update(edit func(ledger.Edit) error) error {
	return d.keepWorker(d.dir.Update(context.TODO(), edit))
}

// updateObserved is update for facts that end with the agent's process.
func (d *driver) updateObserved(edit func(ledger.Edit) error) error {
	return d.keepWorker(d.dir.UpdateObserved(context.TODO(), edit))
}

func (d *driver) keepWorker(w *ledger.Worker, err error) error {
	d.worker = w
	if err != nil {
		d.worker = nil
	}
	return err
}

func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
