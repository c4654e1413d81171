package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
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

// CheckPaths keeps a restricted caller from having a file read or written that is not in the checkout, or in its own worktree.
func (s Session) CheckPaths(ctx context.Context, paths ...string) error {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" || path == "-" })
	if !s.Restricted || len(paths) == 0 {
		return nil
	}
	a, err := Open(ctx, s)
	if err != nil {
		return err
	}
	folders := []string{a.Repo.Main}
	if own, err := worktree.Open(ctx, s.OwnRepoPath); err == nil {
		folders = append(folders, own.Here)
	}
	if a.Caller != nil {
		caller := a.Caller.Load()
		folders = append(folders, caller.Worktree(), caller.ReportsDir())
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	isInside := func(path string) bool {
		if !filepath.IsAbs(path) {
			path = here + "/" + path
		}
		path, _ = sandbox.Mounts{}.Resolve(path)
		return slices.ContainsFunc(folders, func(folder string) bool {
			folder, _ = sandbox.Mounts{}.Resolve(folder)
			name, isUnder := strings.CutPrefix(path+"/", folder+"/")
			return folder != "" && isUnder && !slices.Contains(strings.Split(name, "/"), ".git")
		})
	}
	for _, path := range paths {
		// After a link, ".." leads one way for the kernel and another for filepath.Clean.
		if !isInside(path) || !isInside(filepath.Clean(path)) {
			return apperr.Errorf("without --allow-unsafe, the MCP server takes only files in the checkout, and %s is not one", text.Quote(path)).
				WithHint("put the file in the checkout, or give its text as the prompt")
		}
	}
	return nil
}
