package host

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/driver"
	"github.com/wavedeck/wavedeck/panes/driver/command"
	"github.com/wavedeck/wavedeck/panes/driver/terminal"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// driverOf returns a driver for one start of the worker's program. No other code of the host knows which there are.
func (h *host) driverOf(w *ledger.Worker) (driver.Driver, error) {
	if w.Spec.Plain() {
		return command.Driver{}, nil
	}
	return terminal.New(w, h.settings.Agents, h.pane)
}

// run runs the worker's program until it ends by itself or is stopped.
func (h *host) run(w *ledger.Worker) error {
	for {
		d, err := h.driverOf(w)
		if err != nil {
			return err
		}
		agent, takesMessages := d.(driver.Agent)
		if !takesMessages {
			return h.runWithMessage(d)
		}
		if relaunch, err := h.runAgent(agent); !relaunch {
			return err
		}
	}
}

// runWithMessage runs a program whose start is the delivery of its one queued message.
func (h *host) runWithMessage(d driver.Driver) error {
	var program workspace.Program
	w, err := h.prepare(worker.Busy, func(e ledger.Edit) error {
		if len(e.Queue) == 0 {
			return errors.New("its message was cancelled")
		}
		text, err := e.Text(e.Queue[0])
		if err != nil {
			return err
		}
		if program, err = d.Program(e.Worker, text); err != nil {
			return err
		}
		if err := e.BeginTyping(); err != nil {
			return err
		}
		return e.OpenRound()
	})
	if err != nil {
		return err
	}
	h.beginTurn()
	root, err := h.start(w, program)
	if err != nil {
		return err
	}
	h.recordAgent(root, func(e ledger.Edit) { e.Current().StartedAt = time.Now() })
	return h.waitForExit(root, func(ctx context.Context) {
		h.listeners.Go(func() { h.listen(ctx, w.Spec, nil) })
		h.enforceLimits(ctx, root, nil)
	})
}

// runAgent starts the agent and runs its rounds. relaunch is true if the host ended it, to start it again.
func (h *host) runAgent(agent driver.Agent) (relaunch bool, err error) {
	w, err := h.prepare(worker.Launching, func(e ledger.Edit) error {
		if !e.Conversation.Begun {
			e.Conversation = worker.Conversation{ID: agent.NewConversation(), Since: time.Now()}
		}
		e.Launch.CanInterrupt = agent.CanInterrupt()
		return e.OpenBlankRound()
	})
	if err != nil {
		return false, err
	}
	defer workspace.AgentHome(w).KeepLogin(h.signalCtx, w.Spec.Agent)()
	program, err := agent.Program(w, "")
	if err != nil {
		return false, err
	}
	root, err := h.start(w, program)
	if err != nil {
		return false, err
	}
	h.recordAgent(root, func(ledger.Edit) {})
	r := newRounds(h, agent, root)
	err = h.waitForExit(root, func(ctx context.Context) {
		h.listeners.Go(func() { h.listen(ctx, w.Spec, r.wake) })
		go h.followConversation(ctx, agent, r.turnEnded)
		var enforcing sync.WaitGroup
		enforcing.Go(func() { h.enforceLimits(ctx, root, r.limitsMayApply) })
		r.drive(ctx)
		enforcing.Wait()
	})
	if why := agent.LastWords(); err != nil && why != "" {
		err = fmt.Errorf("an error: %s", why) // the status is only that of the program which said so
	}
	return r.relaunching, err
}

// relaunch ends the agent, to have it started again on the given conversation.
func (r *rounds) relaunch(id, transcript string) error {
	if !proc.Process(r.process).Alive() {
		return nil
	}
	err := r.update(func(e ledger.Edit) error {
		e.SetTranscript(id, transcript)
		// A sender that found a dead agent in the record would wait for this host to exit.
		launch := r.launch
		launch.CanInterrupt = e.Launch.CanInterrupt
		e.Launch = &launch
		return nil
	})
	if err != nil {
		return err
	}
	r.relaunching = true
	r.endTree(r.process)
	return nil
}

// followConversation records where the conversation is, each time that stale gets a value. A wrapper's folder can be
// found only while the agent runs, and /clear replaces the conversation. An agent does not say when it has saved a
// conversation, so a failed search is repeated at growing intervals.
func (h *host) followConversation(ctx context.Context, agent driver.Agent, stale <-chan struct{}) {
	const firstDelay, longestDelay = 50 * time.Millisecond, 5 * time.Minute
	var delay time.Duration
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-stale:
			delay = firstDelay
			due = time.After(delay)
		case <-due:
			delay *= 3
			if !h.recordConversation(ctx, agent) && delay < longestDelay {
				due = time.After(delay)
			}
		}
	}
}

// recordConversation reports whether the conversation was found and recorded.
func (h *host) recordConversation(ctx context.Context, agent driver.Agent) bool {
	id, transcript, err := agent.Conversation(h.dir.Load())
	if err != nil {
		return false
	}
	_, err = h.dir.Update(ctx, func(e ledger.Edit) error {
		isRecorded := e.Conversation.ID == id && e.Conversation.Transcript == transcript
		if isRecorded || ctx.Err() != nil {
			return ledger.ErrUnchanged
		}
		e.SetTranscript(id, transcript)
		return nil
	})
	if err != nil && ctx.Err() == nil {
		log.Print(err)
	}
	return err == nil
}
