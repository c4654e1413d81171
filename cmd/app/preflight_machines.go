package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/machine/kube"
)

// checkMachines checks that each machine on which the brief may run has what it needs. It returns the brief's agent, which
// is the first that is installed there if the brief names none. What a pod's image has is known only once the pod runs.
func (p *preflight) checkMachines(ctx context.Context, b briefs.Brief) (agent string, err error) {
	machines, err := panes.Candidates(p.settings, b.FixedKeys)
	if err != nil {
		return "", err
	}
	if err := p.Ledger.Init(); err != nil { // a link needs its folder
		return "", err
	}
	installed := make([][]string, len(machines))
	var probes errgroup.Group
	for i, m := range machines {
		probes.Go(func() (err error) {
			installed[i], err = p.checkMachine(ctx, m, b)
			if errors.Is(err, link.ErrUnreachable) && (p.isRun || b.Machine == worker.AnyMachine) {
				p.Notify.Warnf("%v", err)
				return nil
			}
			return err
		})
	}
	if err := probes.Wait(); err != nil {
		return "", notInstalledError{err}
	}
	agent = b.Agent
	for i, names := range installed {
		if names == nil || b.Plain() {
			continue
		}
		if agent = cmp.Or(agent, names[0]); agent == "" || !slices.Contains(names, agent) {
			missing := apperr.Errorf("%w: machine %q has no %s on the PATH of its user's shell", agents.ErrMissing, machines[i].Name, cmp.Or(agent, "agent"))
			return "", notInstalledError{missing.WithHint("install it there, and log in to it")}
		}
	}
	if profile, err := agents.Lookup(agent, p.settings.Agents); err == nil {
		agent = profile.Name
	}
	return cmp.Or(agent, agents.Names(nil)[0]), nil
}

// checkMachine returns the agents that the machine has, the default first, or nil if they are not known.
func (p *preflight) checkMachine(ctx context.Context, m settings.Machine, b briefs.Brief) ([]string, error) {
	probe := machine.Probe{Agents: p.settings.Agents, Agent: b.Agent, Sandbox: b.Sandbox}
	if b.Plain() && isOnPath(b.Command[0]) {
		probe.Program = b.Command[0]
	}
	if m.IsCluster() {
		return nil, kube.CheckTemplate(m)
	}
	found, err := probe.Ask(ctx, p.Ledger, m.Name)
	switch {
	case err != nil:
		return nil, err
	case found.NoSandbox != nil:
		return nil, fmt.Errorf("on machine %q: %w", m.Name, found.NoSandbox.Err())
	case probe.Program != "" && !found.HasProgram:
		return nil, fmt.Errorf("command %q is not found on machine %q", probe.Program, m.Name)
	case !found.HasLFS && m.Name != worker.LocalMachine && p.needsLFS(ctx, b):
		return nil, machine.NoLFS(m.Name)
	}
	return append(found.Agents, ""), nil
}

// needsLFS reports whether the brief's base has Git LFS files. If that cannot be told yet, the worker's start finds out.
func (p *preflight) needsLFS(ctx context.Context, b briefs.Brief) bool {
	base, err := p.Repo.Resolve(ctx, b.Base)
	if err != nil || !p.Repo.HasLFSFilter(ctx) {
		return false
	}
	tracks, _ := p.Repo.TracksLFS(ctx, base.Commit)
	return tracks
}
