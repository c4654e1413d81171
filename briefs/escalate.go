package briefs

import (
	"errors"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Escalated returns the keys with a weight's agent, model or command in place of their own.
func Escalated(keys worker.FixedKeys, to settings.Weight) worker.FixedKeys {
	switch {
	case len(to.Command) > 0:
		keys.Agent, keys.Model, keys.PermissionMode, keys.Args, keys.Command = "", "", "", nil, to.Command
	case to.Agent != "" && to.Agent != keys.Agent:
		keys.Agent, keys.Model, keys.Args, keys.Command = to.Agent, to.Model, nil, nil
	case to.Model != "" && !keys.Plain():
		keys.Model = to.Model
	}
	return keys
}

// checkEscalation finds out now, and not in the night, that the last attempt could not start.
func (p *preflight) checkEscalation(e *entry) {
	if e.Escalate == "" {
		return
	}
	to, isSet := p.Settings.Weights[e.Escalate]
	if !isSet {
		p.refuse(e.at("escalate"), "escalate: the settings have no [weights.%s], which says who takes over", e.Escalate)
		return
	}
	if p.Agent == nil {
		return
	}
	last := e.Brief
	last.FixedKeys = Escalated(e.FixedKeys, to)
	if err := p.askAgent(last).err; err != nil {
		found := problem(e.at("escalate"), "escalate: %v", err)
		found.IsMachines = errors.Is(err, ErrAgentMissing)
		p.add(&p.Problems, found)
	}
}
