package host

import (
	"bytes"
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const (
	echoWait  = 2 * time.Second // for an agent to draw a paste; some draw none
	quietWait = 3 * time.Second // for it to stop drawing; some never do
	// Enter is repeated after one, two, three... of these, and then given up.
	enterGap  = time.Second
	maxEnters = 5
	readWait  = 50 * time.Millisecond // for an agent at its prompt to read one key
)

// A pendingPaste is a paste that the agent is not yet known to have taken.
type pendingPaste struct {
	opensRound bool // it is a message, and not a reminder or a list of events
	before     view // the agent with the paste in its box
	enters     int
	enteredAt  time.Time
}

// deliver pastes one text and presses Enter, and holds back people's keys throughout. It calls take only while the
// agent is at its prompt. take records the typing and returns the text, or "" if there is none.
func (d *driver) deliver(ctx context.Context, opensRound bool, take func() (string, error)) error {
	d.gitSync.beforeMessage()
	release := d.pane.Hold()
	defer release()
	if !d.stillAtPrompt() {
		return nil
	}
	text, err := take()
	if err != nil || text == "" {
		return err
	}
	d.guardShared()
	if d.withdrawn != "" {
		text = d.withdrawn + "\n\n" + text
		d.withdrawn = ""
	}
	d.lastTyped = text
	d.person.forgetKeys()
	d.paste = &pendingPaste{opensRound: opensRound, before: d.view}
	if err := d.pane.Type(ctx, encodePaste(d.profile.Typed(searchFor(d.current()), text))); err != nil {
		return err
	}
	crashpoint.Hit("paste")
	d.waitQuiet(ctx)
	d.wakeAt(time.Now().Add(enterGap))
	return d.enter(ctx, true)
}

// encodePaste brackets text and removes its control bytes. Lines end in LF, because a program that misreads the
// brackets would take a CR for Enter.
func encodePaste(text string) []byte {
	return bytes.ReplaceAll(screen.Modes{BracketedPaste: true}.EncodePaste(text), []byte{'\r'}, []byte{'\n'})
}

// waitQuiet waits for the paste's echo and then for quiet. An Enter that comes sooner is taken as part of the paste.
func (d *driver) waitQuiet(ctx context.Context) {
	limit, quiet := time.NewTimer(echoWait), time.NewTimer(echoWait)
	for seen := d.view.output; ; {
		if output := d.pane.Output(); output != seen {
			if seen == d.view.output {
				limit.Reset(quietWait)
			}
			seen = output
			quiet.Reset(max(d.profile.Settle, lookEvery))
		}
		select {
		case <-d.pane.Changed():
			continue
		case <-quiet.C:
		case <-limit.C:
		case <-ctx.Done():
		}
		return
	}
}

// enter presses Enter if the agent is still at its prompt. The caller holds back people's keys.
func (d *driver) enter(ctx context.Context, justPasted bool) error {
	paste := d.paste
	if !d.waitsForEnter(justPasted) {
		return nil
	}
	if paste.enters == 0 && paste.opensRound {
		if err := d.update(openRound); err != nil {
			return err
		}
		if !d.waitsForEnter(justPasted) { // a dialog may have opened during the write
			return nil
		}
	}
	if paste.enters == 0 {
		paste.before = d.view
	}
	paste.enters++
	paste.enteredAt = time.Now()
	defer crashpoint.Hit("enter")
	if paste.enters > 1 {
		// An agent that is not reading may have taken the first Enter, and be about to ask a question.
		return d.pane.TypeIfReading(ctx, '\r', readWait)
	}
	return d.pane.Type(ctx, []byte{'\r'})
}

// waitsForEnter looks again, and reports whether the paste is still in the prompt box.
func (d *driver) waitsForEnter(justPasted bool) bool {
	d.look()
	if d.paste.enters > 0 {
		return d.atPrompt() && !d.view.beganTurn(d.paste.before)
	}
	// A user's pattern for an empty prompt need not match one that has just been filled.
	pasteHidesPattern := justPasted && d.view.State == agents.Unknown && d.hasReadyPattern
	return d.atPrompt() || pasteHidesPattern
}

func openRound(e ledger.Edit) error {
	if !e.Current().OpenedAt.IsZero() {
		return ledger.ErrUnchanged
	}
	return e.OpenRound()
}

// confirmPaste waits for the paste to begin a turn. It repeats Enter a few times, and then gives up.
func (d *driver) confirmPaste(ctx context.Context) error {
	paste := d.paste
	w := d.current()
	if w.LoadErr != nil {
		return w.LoadErr
	}
	if d.pasteWasTaken(w) {
		d.noteTurnBegan(paste.before)
		return d.finishPaste(func(r *worker.Round) { r.StartedAt = time.Now() })
	}
	if !d.elapsedOrWake(paste.enteredAt, time.Duration(paste.enters)*enterGap) {
		return nil
	}
	enteredIntoUnknown := paste.enters > 0 && d.view.State == agents.Unknown &&
		d.elapsedOrWake(paste.enteredAt, maxEnters*enterGap)
	if paste.enters >= maxEnters || enteredIntoUnknown {
		return d.finishPaste(func(r *worker.Round) { r.Unconfirmed = true })
	}
	if !d.atPrompt() {
		return nil
	}
	release := d.pane.Hold()
	defer release()
	d.wakeAt(time.Now().Add(enterGap))
	return d.enter(ctx, false)
}

func (d *driver) pasteWasTaken(w *ledger.Worker) bool {
	paste := d.paste
	if paste.opensRound {
		if w.Current().OpenedAt.IsZero() {
			return false // a turn that begins before the message's Enter is not that message's
		}
		if len(w.Reports) > 0 {
			return true // the turn may have been too short to see
		}
	}
	skippedBusy := paste.enters > 0 && d.view.skippedBusy(paste.before)
	return skippedBusy || d.view.beganTurn(paste.before)
}

// finishPaste ends the wait for a paste. It marks the round in the same write as the agent's new activity, so that no
// reader sees a started message together with the agent's old error.
func (d *driver) finishPaste(mark func(*worker.Round)) error {
	if d.paste.opensRound {
		o := d.observation() // lock order is person.mu, then the worker's lock, so read this first
		if o.activity == worker.InError && d.view.OnScreen && !o.retrying {
			// The box empties before the old error scrolls away. If the error stays, it counts as a new one.
			o.activity, o.detail = worker.Busy, ""
			d.recorded = o
		}
		err := d.updateObserved(func(e ledger.Edit) error {
			_ = d.store(e, o) // it fails only with ErrUnchanged
			mark(e.Current())
			return nil
		})
		if err != nil {
			return err
		}
	}
	d.paste = nil
	d.stateAt = time.Now()
	return nil
}
