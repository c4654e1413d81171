package terminal

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

const (
	// interruptAgain is how long an agent may go on working after its interrupt key, before the key is pressed again.
	// A quick second Esc would open a menu if the first has just worked.
	interruptAgain = 3 * time.Second
	// keyGap keeps two presses of Esc from being read as one sequence.
	keyGap = 150 * time.Millisecond
)

func (d *Driver) Interrupt(ctx context.Context) error {
	if d.paste != nil || d.view.State != agents.Busy || !d.alarm.ElapsedOrWake(d.interruptedAt, interruptAgain) {
		return nil
	}
	release := d.pane.Hold()
	defer release()
	d.alarm.WakeIn(lookEvery)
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
func (d *Driver) clearRestoredPrompt(ctx context.Context) error {
	if d.interruptedAt.IsZero() || !d.view.takesMessage() || !d.alarm.ElapsedOrWake(d.stateAt, keyEcho) {
		return nil
	}
	release := d.pane.Hold()
	defer release()
	d.alarm.WakeIn(lookEvery)
	d.look()
	if !d.view.takesMessage() {
		return nil
	}
	d.interruptedAt = time.Time{}
	if d.readBox() != agents.BoxFilled {
		if d.profile.HasDroppedPrompt(workspace.ConversationOf(d.dir.Load())) {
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

func (d *Driver) press(ctx context.Context, key screen.Key) error {
	return d.pane.Type(ctx, d.view.signals.Modes.EncodeKey(key))
}
