package briefs

import (
	"errors"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// weigh forces needs-human on work that owns a critical path, and keeps a
// review from weighing less than needs-claude.
func (p *preflight) weigh(e *entry) {
	if e.Kind == ledger.KindReview && e.Weight != ledger.WeightNeedsHuman {
		e.Weight = ledger.WeightNeedsClaude
	}
	if e.Weight == ledger.WeightNeedsHuman || len(e.Owns) == 0 || len(p.Settings.Critical) == 0 {
		return
	}
	o := p.tree.overlap(p.tree.scope(e.Owns, e.Protect), p.tree.scope(p.Settings.Critical, nil), true)
	switch {
	case o.Witness != "" || o.nested:
		e.Weight = ledger.WeightNeedsHuman
		if !e.Adopted {
			p.warn(e.at("owns"), "%q needs a human: %s takes in the critical %s", e.Name, quote(o.A), quote(o.B))
		}
	case o.Possible && !e.Adopted:
		p.warn(e.at("owns"), "%q could add a critical file (%s), and would then fail its verdict; if it must, set weight: needs-human", e.Name, quote(o.B))
	}
}

// chooseRunner settles who runs the brief: what it or a flag says, else what
// its weight maps to, else the defaults. A model or arguments that were meant
// for another agent are left behind.
func (p *preflight) chooseRunner(e *entry) {
	agent, command := e.values["agent"].level, e.values["command"].level
	usual := ""
	if v := p.defaults["agent"]; v.level != unstated {
		usual, _ = parseAgent(v.items[0])
	}
	w := p.Settings.Weights[string(e.Weight)]
	switch {
	case max(agent, command) <= fromDefaults && (w.Agent != "" || len(w.Command) > 0):
		e.Agent, e.Command = w.Agent, w.Command
	case agent > command:
		e.Command = nil
	case command > agent:
		e.Agent = ""
	case agent != unstated:
		p.refuse(e.at("command"), "give an agent or a command, not both")
	}
	plain := len(e.Command) > 0
	if plain || usual != "" && e.Agent != usual {
		if e.values["model"].level == fromDefaults {
			e.Model = ""
		}
		if e.values["args"].level == fromDefaults {
			e.Args = nil
		}
	}
	if plain && e.values["permission-mode"].level == fromDefaults {
		e.PermissionMode = ""
	}
	if !plain && w.Model != "" && e.values["model"].level <= fromDefaults && (w.Agent == "" || w.Agent == e.Agent) {
		e.Model = w.Model
	}
}

type agentAnswer struct {
	AgentFacts
	err error
}

func (p *preflight) checkAgent(e *entry) {
	if p.Agent == nil || e.Name == p.Pane {
		return
	}
	key := fmt.Sprintf("%q %q %q %q %q %s %s %t", e.Agent, e.Model, e.PermissionMode, e.Args, e.Command, e.Role, e.Kind, e.Interns)
	a, ok := p.agents[key]
	if !ok {
		a.AgentFacts, a.err = p.Agent(e.Brief)
		p.agents[key] = a
	}
	at := e.at("agent")
	if len(e.Command) > 0 {
		at = e.at("command")
	}
	if a.err != nil {
		found := problem(at, "%v", a.err)
		found.AgentMissing = errors.Is(a.err, ErrAgentMissing)
		p.add(&p.Problems, found)
		return
	}
	if len(e.Command) == 0 && a.Name != "" {
		e.Agent = a.Name
	}
	if a.Bypass {
		p.warn(e.at("permission-mode"), "%s will bypass its permission prompts; a worktree is no sandbox", e.Agent)
	} else if a.StopsAtEdit && e.Kind.MustChange() {
		p.warn(at, "%s will stop to ask at its first edit; set a permission-mode, such as acceptEdits", e.Agent)
	}
}
