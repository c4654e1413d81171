package app

import (
	"cmp"
	"context"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// checkRepository keeps a restricted caller out of a repository that it may have made itself. Git would run the
// commands in its config.
func (s Session) checkRepository(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger) error {
	if !s.Restricted || l.Exists() {
		return nil
	}
	if own, err := worktree.Open(ctx, s.OwnRepoPath); err == nil && own.Common == repo.Common {
		return nil
	}
	return apperr.Errorf("without --allow-unsafe, the MCP server works only in its own repository and in those where wavedeck is in use").
		WithKind(apperr.NeedsPerson).WithHint(`ask a person to run "wavedeck trust" in %s`, l.Checkout)
}

// allowed returns what the caller may run outside a sandbox, or nil if it is not restricted.
func (a *App) allowed(s settings.Settings) *briefs.Allowed {
	if !a.Restricted {
		return nil
	}
	var caller worker.Spec
	if a.Caller != nil {
		caller = a.Caller.Load().Spec
	}
	defaultAgent := ""
	if profile, err := agents.Lookup("", s.Agents); err == nil {
		defaultAgent = profile.Name
	}
	return new(briefs.AllowedBy(s, defaultAgent, caller))
}

// A workerChange is what a caller asks of a worker that exists.
type workerChange struct {
	AgentChange
	checks  []string
	hasText bool
}

// checkRestricted returns an error if a restricted caller would get a command of its own run outside a sandbox.
func (a *App) checkRestricted(asked workerChange, workers ...*ledger.Worker) error {
	if !a.Restricted {
		return nil
	}
	s, err := a.Settings()
	if err != nil {
		return err
	}
	allowed := a.allowed(s)
	for _, w := range workers {
		if w.Spec.Sandbox {
			continue
		}
		err := cmp.Or(allowed.Checks(asked.checks, w.Spec.Check),
			allowed.Agent(asked.Agent), allowed.Model(asked.Model), allowed.Mode(asked.PermissionMode))
		if err == nil && asked.hasText {
			err = allowed.Message(w.Spec.FixedKeys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
