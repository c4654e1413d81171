package workspace

import (
	"context"
	"maps"
	"reflect"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// Settings returns the settings for a worker. It keeps the commands that it was dispatched with. A later change counts
// only if it is approved, and the main checkout is on the same branch: that is how a user mends a broken setup.
func Settings(ctx context.Context, w *ledger.Worker) (settings.Settings, error) {
	s, err := settings.InForce(w.Ledger)
	if len(s.Deps.Commands) == 0 {
		s.Deps = w.Spec.Deps
	}
	if len(s.Setup) == 0 {
		s.Setup = w.Spec.Setup
	}
	if len(s.Teardown) == 0 {
		s.Teardown = w.Spec.Teardown
	}
	if err != nil || s.WasSent {
		return s, err
	}
	atDispatch := withKept(s, w.Spec)
	if reflect.DeepEqual(s, atDispatch) || s.HasPendingCommands() {
		return atDispatch, nil
	}
	if kept := w.Spec.Kept; kept != nil {
		if repo, err := worktree.Reopen(ctx, w.Ledger.Checkout); err != nil || repo.MainBranch(ctx) != kept.Branch {
			return atDispatch, nil //nolint:nilerr // a repository that does not open has no branch to follow
		}
	}
	return s, nil
}

func withKept(s settings.Settings, spec worker.Spec) settings.Settings {
	s.Deps, s.Setup, s.Teardown = spec.Deps, spec.Setup, spec.Teardown
	if spec.Kept == nil {
		return s
	}
	s.OnEvent, s.Weights = spec.Kept.OnEvent, spec.Kept.Weights
	agents := map[string]settings.Agent{}
	maps.Copy(agents, s.Agents)
	maps.Copy(agents, spec.Kept.Agents)
	maps.DeleteFunc(agents, func(_ string, a settings.Agent) bool { return reflect.ValueOf(a).IsZero() })
	if s.Agents = agents; len(agents) == 0 {
		s.Agents = nil
	}
	return s
}

// Keep returns what a new worker with the given agent keeps of the settings.
func Keep(ctx context.Context, repo *worktree.Repo, s settings.Settings, agent string) *worker.KeptSettings {
	kept := &worker.KeptSettings{Branch: repo.MainBranch(ctx), OnEvent: s.OnEvent, Weights: s.Weights, Agents: map[string]settings.Agent{}}
	if agent != "" {
		kept.Agents[agent] = settings.Agent{}
	}
	maps.Copy(kept.Agents, s.Agents)
	return kept
}
