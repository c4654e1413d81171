package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// runAgent runs the worker's agent until it ends by itself or is stopped.
func (h *host) runAgent(w *ledger.Worker) error {
	profile, err := agents.Lookup(w.Spec.Agent, h.settings.Agents)
	if err != nil {
		return err
	}
	for {
		relaunch, err := h.runAgentOnce(profile)
		if !relaunch {
			return err
		}
	}
}

// runAgentOnce starts the agent and drives it. relaunch is true if the driver ended it, to have it started again.
func (h *host) runAgentOnce(profile *agents.Profile) (relaunch bool, err error) {
	w, err := h.prepare(worker.Launching, func(e ledger.Edit) error {
		if !e.Conversation.Begun {
			e.Conversation = worker.Conversation{ID: profile.NewSession(), Since: time.Now()}
		}
		e.Launch.CanInterrupt = len(profile.Interrupt) > 0
		return e.OpenBlankRound()
	})
	if err != nil {
		return false, err
	}
	options := agents.Launch{
		Model: w.Spec.Model, Mode: agents.EffectiveMode(w.Spec.PermissionMode, w.Sandboxed()), Args: w.Spec.Args,
		Dispatch: w.Spec.MayDispatch(), Review: w.Spec.Kind == worker.KindReview, Checks: w.Spec.Check,
		Bin: w.Ledger.BinPath(), Reports: w.ReportsDir(), Worktree: w.Worktree(), Dir: w.Spec.Dir,
		Private: workspace.AgentFiles(w), Sandbox: workspace.AgentSandbox(w),
		Session: w.Conversation.ID, Resume: w.Conversation.Begun,
	}
	if err := proc.CheckSubfolder(w.Worktree(), w.Spec.Dir); err != nil {
		return false, err
	}
	argv, env, err := profile.Command(options)
	if err != nil {
		return false, err
	}
	root, err := h.start(w, workspace.Program{Argv: argv, Subfolder: w.Spec.Dir, Vars: env})
	if err != nil {
		return false, err
	}
	h.recordAgent(root, func(ledger.Edit) {})
	d := newDriver(h, profile, options, root)
	err = h.waitForExit(root, func(ctx context.Context) {
		h.listeners.Go(func() { h.listen(ctx, w.Spec, d.wake) })
		go h.followConversation(ctx, profile, d.turnEnded)
		wait := h.enforceLimits(ctx, root, d.limitsMayApply)
		d.drive(ctx)
		wait()
	})
	return d.relaunching, err
}

// relaunchForChecks ends an idle agent whose checks have changed, because it reads its permissions only at start-up.
// If its conversation cannot be resumed, the agent is left running, and will ask before it runs a new check.
func (d *driver) relaunchForChecks(w *ledger.Worker) error {
	if !d.profile.NeedsRelaunch(d.options, w.Spec.Check) {
		return nil
	}
	release := d.pane.Hold()
	defer release()
	if !d.stillAtPrompt() {
		return nil
	}
	found, err := d.profile.Refresh(searchFor(w))
	if err != nil && w.Conversation.Begun {
		log.Printf("the agent is not restarted for its new checks: %v", err)
		d.options.Checks = w.Spec.Check
		return nil
	}
	err = d.update(func(e ledger.Edit) error {
		e.SetTranscript(found.ID, found.Path)
		// A sender that found a dead agent in the record would wait for this host to exit.
		launch := d.launch
		launch.CanInterrupt = e.Launch.CanInterrupt
		e.Launch = &launch
		return nil
	})
	if err != nil {
		return err
	}
	d.relaunching = true
	d.endTree(d.agent)
	return nil
}
