package host

import (
	"context"
	"log"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/screen"
)

const (
	// lookEvery paces the reading of a screen that keeps changing.
	lookEvery = 25 * time.Millisecond
	// An unknown screen that stays still this long is taken for a dialog.
	lostAtLaunch = 8 * time.Second
	lostLater    = time.Minute
	// rereadEvery finds a message whose sender could not reach the socket, as from a sandbox.
	rereadEvery = 15 * time.Second
	retryEvery  = time.Second
)

// A driver watches an agent, records what it does, and types to it. All but person belongs to one goroutine.
type driver struct {
	*host
	profile   *agents.Profile
	spec      ledger.Spec
	agent     proc.Process
	patterned bool          // its prompt is known by a pattern from the settings
	news      chan struct{} // the ledger or a person has done something
	person    person

	view     view
	since    time.Time // when view.State last changed
	quiet    time.Time // when the last output was seen
	settled  bool      // the state before this one was neither a launch nor a dialog
	resuming bool      // it was launched on an earlier conversation
	launched bool      // the agent has been at its prompt
	recorded observation
	flight   *flight
	worker   *ledger.Worker // as last read; nil when it may have changed
	alarm    time.Time
	noted    sync.Once

	supervising bool           // it has workers to wait for
	supervised  *ledger.Worker // the reading of worker for which that was found
}

// A view is one look at the pane.
type view struct {
	agents.Reading
	signals screen.Signals
	output  int64
}

// An observation is the part of a view that is stored.
type observation struct {
	activity ledger.Activity
	detail   string
	turns    int
	draft    bool
}

func newDriver(h *host, profile *agents.Profile, spec ledger.Spec, agent ledger.Process) *driver {
	d := &driver{host: h, profile: profile, spec: spec, news: make(chan struct{}, 1), since: time.Now(), quiet: time.Now()}
	d.agent, d.patterned = proc.Process(agent), h.settings.Agents[profile.Name].Ready != ""
	d.recorded.activity = ledger.Launching
	h.pane.OnInput(d.onInput)
	return d
}

func (d *driver) drive(ctx context.Context) {
	timer := time.NewTimer(0)
	for {
		d.alarm = time.Now().Add(rereadEvery)
		if err := d.step(ctx); err != nil && ctx.Err() == nil {
			log.Print(err) // a full disk, say: nothing is typed that could not be recorded
			d.wakeAt(time.Now().Add(retryEvery))
		}
		// While an agent says that it works, its drawing is of no interest.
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
			d.awaitSender()
		case <-d.news:
		case <-timer.C:
		}
		d.worker = nil
	}
}

// awaitSender waits for whoever poked to finish. A sender pokes while it holds the lock and before it publishes, so
// that being killed cannot leave a message that nobody was told of.
func (d *driver) awaitSender() {
	_, _ = d.ref.Update(context.TODO(), func(ledger.Edit) error { return ledger.ErrUnchanged })
}

func (d *driver) step(ctx context.Context) error {
	d.look()
	// The flight comes first: a person's prompt may follow a turn so short that both are seen in one look.
	if d.flight != nil {
		if err := d.follow(ctx); err != nil {
			return err
		}
	}
	if err := d.followPerson(); err != nil {
		return err
	}
	if err := d.observe(ctx); err != nil || d.flight != nil || !d.atPrompt() {
		return err
	}
	return d.typeNext(ctx)
}

func (d *driver) read() view {
	v := view{output: d.pane.Output()}
	d.pane.Look(func(s *screen.Screen) {
		v.signals = s.Signals()
		v.Reading = d.profile.Classify(v.signals, s.Text)
	})
	return v
}

func (d *driver) look() {
	v, now := d.read(), time.Now()
	if v.Empty && d.resuming && !d.launched {
		v.State = agents.Unknown
	}
	if v.State != d.view.State || v.signals.Turns != d.view.signals.Turns {
		d.since, d.worker = now, nil
		d.settled = d.view.State != agents.Unknown && d.view.State != agents.Dialog
	}
	if v.output != d.view.output {
		d.quiet = now
	}
	if v.State != agents.Unknown && !d.launched {
		if d.profile.ReadsScreen(v.signals) {
			d.pane.SetMinSize(80, 24)
		}
		d.launched = v.State == agents.Ready
	}
	d.view = v
}

// lasted reports whether span has passed since from, and if not, has the driver woken when it has.
func (d *driver) lasted(from time.Time, span time.Duration) bool {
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

// believed reports whether the present state is more than a passing frame. An agent's own word is taken at once only
// after a turn: at launch, and after one dialog, another may be about to open.
func (d *driver) believed() bool {
	return !d.view.OnScreen && d.settled || d.lasted(d.since, agents.Hold)
}

// atPrompt reports positive evidence that the agent takes a message now, and that no person is writing one.
func (d *driver) atPrompt() bool {
	return (d.view.State == agents.Ready || d.view.State == agents.Error) && d.believed() && !d.personBusy()
}

func (d *driver) observation() observation {
	o := d.recorded
	o.turns, o.draft = d.view.signals.Turns, d.person.drafting()
	set := func(activity ledger.Activity) { o.activity, o.detail = activity, d.view.Detail }
	switch state := d.view.State; {
	case state == agents.Busy:
		set(ledger.Busy)
	case state == agents.Dialog:
		set(ledger.AtDialog)
	case state == agents.Error:
		set(ledger.InError)
	case state == agents.Ready && d.believed():
		set(ledger.Idle)
	case state == agents.Unknown && !o.draft && d.lasted(d.quiet, d.patience()):
		o.activity, o.detail = ledger.UnknownScreen, d.lastLine()
	}
	return o
}

func (d *driver) patience() time.Duration {
	if d.launched {
		return lostLater
	}
	return lostAtLaunch
}

func (d *driver) lastLine() (line string) {
	d.pane.Look(func(s *screen.Screen) { line = s.Text() })
	return strings.TrimSpace(line[strings.LastIndexByte(line, '\n')+1:])
}

// observe stores what has changed.
func (d *driver) observe(ctx context.Context) error {
	o := d.observation()
	if o == d.recorded {
		return nil
	}
	if err := d.update(func(e ledger.Edit) error { return d.store(e, o) }); err != nil {
		return err
	}
	if d.recorded = o; d.worker.Conversation.Begun {
		d.noted.Do(func() { go d.noteConversation(ctx, d.profile) })
	}
	return nil
}

// store edits the record to agree with o, or returns ErrUnchanged.
func (d *driver) store(e ledger.Edit, o observation) error {
	run, round, now := e.Launch, e.Current(), time.Now()
	turned := o.turns != run.Turns
	if !turned && o == (observation{run.Activity, run.Detail, run.Turns, run.Draft}) {
		return ledger.ErrUnchanged
	}
	if turned || o.activity != run.Activity {
		if run.Stalled() && round != nil {
			round.Stalls = append(round.Stalls, ledger.Span{From: run.Since, To: now})
		}
		run.Since = now
	}
	// A turn that begins after the wait for it was given up still confirms the message.
	if turned && round != nil && round.Unconfirmed && round.RemindedAt.IsZero() {
		round.Unconfirmed, round.StartedAt = false, now
	}
	run.Activity, run.Detail, run.Turns, run.Draft = o.activity, o.detail, o.turns, o.draft
	return nil
}

func (d *driver) update(edit func(ledger.Edit) error) (err error) {
	if d.worker, err = d.ref.Update(context.TODO(), edit); err != nil {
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
