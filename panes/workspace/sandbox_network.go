package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// networkOf returns what the agent's commands can reach. With no agent, that is a check's.
func networkOf(rules settings.Sandbox, atDispatch worker.SandboxLimits, agent string) *sandbox.Network {
	network := sandbox.NetworkOf(rules.Limits(atDispatch).Network)
	network.Allow = append(network.Allow, agents.APIHosts(agent)...)
	return network
}

func (s *Workspace) network(rules settings.Sandbox) *sandbox.Network {
	agent := s.worker.Spec.Agent
	if s.isCheck {
		agent = ""
	}
	network := networkOf(rules, s.worker.Spec.SandboxLimits, agent)
	network.Group = string(s.own())
	for i := 0; i < ledger.PortsEach && s.port != 0; i++ {
		network.OwnPorts = append(network.OwnPorts, s.port+i)
	}
	return network
}

// refusedHosts are those that one command was not allowed to reach.
type refusedHosts struct {
	mu    sync.Mutex
	hosts []string
}

// note also tells the worker's record. A sandbox that tries many hosts fills neither that nor the screen.
func (r *refusedHosts) note(w *ledger.Worker, host string) {
	const most = 20
	r.mu.Lock()
	defer r.mu.Unlock()
	if host = text.Clip(host, 300); len(r.hosts) >= most || slices.Contains(r.hosts, host) {
		return
	}
	r.hosts = append(r.hosts, host)
	_, _ = w.UpdateObserved(context.TODO(), func(e ledger.Edit) error { // it is safe to lose
		if known := e.RefusedHosts(); e.Launch != nil && len(known) < most && !slices.Contains(known, host) {
			e.Launch.RefusedHosts = append(known, host)
		}
		return nil
	})
}

// RefusedHosts lists the hosts that the command's sandbox has not let it reach.
func (c *Command) RefusedHosts() []string {
	c.refused.mu.Lock()
	defer c.refused.mu.Unlock()
	return slices.Clone(c.refused.hosts)
}

// StoppedServers lists the MCP servers of an agent that a sandbox with these settings would turn off.
func StoppedServers(rules settings.Sandbox, agent, checkout string) ([]agents.StoppedServer, error) {
	own, err := os.MkdirTemp("", "wavedeck-sandbox")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(own)
	return agents.StoppedServers(agent, checkout, func() (sandbox.Policy, error) {
		m, err := sandbox.Machine(sandbox.Own(own))
		m.Reveal(slices.Concat(rules.Read, rules.Write)...)
		err = errors.Join(err, agents.MountFolders(m, agent, own))
		m.HideWhole(rules.Limits(worker.SandboxLimits{}).Hide...)
		env := slices.Concat(rules.Env, agents.LoginVariables(agent))
		return sandbox.Policy{Mounts: m, Env: env, Network: networkOf(rules, worker.SandboxLimits{}, agent)}, err
	})
}
