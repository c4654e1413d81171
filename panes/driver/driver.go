// Package driver says what a host needs from whatever runs a worker. The host owns the rounds, and writes the record.
// A driver owns the agent: it knows how to start it, what it is doing, and how to give it a text. Each package below
// this one is a driver.
package driver

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// A Driver serves one start of a worker's program. If it is not also an Agent, that start delivers its only message.
type Driver interface {
	// Program returns what to run in the pane. An Agent is given no message.
	Program(w *ledger.Worker, message string) (workspace.Program, error)
}

// An Agent takes messages while it runs. One goroutine calls every method but Conversation.
type Agent interface {
	Driver
	// NewConversation returns an id for a new conversation, or "" if the agent chooses its own.
	NewConversation() string
	// Conversation finds the conversation that the agent now writes to.
	Conversation(w *ledger.Worker) (id, transcript string, err error)
	CanInterrupt() bool

	// Begin is called once the program runs. The host then calls Look at the alarm, and after each value from Changed.
	Begin(host Host, alarm *Alarm)
	Changed() <-chan struct{}
	// Look carries on with a message that is under way, and says what the agent is doing.
	Look(ctx context.Context) (Status, error)
	// Send begins to deliver a message. It does nothing if the agent is no longer at its prompt.
	Send(ctx context.Context, m Message) error
	// Interrupt ends the turn, if there is one. It is called again after each Look, until the agent is at its prompt.
	Interrupt(ctx context.Context) error
	// LastWords says why the program has ended, if it said so.
	LastWords() string
	// RestartIfOutdated calls restart if the agent is at its prompt, and would not know the worker's checks otherwise.
	RestartIfOutdated(w *ledger.Worker, restart func(id, transcript string) error) error
}

// A Host is told what a person does. Any goroutine may call it.
type Host interface {
	Wake()
	// PersonSubmits is called before the agent gets a person's line. If that begins a turn, Look must call openRound.
	// openRound is nil if the person has only submitted the host's own message.
	PersonSubmits() (openRound func() error)
}

// A Message is the host's side of one delivery. The driver calls Take, Submit and Finish in that order, from Send or
// Look, and does not go past one that fails.
type Message interface {
	// Take records the message as typed, and returns its text. There is nothing to send if that is empty.
	// The agent must be at its prompt, and the text must be given to it only once.
	Take(now Status) (text string, err error)
	// Submit opens the message's round. Until it has, the agent must not be able to act on the text.
	Submit() error
	// Progress says what the record shows. A person may have submitted the text, and a report proves a turn.
	Progress() (maySeeTurn, hasReported bool, err error)
	// Finish records that the message began a turn, or that the driver has given up waiting for one.
	Finish(beganTurn bool, now Status) error
}

// Status is what an agent is doing. The first group of fields is recorded: see worker.Launch.
type Status struct {
	Activity worker.Activity
	Detail   string
	Retrying bool
	ResetsAt time.Time
	Turns    int
	Draft    bool

	Since        time.Time // when it last changed what it does
	MayGoOnUntil time.Time // until then, it may go back to work without a message
	TurnIsOver   bool      // and no line of a person's may be about to begin another
	AtPrompt     bool      // it takes a message now, and no person is writing one
}

// An Alarm is when a host takes its next step, if nothing happens before.
type Alarm struct{ At time.Time }

// WakeIn makes the alarm ring after span, at the latest.
func (a *Alarm) WakeIn(span time.Duration) {
	if due := time.Now().Add(span); due.Before(a.At) {
		a.At = due
	}
}

// ElapsedOrWake reports whether span has passed since from. If not, the alarm rings when it has.
func (a *Alarm) ElapsedOrWake(from time.Time, span time.Duration) bool {
	left := time.Until(from.Add(span))
	if left > 0 {
		a.WakeIn(left)
	}
	return left <= 0
}
