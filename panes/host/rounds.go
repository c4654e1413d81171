package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/driver"
)

const (
	// lookEvery paces the looks at an agent that keeps changing.
	lookEvery = 25 * time.Millisecond
	// rereadEvery finds a message whose sender could not reach the socket, as from a sandbox.
	rereadEvery = 15 * time.Second
	retryEvery  = time.Second
)

// rounds runs the round protocol with one start of an agent, and records what its driver sees. One goroutine owns
// every field but person.
type rounds struct {
	*host
	agent          driver.Agent
	process        worker.Process
	wake           chan struct{} // the ledger or a person has done something
	turnEnded      chan struct{} // for followConversation
	limitsMayApply chan struct{} // for enforceLimits
	person         person

	alarm       driver.Alarm
	status      driver.Status // as last seen
	recorded    observation
	worker      *ledger.Worker // as last read; nil when it may have changed
	sending     bool           // the driver has taken a message, and not finished it
	relaunching bool

	attended   bool      // a person is at the pane
	attendedAt time.Time // when that last changed
	heldReport string    // see worker.Launch.HeldReport

	hasOpenChildren bool
	childrenReadFor *ledger.Worker // the value of worker when hasOpenChildren was worked out
}

func newRounds(h *host, agent driver.Agent, process worker.Process) *rounds {
	r := &rounds{
		host: h, agent: agent, process: process, recorded: observation{activity: worker.Launching},
		wake: make(chan struct{}, 1), turnEnded: make(chan struct{}, 1), limitsMayApply: make(chan struct{}, 1),
	}
	agent.Begin(r, &r.alarm)
	return r
}

func (r *rounds) Wake() { async.Notify(r.wake) }

// drive takes a step whenever something may have changed, until ctx ends.
func (r *rounds) drive(ctx context.Context) {
	timer := time.NewTimer(0)
	for !r.relaunching {
		r.alarm.At = time.Now().Add(rereadEvery)
		if err := r.step(ctx); err != nil && ctx.Err() == nil {
			log.Print(err) // such as a full disk: nothing is typed that could not be recorded
			r.alarm.WakeIn(retryEvery)
		}
		if r.current().LimitsApply() {
			async.Notify(r.limitsMayApply)
		}
		timer.Reset(time.Until(r.alarm.At))
		select {
		case <-ctx.Done():
			return
		case <-r.agent.Changed():
			time.Sleep(lookEvery)
			continue
		case <-r.pane.Poked():
			r.waitForSender()
		case <-r.pane.AttendanceChanged():
		case <-r.wake:
		case <-timer.C:
		}
		r.worker = nil
	}
}

// waitForSender takes and releases the worker's lock. A sender pokes while it holds that lock, before it writes its
// message, so that a killed sender cannot leave a message that the host was not told of.
func (r *rounds) waitForSender() {
	_, _ = r.dir.Update(context.TODO(), func(ledger.Edit) error { return ledger.ErrUnchanged })
}

func (r *rounds) step(ctx context.Context) error {
	linesBefore := r.person.lines.Load()
	status, err := r.agent.Look(ctx)
	if !status.Since.Equal(r.status.Since) {
		r.worker = nil
	}
	r.status = status
	if err != nil {
		return err
	}
	r.followAttendance()
	if err := r.observe(status, nil); err != nil || r.sending {
		return err
	}
	if err := r.restoreReport(ctx, linesBefore); err != nil {
		return err
	}
	switch w := r.current(); {
	case w.LoadErr != nil || !w.StoppedAt.IsZero(): // every reader reports damage, and the agent and its pane go on
	case status.AtPrompt:
		return r.sendNext(ctx, w)
	case len(w.Queue) > 0 && w.Queue[0].Interrupt:
		return r.agent.Interrupt(ctx)
	}
	return nil //nolint:nilerr // see the first case
}

// current returns the worker as last read, or reads it.
func (r *rounds) current() *ledger.Worker {
	if r.worker == nil {
		r.worker = r.dir.Load()
	}
	return r.worker
}

// update edits the record, and the change survives a power cut.
func (r *rounds) update(edit func(ledger.Edit) error) error {
	return r.keepWorker(r.dir.Update(context.TODO(), edit))
}

// updateObserved is update for facts that end with the agent's process.
func (r *rounds) updateObserved(edit func(ledger.Edit) error) error {
	return r.keepWorker(r.dir.UpdateObserved(context.TODO(), edit))
}

func (r *rounds) keepWorker(w *ledger.Worker, err error) error {
	r.worker = w
	if err != nil {
		r.worker = nil
	}
	return err
}
