package host

import (
	"bytes"
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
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

// A flight is a paste that the agent is not yet known to have taken.
type flight struct {
	round   bool // it is a round's message, not a reminder or a return
	before  view // the agent with the paste in its box
	enters  int
	entered time.Time
}

// began reports whether a turn has begun since the earlier view, which was at the prompt.
func (v view) began(earlier view) bool {
	atPrompt := v.State == agents.Ready || v.State == agents.Error
	return v.State == agents.Busy || v.signals.Turns > earlier.signals.Turns || earlier.Draft && atPrompt && !v.Draft
}

// outran reports whether the status went from the prompt straight to what only a turn leads to. Claude Code reports
// once a frame, and so leaves out a working that is shorter than one.
func (v view) outran(earlier view) bool {
	was, is := earlier.signals.Status, v.signals.Status
	return is.State != was.State && (is.State == screen.Done || is.State == screen.Error || is.State == screen.Blocked && is.Kind == "permission")
}

// deliver pastes one text and presses Enter, with people's keys held back throughout. It calls take, which records
// the typing and returns the text or "" for none, only while the agent is provably at its prompt.
func (d *driver) deliver(ctx context.Context, round bool, take func() (string, error)) error {
	release := d.pane.Hold()
	defer release()
	if d.look(); !d.atPrompt() || !d.agent.Alive() {
		d.wakeAt(time.Now().Add(lookEvery))
		return nil
	}
	text, err := take()
	if err != nil || text == "" {
		return err
	}
	d.person.forget()
	d.flight = &flight{round: round, before: d.view}
	if err := d.pane.Type(ctx, paste(text)); err != nil {
		return err
	}
	crashpoint.Hit("paste")
	d.settle(ctx)
	d.wakeAt(time.Now().Add(enterGap))
	return d.enter(ctx, true)
}

// paste brackets text, less its control bytes. Its lines end in LF: a CR would be Enter to whatever misread the brackets.
func paste(text string) []byte {
	return bytes.ReplaceAll(screen.Modes{BracketedPaste: true}.EncodePaste(text), []byte{'\r'}, []byte{'\n'})
}

// settle waits for the paste's echo and then for quiet. An Enter that comes sooner is taken as part of the paste.
func (d *driver) settle(ctx context.Context) {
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

// enter presses Enter if the agent is still at its prompt. The caller holds people's keys back.
func (d *driver) enter(ctx context.Context, justPasted bool) error {
	f := d.flight
	stillWaiting := func() bool {
		d.look()
		if f.enters > 0 {
			return d.atPrompt() && !d.view.began(f.before)
		}
		// A user's pattern for an empty prompt need not match one that has just been filled.
		return d.atPrompt() || justPasted && d.view.State == agents.Unknown && d.patterned
	}
	if !stillWaiting() {
		return nil
	}
	if f.enters == 0 && f.round {
		// The write takes time, and a dialog may open in it.
		if err := d.update(openRound); err != nil || !stillWaiting() {
			return err
		}
	}
	if f.enters == 0 {
		f.before = d.view
	}
	f.enters, f.entered = f.enters+1, time.Now()
	defer crashpoint.Hit("enter")
	if f.enters > 1 {
		// An agent that is not reading may have taken the first, and be about to ask a question.
		return d.pane.TypeIfReading(ctx, '\r', readWait)
	}
	return d.pane.Type(ctx, []byte{'\r'})
}

func openRound(e ledger.Edit) error {
	if !e.Current().OpenedAt.IsZero() {
		return ledger.ErrUnchanged
	}
	return e.OpenRound()
}

// follow sees a flight through: to the start of a turn, or through its repeats of Enter to the end of them.
func (d *driver) follow(ctx context.Context) error {
	f := d.flight
	w := d.current()
	if w.LoadErr != nil {
		return w.LoadErr
	}
	// A turn may be too short to see, and one that comes before the round's Enter is not that message's.
	opened := f.round && !w.Current().OpenedAt.IsZero()
	switch {
	case d.view.began(f.before) && (opened || !f.round), f.enters > 0 && d.view.outran(f.before), opened && len(w.Reports) > 0:
		return d.land(func(r *ledger.Round) { r.StartedAt = time.Now() })
	case !d.lasted(f.entered, time.Duration(f.enters)*enterGap):
		return nil
	case f.enters >= maxEnters || f.enters > 0 && d.view.State == agents.Unknown && d.lasted(f.entered, maxEnters*enterGap):
		return d.land(func(r *ledger.Round) { r.Unconfirmed = true })
	case !d.atPrompt():
		return nil
	}
	defer d.pane.Hold()()
	d.wakeAt(time.Now().Add(enterGap))
	return d.enter(ctx, false)
}

// land ends the flight. Its round is marked in the same write as what the agent now does, so that nobody sees a
// message started at an agent that still shows its old error.
func (d *driver) land(mark func(*ledger.Round)) error {
	if d.flight.round {
		o := d.observation() // not under the worker's lock, which a person's keys take second
		err := d.update(func(e ledger.Edit) error {
			if o.activity == ledger.InError && d.view.OnScreen {
				// The box empties before the old error scrolls away. If it stays, it is timed afresh.
				o.activity, o.detail = ledger.Busy, ""
				d.recorded = o
			}
			_ = d.store(e, o)
			mark(e.Current())
			return nil
		})
		if err != nil {
			return err
		}
	}
	d.flight, d.since = nil, time.Now()
	return nil
}

// current returns the worker as last read, or reads it.
func (d *driver) current() *ledger.Worker {
	if d.worker == nil {
		d.worker = d.ref.Load()
	}
	return d.worker
}
