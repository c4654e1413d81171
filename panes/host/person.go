package host

import (
	"context"
	"log"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const (
	// After a person's Enter, the agent's old state lingers. Nothing is typed until a turn begins or this has passed.
	submitQuiet = 2 * time.Second
	// A line that has begun no turn by now was no prompt: a slash command, say.
	submitExpiry = 15 * time.Second
)

// A person is whoever types in the pane.
type person struct {
	mu        sync.Mutex
	draft     screen.Draft
	prompted  bool        // the agent has been seen at its prompt, so keys on an unknown screen may reach its line
	submitted *submission // the last line, until it is known to be a prompt or not
}

type submission struct {
	then *ledger.Worker
	view view
}

func (p *person) drafting() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.draft.Dirty()
}

// onInput sees a person's keys just before the agent does.
func (d *driver) onInput(input []byte) {
	v, p := d.read(), &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	state := screen.Idle
	switch {
	case v.State == agents.Dialog, v.State == agents.Unknown && !p.prompted:
		state = screen.Blocked
	case v.State == agents.Busy:
		state = screen.Working
	}
	p.prompted = p.prompted || state != screen.Blocked
	was := p.draft.Dirty()
	submitted := p.draft.Feed(input, state)
	if submitted {
		p.submitted = &submission{d.ref.Load(), v}
		d.adoptPaste(p.submitted.then)
	}
	if submitted || was != p.draft.Dirty() {
		notify(d.news)
	}
}

// adoptPaste opens the round of a message that was pasted but not yet entered, for the person's Enter submits it.
func (d *driver) adoptPaste(w *ledger.Worker) {
	if round := w.Current(); round == nil || !round.OpenedAt.IsZero() || round.TypedAt.Before(d.run.At) {
		return
	}
	d.person.submitted = nil
	if _, err := d.ref.Update(context.TODO(), openRound); err != nil {
		log.Print(err)
	}
}

// personBusy reports whether a person has a line in the making, or has only just submitted one.
func (d *driver) personBusy() bool {
	p := &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prompted = p.prompted || d.launched
	return p.draft.Dirty() || p.submitted != nil && !d.lasted(p.submitted.then.SeenAt, submitQuiet)
}

// followPerson opens a round once a person's line has proved to be a prompt.
func (d *driver) followPerson() error {
	p := &d.person
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.submitted
	switch {
	case s == nil, d.flight != nil:
		return nil
	case s.view.State == agents.Busy || d.view.began(s.view):
		if err := d.update(func(e ledger.Edit) error { return e.OpenByPerson(s.then) }); err != nil {
			return err
		}
	case !d.lasted(s.then.SeenAt, submitExpiry):
		return nil
	}
	p.submitted = nil
	return nil
}

// forget drops a person's line that began no turn, so that the turn which the host begins is not taken for theirs.
func (p *person) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.submitted = nil
}
