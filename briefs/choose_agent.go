package briefs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// raiseWeight sets needs-human on work that owns a critical path, and at least needs-claude on a review.
func (p *preflight) raiseWeight(e *entry) {
	if e.Kind == worker.KindReview && e.Weight != worker.WeightNeedsHuman {
		e.Weight = worker.WeightNeedsClaude
	}
	if e.Weight == worker.WeightNeedsHuman || len(e.Owns) == 0 || len(p.Settings.Critical) == 0 {
		return
	}
	o := p.tree.overlap(p.tree.scope(e.Owns, e.Protect), p.tree.scope(p.Settings.Critical, nil), true)
	switch {
	case o.SharedPath != "" || o.nested:
		e.Weight = worker.WeightNeedsHuman
		if !e.Adopted {
			p.warn(e.at("owns"), "%q needs a human: %s covers the critical %s",
				e.Name, text.QuoteShort(o.A), text.QuoteShort(o.B))
		}
	case o.Possible && !e.Adopted:
		p.warn(e.at("owns"), "%q could add a critical file (%s), and would then fail its verdict; "+
			"if it must, set weight: needs-human", e.Name, text.QuoteShort(o.B))
	}
}

// chooseRunner decides which agent or command runs the brief. The brief or a flag comes first, then the settings for
// its weight, then the defaults. It drops a default model and default arguments that were meant for another agent.
func (p *preflight) chooseRunner(e *entry) {
	agentLevel, commandLevel := e.values["agent"].level, e.values["command"].level
	defaultAgent := ""
	if v := p.defaults["agent"]; v.level != unstated {
		defaultAgent, _ = parseLowerWord(v.items[0])
	}
	byWeight := p.Settings.Weights[e.Weight]
	switch {
	case e.rivalAgent != "":
		if e.rivalAgent != cmp.Or(e.Agent, e.rivalAgent) {
			e.Model, e.Args = "", nil // they are for the agent that the brief names
		}
		e.Agent, e.Command = e.rivalAgent, nil
	case max(agentLevel, commandLevel) <= fromDefaults && (byWeight.Agent != "" || len(byWeight.Command) > 0):
		e.Agent, e.Command = byWeight.Agent, byWeight.Command
	case agentLevel > commandLevel:
		e.Command = nil
	case commandLevel > agentLevel:
		e.Agent = ""
	case agentLevel != unstated:
		p.refuse(e.at("command"), "give an agent or a command, not both")
	}
	plain := len(e.Command) > 0
	otherAgent := defaultAgent != "" && e.Agent != defaultAgent
	if plain || otherAgent {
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
	weightHasModel := byWeight.Model != "" && (byWeight.Agent == "" || byWeight.Agent == e.Agent)
	if !plain && weightHasModel && e.values["model"].level <= fromDefaults {
		e.Model = byWeight.Model
	}
}

type agentResult struct {
	AgentFacts
	err error
}

// askAgent calls RepoState.Agent once for each combination of the keys that it reads.
func (p *preflight) askAgent(b Brief) agentResult {
	key := fmt.Sprintf("%q %q %q %q %q %s %s %t %q %t",
		b.Agent, b.Model, b.PermissionMode, b.Args, b.Command, b.Role, b.Kind, b.Interns, b.Machine, b.Sandbox)
	result, ok := p.agents[key]
	if !ok {
		result.AgentFacts, result.err = p.Agent(b)
		p.agents[key] = result
	}
	return result
}

// inheritPermissionMode gives the caller's mode to a brief that has none.
// It never passes on a bypass, or a mode that the brief's agent does not have.
func (p *preflight) inheritPermissionMode(e *entry) {
	startsAgent := p.Agent != nil && !e.Plain() && e.Name != p.Pane
	if !startsAgent || e.PermissionMode != "" || p.Caller.PermissionMode == "" {
		return
	}
	inheriting := e.Brief
	inheriting.PermissionMode = p.Caller.PermissionMode
	result := p.askAgent(inheriting)
	if result.err != nil || result.Bypass {
		return
	}
	// An agent that is defined in the settings has no modes. It accepts any, even a bypass, and ignores it.
	if _, custom := p.Settings.Agents[result.Name]; custom && result.AgentFacts == p.askAgent(e.Brief).AgentFacts {
		return
	}
	e.PermissionMode = inheriting.PermissionMode
}

func (p *preflight) checkAgent(e *entry) {
	if p.Agent == nil || e.Name == p.Pane || e.hasBadMachine {
		return
	}
	agent := p.askAgent(e.Brief)
	at := e.at("agent")
	if e.Plain() {
		at = e.at("command")
	}
	if agent.err != nil {
		at = e.atMachineOr(at)
		said := apperr.Line(agent.err)
		if strings.Contains(said, sandbox.ErrUnavailable.Error()) { // only its words have crossed the link
			said += "; or choose a Linux --machine" + p.sandboxWayOut()
		}
		found := problem(at, "%s", said)
		found.IsMachines = errors.Is(agent.err, ErrAgentMissing)
		p.add(&p.Problems, found)
		return
	}
	e.NeedsTools = agent.NeedsTools
	if !e.Plain() && agent.Name != "" {
		e.Agent = agent.Name
	}
	// Another worker can ask to run git outside its agent's sandbox.
	if e.NeedsTools && e.AutoPush && e.changesFiles() && (e.MayDispatch() || strings.EqualFold(e.PermissionMode, "dontAsk")) {
		p.refuse(e.at("auto-push"), `%s's own sandbox would refuse the commit and the push; turn off auto-push, and use "wavedeck land --push"`, e.Agent)
	}
	switch {
	case e.NeedsNoPrompts(agent.Bypass):
	case agent.Bypass:
		p.warn(e.at("permission-mode"), "%s will bypass its permission prompts; a worktree is no sandbox, but sandbox: true gives it one", e.Agent)
	case agent.CannotEdit && e.Kind.MustChange():
		p.warn(e.at("permission-mode"), "%s cannot edit files in permission mode %s, "+
			"unless its own settings allow it; set another permission-mode, such as acceptEdits",
			e.Agent, text.QuoteShort(e.PermissionMode))
	case agent.StopsAtEdit && e.Kind.MustChange() && !e.Interactive:
		p.warn(at, "%s will stop to ask at its first edit; set a permission-mode, such as acceptEdits", e.Agent)
	}
}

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

// checkTokensCounted looks for a max-tokens that nothing could enforce. A default or a flag also covers briefs that it
// was not written for, so this is a warning.
func (p *preflight) checkTokensCounted(e *entry) {
	if e.MaxTokens == 0 || p.Agent == nil {
		return
	}
	if agent := p.askAgent(e.Brief); agent.err == nil && !agent.CountsTokens {
		p.warn(e.at("max-tokens"), "max-tokens has no effect on %s, whose tokens wavedeck cannot count; set a deadline",
			cmp.Or(agent.Name, "a plain command"))
		e.MaxTokens = 0
	}
}
