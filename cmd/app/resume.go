package app

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// ResumeOptions say how a worker is resumed. The message may be empty.
type ResumeOptions struct {
	Message
	AgentChange
	Fresh bool          // spend an attempt on a new conversation
	Merge bool          // first merge the base into the worktree
	Wait  time.Duration // for the agent to reach its prompt; panes.DefaultWait if 0
}

// An AgentChange restarts a worker with another agent, model or permission mode. An empty field changes nothing.
type AgentChange struct{ Agent, Model, PermissionMode string }

// Resume is Send for a worker that may have ended. That worker is started again, on its own conversation.
func (a *App) Resume(ctx context.Context, w *ledger.Worker, o ResumeOptions) (*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "resume", w)
	if err != nil {
		return w, err
	}
	if err := a.checkRestricted(workerChange{AgentChange: o.AgentChange}, w); err != nil {
		return w, err
	}
	if changesCourse := o.Fresh || o.Merge || o.AgentChange != (AgentChange{}); !changesCourse && !o.isEmpty() {
		if err := a.checkNotEndlessRework(w); err != nil {
			return w, err
		}
	}
	delivery, err := a.deliveryOf(ctx, w, o.Message)
	if err != nil {
		return w, err
	}
	delivery.NewAgent, err = a.checkAgentChange(ctx, w, o.AgentChange)
	if err != nil {
		return w, err
	}
	delivery.Restart, delivery.Fresh, delivery.Timeout = true, o.Fresh, o.Wait
	delivery.SkipIfQueued = o.isEmpty()
	if w.Spec.Interactive && o.isEmpty() && !w.IsStalledOnError() {
		delivery.Text = worker.BlankText // the person will say what comes next
	}
	if o.Merge {
		if err := checkMayMerge(w); err != nil {
			return w, err
		}
		if err := land.FetchBase(ctx, a.Repo, w); err != nil {
			return w, err
		}
		if o.isEmpty() {
			delivery.Text = ""
		}
		delivery.BuildText = a.mergeBaseAndSay(ctx, delivery.Text)
	}
	if o.Fresh && delivery.NewAgent == nil {
		if err := a.escalate(w, &delivery); err != nil {
			return w, err
		}
	}
	return a.lifecycle().Deliver(ctx, w.WorkerDir, delivery)
}

// Approve is Resume with the approval of a worker's plan. It approves the plan in w, and none that has replaced it.
func (a *App) Approve(ctx context.Context, w *ledger.Worker, o ResumeOptions) (*ledger.Worker, error) {
	plan := w.Plan()
	if plan == nil {
		return w, apperr.Errorf("worker %q has no plan to approve: it is %s", w.Name, w.State())
	}
	o.approves = true
	if now := w.Load(); now.FinalID() != plan.ID {
		return now, apperr.Errorf("worker %q has moved on since that plan", w.Name).WithHint(`see "wavedeck show %s"`, w.Name)
	}
	return a.Resume(ctx, w, o)
}

// ResumeEach resumes several workers at once. It returns them as they then are.
func (a *App) ResumeEach(ctx context.Context, workers []*ledger.Worker, o ResumeOptions, approve bool) ([]*ledger.Worker, error) {
	if err := a.Authorize("resume", workers...); err != nil {
		return workers, err
	}
	if len(workers) > 1 && len(o.Scope.Owns) > 0 {
		return workers, apperr.Errorf("several workers cannot own the same files").WithHint("resume one at a time")
	}
	resume := a.Resume
	if approve {
		resume = a.Approve
	}
	resumed, errs := make([]*ledger.Worker, len(workers)), make([]error, len(workers))
	var resuming sync.WaitGroup
	for i, w := range workers {
		resuming.Go(func() { resumed[i], errs[i] = resume(ctx, w, o) })
	}
	resuming.Wait()
	return resumed, apperr.Join(errs)
}

// Resumable lists the caller's workers that are gone, or are stalled on an error.
func (a *App) Resumable() ([]*ledger.Worker, error) {
	workers, err := a.Ledger.ListOpen()
	return slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
		isDue := w.State() == worker.Gone || w.IsStalledOnError()
		return !isDue || a.Authorize("resume", w) != nil
	}), err
}

// checkAgentChange returns the worker's keys after the change, or nil if they stay as they are.
func (a *App) checkAgentChange(ctx context.Context, w *ledger.Worker, c AgentChange) (*worker.FixedKeys, error) {
	keys, err := c.applyTo(w)
	if keys == nil {
		return nil, err
	}
	p, err := a.newPreflight(ctx)
	if err != nil {
		return nil, err
	}
	if p.settings, err = workspace.Settings(ctx, w); err != nil {
		return nil, err
	}
	b := briefs.Brief{Name: w.Name, FixedKeys: *keys, TaskKeys: w.Spec.TaskKeys}
	b.Machine = w.MachineName()
	facts, err := p.checkAgent(ctx, b)
	switch {
	case err != nil:
		return nil, err
	case keys.NeedsNoPrompts(facts.Bypass):
	case facts.Bypass:
		a.Notify.Warnf("%s will bypass its permission prompts; a worktree is no sandbox", keys.Agent)
	case (facts.CannotEdit || facts.StopsAtEdit) && w.Spec.Kind.MustChange():
		a.Notify.Warnf("%s will not edit files unasked; pass a --permission-mode, such as acceptEdits", keys.Agent)
	}
	return keys, nil
}

// applyTo returns the worker's keys with the change, or nil if it changes nothing. A model and extra arguments belong
// to one agent, so a new agent does not inherit them.
func (c AgentChange) applyTo(w *ledger.Worker) (*worker.FixedKeys, error) {
	if c == (AgentChange{}) {
		return nil, nil
	}
	if w.Spec.Plain() {
		return nil, apperr.Errorf("worker %q is a plain command, which has no agent, model or permission mode", w.Name).
			WithHint("leave that out, or dispatch a new worker")
	}
	old, keys := w.Spec.FixedKeys, w.Spec.FixedKeys
	if c.Agent != "" && c.Agent != old.Agent {
		keys.Agent, keys.Model, keys.Args = c.Agent, "", nil
	}
	keys.Model = cmp.Or(c.Model, keys.Model)
	keys.PermissionMode = cmp.Or(c.PermissionMode, keys.PermissionMode)
	if keys.Agent == old.Agent && keys.Model == old.Model && keys.PermissionMode == old.PermissionMode {
		return nil, nil
	}
	return &keys, nil
}
