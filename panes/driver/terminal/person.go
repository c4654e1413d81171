package terminal

import (
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const (
	// After a person's Enter, the agent's old state lingers. Nothing is typed until a turn begins or this has passed.
	submitQuiet = 2 * time.Second
	// A line that has begun no turn by now was not a prompt. It may have been a slash command.
	submitExpiry = 15 * time.Second
	// keyEcho is the time that an agent gets to draw the effect of a key, before its prompt box is trusted.
	keyEcho = time.Second
)

// A person is whoever types in the pane. Lock order is mu, then the host's locks.
type person struct {
	mu        sync.Mutex
	draft     screen.Draft // what the keys suggest that the prompt box holds
	sawPrompt bool         // the agent has been at its prompt, so keys on an unknown screen may reach its box
	// keyAt is the time of the last key. It is zero if a turn has begun from the prompt since, which shows that the
	// keys left nothing behind.
	keyAt     time.Time
	box       agents.Box  // what the screen shows of the prompt box; BoxUnseen until keyEcho has passed
	submitted *submission // the last line, until it is known whether it began a turn
}

// A submission is the moment of a person's Enter.
type submission struct {
	at        time.Time
	view      view
	openRound func() error
}

// hasDraft reports whether the prompt box may hold a person's text.
func (p *person) hasDraft() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.draft.Dirty() || p.box == agents.BoxFilled
}

func (p *person) hasTouchedPrompt() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.keyAt.IsZero()
}

func (p *person) hasSubmitted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.submitted != nil
}

// recheckBox keeps messages back until the prompt box is seen to be empty, as after a person's key.
func (p *person) recheckBox() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keyAt = time.Now()
	p.box = agents.BoxUnseen
}

// forgetKeys is for when the host pastes. The turn that it begins must not be taken for the person's.
func (p *person) forgetKeys() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.submitted = nil
	p.keyAt = time.Time{}
	p.box = agents.BoxUnseen
}

// noKeys matches input that has only focus and mouse reports.
var noKeys = text.Pattern(`^(\x1b\[([IO]|<[\d;]+[Mm]))*$`)

// onInput sees a person's input just before the agent does.
func (d *Driver) onInput(input []byte) {
	v, p := d.readView(), &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	state := screen.Idle
	switch {
	case v.State == agents.Dialog, v.State == agents.Unknown && !p.sawPrompt:
		state = screen.Blocked
	case v.State == agents.Busy:
		state = screen.Working
	}
	submitted := p.draft.Feed(input, state)
	// Keys at a dialog count once there is a prompt: those that follow the answer may reach its box.
	if state == screen.Blocked && !p.sawPrompt || noKeys().Match(input) {
		return
	}
	p.sawPrompt = true
	p.keyAt = time.Now()
	if submitted {
		p.submitted = nil
		if openRound := d.host.PersonSubmits(); openRound != nil {
			p.submitted = &submission{time.Now(), v, openRound}
		}
	}
	d.host.Wake()
}

// personHidesPrompt checks the prompt box after a person's keys, and reports whether something else is in its place.
// Keys alone cannot tell: Esc may or may not put the last prompt back, and other keys open menus.
func (d *Driver) personHidesPrompt() bool {
	p := &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keyAt.IsZero() || !d.canReadBox {
		return false
	}
	box := d.readBox()
	if d.alarm.ElapsedOrWake(p.keyAt, keyEcho) {
		p.box = box
		if box == agents.BoxEmpty {
			p.draft = screen.Draft{}
		}
	} else if box != agents.BoxFilled {
		p.box = agents.BoxUnseen
	}
	return box == agents.BoxUnseen
}

// personBusy reports whether a person has text in the prompt box, or has only just pressed a key.
func (d *Driver) personBusy() bool {
	p := &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sawPrompt = p.sawPrompt || d.wasReady
	switch {
	case p.draft.Dirty(), p.box == agents.BoxFilled:
		return true
	case p.submitted != nil && !d.alarm.ElapsedOrWake(p.submitted.at, submitQuiet):
		return true
	}
	boxIsUnchecked := d.canReadBox && !p.keyAt.IsZero() && p.box != agents.BoxEmpty
	if boxIsUnchecked {
		d.alarm.WakeIn(keyEcho)
	}
	return boxIsUnchecked || !d.alarm.ElapsedOrWake(p.keyAt, keyEcho)
}

// openPersonRound opens a round once a person's line has begun a turn.
func (d *Driver) openPersonRound() error {
	p := &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	line := p.submitted
	if line == nil || d.paste != nil {
		return nil
	}
	isPrompt := line.view.State == agents.Busy || d.view.beganTurn(line.view)
	if !isPrompt {
		if d.alarm.ElapsedOrWake(line.at, submitExpiry) {
			p.submitted = nil
		}
		return nil
	}
	if err := line.openRound(); err != nil {
		return err
	}
	p.submitted = nil
	p.box = agents.BoxUnseen
	d.lastTyped = ""
	d.noteTurnBegan(line.view)
	enterWasLastKey := !p.keyAt.After(line.at) && !p.draft.Dirty()
	if enterWasLastKey && line.view.takesMessage() {
		p.keyAt = time.Time{}
	}
	return nil
}
