// Package terminal drives an agent through its own interface: it reads the screen, pastes, and presses keys. It types
// only on positive evidence that the agent is at its prompt, and never over a person's text.
package terminal

import (
	"cmp"
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/driver"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// lookEvery is how soon the screen is read again while something is expected of it.
const lookEvery = 25 * time.Millisecond

// Driver is the driver.Agent of an agent with a profile. The host's goroutine owns every field but person.
type Driver struct {
	dir             ledger.WorkerDir
	pane            *pane.Pane
	profile         *agents.Profile
	hasReadyPattern bool // its prompt is known by a pattern from the settings
	options         agents.Launch
	host            driver.Host
	alarm           *driver.Alarm
	person          person

	view         view
	stateAt      time.Time // when view.State last changed
	outputAt     time.Time // when output was last seen
	afterTurn    bool      // the state before this one was neither unknown nor a dialog
	wasReady     bool      // the agent has been at its prompt
	canReadBox   bool      // the profile has recognised this agent's prompt box
	boxEmptiedAt time.Time // when the agent took a prompt, if it has not been seen at work since
	reported     driver.Status

	paste         *pendingPaste
	lastTyped     string    // the text that began the latest turn; empty if a person began it
	interruptedAt time.Time // when the interrupt key was last pressed, until the agent is ready for the message
	withdrawn     string    // a text that an interruption took out of the conversation
}

// New returns the driver of the worker's agent, which is to run in p.
func New(w *ledger.Worker, defined map[string]settings.Agent, p *pane.Pane) (*Driver, error) {
	profile, err := agents.Lookup(w.Spec.Agent, defined)
	if err != nil {
		return nil, err
	}
	return &Driver{dir: w.WorkerDir, pane: p, profile: profile, hasReadyPattern: defined[profile.Name].Ready != ""}, nil
}

func (d *Driver) NewConversation() string { return d.profile.NewSession() }

func (d *Driver) CanInterrupt() bool { return len(d.profile.Interrupt) > 0 }

func (d *Driver) Conversation(w *ledger.Worker) (id, transcript string, err error) {
	found, err := d.profile.Refresh(workspace.ConversationOf(w))
	return found.ID, found.Path, err
}

func (d *Driver) Program(w *ledger.Worker, _ string) (workspace.Program, error) {
	home := workspace.AgentHome(w)
	d.options = agents.Launch{
		Model: w.Spec.Model, Mode: cmp.Or(w.Spec.PermissionMode, home.DefaultMode), Args: w.Spec.Args,
		Dispatch: w.Spec.MayDispatch(), Review: w.Spec.Kind == worker.KindReview, Checks: w.Spec.Check,
		Push: w.Spec.AutoPush && !w.Spec.Kind.ReadOnly(),
		Bin:  w.Ledger.BinPath(), Reports: w.ReportsDir(), Worktree: w.Worktree(), Dir: w.Spec.Dir,
		Home: home, Session: w.Conversation.ID, Resume: w.Conversation.Begun,
	}
	if err := proc.CheckSubfolder(w.Worktree(), w.Spec.Dir); err != nil {
		return workspace.Program{}, err
	}
	argv, env, err := d.profile.Command(d.options)
	return workspace.Program{Argv: argv, Subfolder: w.Spec.Dir, Vars: env}, err
}

func (d *Driver) Begin(host driver.Host, alarm *driver.Alarm) {
	d.host, d.alarm = host, alarm
	d.stateAt, d.outputAt = time.Now(), time.Now()
	d.reported.Activity = worker.Launching
	d.pane.OnInput(d.onInput)
}

func (d *Driver) Changed() <-chan struct{} {
	if d.view.State == agents.Busy && !d.profile.ReadsScreen(d.view.signals) {
		return d.pane.Signalled() // while an agent reports that it works, what it draws does not matter
	}
	return d.pane.Changed()
}

func (d *Driver) Look(ctx context.Context) (driver.Status, error) {
	d.look()
	// The paste comes first: a person's prompt may follow a turn so short that both are seen in one look.
	err := d.confirmPaste(ctx)
	if err == nil {
		err = d.openPersonRound()
	}
	if err == nil {
		err = d.clearRestoredPrompt(ctx)
	}
	return d.status(), err
}

func (d *Driver) LastWords() string { return d.profile.LastWords(d.readView().signals) }

// RestartIfOutdated is needed because an agent reads its permissions only at start-up. If its conversation cannot be
// resumed, the agent is left running, and will ask before it runs a new check.
func (d *Driver) RestartIfOutdated(w *ledger.Worker, restart func(id, transcript string) error) error {
	if !d.profile.NeedsRelaunch(d.options, w.Spec.Check) {
		return nil
	}
	release := d.pane.Hold()
	defer release()
	if !d.stillAtPrompt() {
		return nil
	}
	id, transcript, err := d.Conversation(w)
	if err != nil && w.Conversation.Begun {
		log.Printf("the agent is not restarted for its new checks: %v", err)
		d.options.Checks = w.Spec.Check
		return nil
	}
	return restart(id, transcript)
}
