package host

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const (
	// interruptAgain is how long an agent may go on working after its interrupt key, before the key is pressed again.
	// A quick second Esc would open a menu if the first has just worked.
	interruptAgain = 3 * time.Second
	// keyGap keeps two presses of Esc from being read as one sequence.
	keyGap = 150 * time.Millisecond
)

// interruptIfAsked ends the agent's turn if the next message asks for that. It reports whether the agent is at its
// prompt, and ready to be typed to.
func (d *driver) interruptIfAsked(ctx context.Context) (ready bool, err error) {
	switch {
	case d.view.State == agents.Busy:
		return false, d.pressInterrupt(ctx)
	case d.interruptedAt.IsZero():
		return d.atPrompt(), nil
	case !d.view.takesMessage() || !d.elapsedOrWake(d.stateAt, keyEcho):
		return false, nil
	}
	return false, d.clearRestoredPrompt(ctx)
}

func (d *driver) pressInterrupt(ctx context.Context) error {
	w := d.current()
	isAsked := len(w.Queue) > 0 && w.Queue[0].Interrupt && w.StoppedAt.IsZero()
	if !isAsked || !d.elapsedOrWake(d.interruptedAt, interruptAgain) {
		return nil
	}
	release := d.pane.Hold()
	defer release()
	d.wakeAt(time.Now().Add(lookEvery))
	for i, key := range d.profile.Interrupt {
		if i > 0 {
			time.Sleep(keyGap)
		}
		d.look()
		if d.view.State != agents.Busy {
			return nil
		}
		if err := d.press(ctx, key); err != nil {
			return err
		}
		d.interruptedAt = time.Now()
	}
	return nil
}

// clearRestoredPrompt empties the prompt box after an interruption. An agent that had not begun to answer takes the
// last prompt out of its conversation, and puts it back in the box. That text is typed again with the next message.
// A person's text is left alone, as a draft.
func (d *driver) clearRestoredPrompt(ctx context.Context) error {
	release := d.pane.Hold()
	defer release()
	d.wakeAt(time.Now().Add(lookEvery))
	d.look()
	if !d.view.takesMessage() {
		return nil
	}
	d.interruptedAt = time.Time{}
	if d.readBox() != agents.BoxFilled {
		if d.profile.HasDroppedPrompt(searchFor(d.current())) {
			d.withdrawn = d.lastTyped
		}
		return nil
	}
	isOurText := d.lastTyped != "" && !d.person.hasTouchedPrompt()
	d.person.recheckBox()
	if !isOurText {
		return nil
	}
	d.withdrawn = d.lastTyped
	for _, key := range d.profile.Clear {
		if err := d.press(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) press(ctx context.Context, key screen.Key) error {
	return d.pane.Type(ctx, d.view.signals.Modes.EncodeKey(key))
}
