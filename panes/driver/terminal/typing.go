package terminal

import (
	"bytes"
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/driver"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/panes/workspace"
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
	message   driver.Message
	before    view // the agent with the paste in its box
	filledBox bool // the paste was seen in the prompt box
	enters    int
	enteredAt time.Time
}

// Send pastes one text and presses Enter, and holds back people's keys throughout.
func (d *Driver) Send(ctx context.Context, m driver.Message) error {
	release := d.pane.Hold()
	defer release()
	if !d.stillAtPrompt() {
		return nil
	}
	text, err := m.Take(d.status())
	if err != nil || text == "" {
		return err
	}
	if d.withdrawn != "" {
		text = d.withdrawn + "\n\n" + text
		d.withdrawn = ""
	}
	d.lastTyped = text
	d.person.forgetKeys()
	d.paste = &pendingPaste{message: m, before: d.view}
	if err := d.pane.Type(ctx, encodePaste(d.profile.Typed(workspace.ConversationOf(d.dir.Load()), text))); err != nil {
		return err
	}
	crashpoint.Hit("paste")
	d.waitQuiet(ctx)
	d.alarm.WakeIn(enterGap)
	return d.enter(ctx, true)
}

// encodePaste brackets text and removes its control bytes. Lines end in LF, because a program that misreads the
// brackets would take a CR for Enter.
func encodePaste(text string) []byte {
	return bytes.ReplaceAll(screen.Modes{BracketedPaste: true}.EncodePaste(text), []byte{'\r'}, []byte{'\n'})
}

// waitQuiet waits for the paste's echo and then for quiet. An Enter that comes sooner is taken as part of the paste.
func (d *Driver) waitQuiet(ctx context.Context) {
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
func (d *Driver) enter(ctx context.Context, justPasted bool) error {
	paste := d.paste
	if !d.waitsForEnter(justPasted) {
		return nil
	}
	if paste.enters == 0 {
		if err := paste.message.Submit(); err != nil {
			return err
		}
		if !d.waitsForEnter(justPasted) { // a dialog may have opened during the write
			return nil
		}
		paste.before = d.view
	}
	paste.filledBox = paste.filledBox || d.readBox() == agents.BoxFilled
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
func (d *Driver) waitsForEnter(justPasted bool) bool {
	d.look()
	if d.paste.enters > 0 {
		return d.atPrompt() && !d.view.beganTurn(d.paste.before)
	}
	// A user's pattern for an empty prompt need not match one that has just been filled.
	pasteHidesPattern := justPasted && d.view.State == agents.Unknown && d.hasReadyPattern
	return d.atPrompt() || pasteHidesPattern
}

// confirmPaste waits for the paste to begin a turn. It repeats Enter a few times, and then gives up.
func (d *Driver) confirmPaste(ctx context.Context) error {
	paste := d.paste
	if paste == nil {
		return nil
	}
	maySeeTurn, hasReported, err := paste.message.Progress()
	if err != nil {
		return err
	}
	seesTurn := d.view.beganTurn(paste.before) || (paste.enters > 0 && d.view.skippedBusy(paste.before))
	if hasReported || (maySeeTurn && seesTurn) {
		d.noteTurnBegan(paste.before)
		return d.finishPaste(true)
	}
	if !d.alarm.ElapsedOrWake(paste.enteredAt, time.Duration(paste.enters)*enterGap) {
		return nil
	}
	if maySeeTurn && d.tookPasteUnreported() {
		return d.finishPaste(true)
	}
	enteredIntoUnknown := paste.enters > 0 && d.view.State == agents.Unknown &&
		d.alarm.ElapsedOrWake(paste.enteredAt, maxEnters*enterGap)
	if paste.enters >= maxEnters || enteredIntoUnknown {
		return d.finishPaste(false)
	}
	if !d.atPrompt() {
		return nil
	}
	release := d.pane.Hold()
	defer release()
	d.alarm.WakeIn(enterGap)
	return d.enter(ctx, false)
}

// tookPasteUnreported recognises a turn that the agent left out, and that ended with the same status as the one before.
// Only the box shows it, so no person may have emptied that.
func (d *Driver) tookPasteUnreported() bool {
	hasLeftBox := d.paste.filledBox && d.readBox() == agents.BoxEmpty && !d.person.hasTouchedPrompt()
	return d.profile.SkipsShortTurns && d.view.takesMessage() && hasLeftBox
}

func (d *Driver) finishPaste(beganTurn bool) error {
	now := d.status()
	if now.Activity == worker.InError && d.view.OnScreen && !now.Retrying {
		// The box empties before the old error scrolls away. If the error stays, it counts as a new one.
		now.Activity, now.Detail = worker.Busy, ""
	}
	if err := d.paste.message.Finish(beganTurn, now); err != nil {
		return err
	}
	d.paste = nil
	d.stateAt = time.Now()
	return nil
}
