package briefs

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Allowed is what the user has chosen to run outside a sandbox. A restricted caller may choose only among it.
type Allowed struct {
	settings settings.Settings
	defaults Brief
	agents   []string
	checks   []string
}

// AllowedBy returns what the settings allow, with what the calling worker has itself. defaultAgent is the one that a
// brief gets if nothing names any.
func AllowedBy(s settings.Settings, defaultAgent string, caller worker.Spec) Allowed {
	a := Allowed{settings: s, defaults: Defaults(s)}
	a.defaults.Agent = cmp.Or(a.defaults.Agent, defaultAgent)
	a.agents = slices.Concat([]string{a.defaults.Agent, caller.Agent}, a.defaults.BestOf, slices.Collect(maps.Keys(s.Agents)))
	for _, w := range s.Weights {
		a.agents = append(a.agents, w.Agent)
	}
	a.checks = slices.Concat(a.defaults.Check, caller.Check)
	return a
}

// unsafe is the refusal that a restricted caller gets.
func unsafe(what string) error {
	return fmt.Errorf("outside a sandbox, the MCP server does not take %s, unless it was started with --allow-unsafe; "+
		"leave that to the settings, or dispatch a new worker with sandbox", what)
}

// Checks returns an error for a check that is neither the settings' nor among those that a worker has already.
func (a Allowed) Checks(checks, has []string) error {
	for _, check := range checks {
		if !slices.Contains(a.checks, check) && !slices.Contains(has, check) {
			return unsafe("the check " + text.QuoteShort(check))
		}
	}
	return nil
}

// Agent returns an error unless the settings name the agent. The empty name is the default.
func (a Allowed) Agent(name string) error {
	if name == "" || slices.Contains(a.agents, name) {
		return nil
	}
	return unsafe("the agent " + text.QuoteShort(name))
}

// Mode returns an error for a permission mode in which an agent runs commands unasked, unless the settings have it.
func (a Allowed) Mode(mode string) error {
	if settings.ModeRank(mode) <= max(settings.ModeRank("acceptEdits"), settings.ModeRank(a.defaults.PermissionMode)) {
		return nil
	}
	return unsafe("the permission mode " + text.QuoteShort(mode))
}

// Model returns an error for a name that an agent's command line could read as a flag, or a shell as a command.
func (a Allowed) Model(model string) error {
	if model == "" || regexp.MustCompile(`^\w[\w.:/@+\[\]-]*$`).MatchString(model) {
		return nil
	}
	return unsafe("the model " + text.QuoteShort(model))
}

// Message returns an error if a worker would run whatever a message tells it to, and the settings did not choose so.
func (a Allowed) Message(to worker.FixedKeys) error {
	isSettingsCommand := slices.Equal(to.Command, a.defaults.Command)
	for _, w := range a.settings.Weights {
		isSettingsCommand = isSettingsCommand || slices.Equal(to.Command, w.Command)
	}
	switch {
	case to.Plain() && !isSettingsCommand:
		return unsafe("a message to a plain command")
	case to.Agent == "scripted" && a.Agent(to.Agent) != nil:
		return unsafe("a message to the scripted agent")
	case a.Mode(to.PermissionMode) != nil:
		return unsafe("a message to a worker in the permission mode " + text.QuoteShort(to.PermissionMode))
	case len(to.Args) > 0 && !slices.Equal(to.Args, a.defaults.Args):
		return unsafe("a message to a worker with args")
	case to.MayDispatch() && !a.defaults.MayDispatch():
		return unsafe("a message to a worker that may dispatch")
	}
	return nil
}

// key returns an error unless a brief with no sandbox may state the key as it does. A key that is missing here is
// refused.
func (a Allowed) key(name string, b Brief) error {
	isAllowed := false
	switch name {
	case "name", "title", "interactive", "machine", "base", "branch", "from", "dir", "kind", "owns", "protect", "prove", "spec",
		"reference", "evidence", "after", "plan-first", "review", "weight", "notify", "skills", "tdd", "allow-upgrade",
		"session-break", "attempts", "escalate", "deadline", "max-tokens", "check-timeout", "output":
		isAllowed = true
	case "agent", "best-of":
		return a.Agent(b.Agent)
	case "model":
		return a.Model(b.Model)
	case "permission-mode":
		return a.Mode(b.PermissionMode)
	case "check":
		return a.Checks(b.Check, nil)
	case "sandbox":
		isAllowed = !a.defaults.Sandbox
	case "role", "interns": // such a worker gets the command line, which has no restriction
		isAllowed = !b.MayDispatch() || a.defaults.MayDispatch()
	case "auto-push":
		isAllowed = !b.AutoPush || a.defaults.AutoPush
	}
	if isAllowed {
		return nil
	}
	return unsafe("this " + name)
}

func (p *preflight) checkWeightKept(e *entry) {
	if allowed := p.Caller.Allowed; allowed != nil && allowed.defaults.NeedsHuman() && !e.NeedsHuman() {
		p.refuse(e.at("weight"), "the settings give work the weight needs-human, which the MCP server lowers only with --allow-unsafe")
	}
}

// checkRestricted refuses what a restricted caller may not ask for outside a sandbox. What the settings choose is the user's own wish.
func (p *preflight) checkRestricted(e *entry) {
	allowed := p.Caller.Allowed
	if allowed == nil {
		return
	}
	for _, k := range Keys() {
		// A further brief has its worker's keys as flags. The caller has checked those, as for a message.
		isKept := p.Pane != "" && e.values[k.Name].level == fromFlag &&
			slices.Contains([]string{"agent", "model", "permission-mode", "args", "command", "sandbox"}, k.Name)
		if e.values[k.Name].level <= fromDefaults || isKept {
			continue
		}
		if err := allowed.key(k.Name, e.Brief); err != nil {
			p.refuse(e.at(k.Name), "%v", err)
		}
	}
}
