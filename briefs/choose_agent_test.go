package briefs

import (
	"cmp"
	"errors"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// agentFacts stands for the profiles: codex has no dontAsk, and "mine" is defined in the settings and has no modes.
func agentFacts(b Brief) (AgentFacts, error) {
	facts := AgentFacts{Name: cmp.Or(b.Agent, "claude")}
	switch {
	case b.Agent == "mine":
		return facts, nil
	case b.Agent == "codex" && b.PermissionMode == "dontAsk":
		return facts, errors.New("no such mode")
	}
	facts.StopsAtEdit = b.PermissionMode == ""
	facts.CannotEdit = b.PermissionMode == "dontAsk"
	facts.Bypass = b.PermissionMode == "bypassPermissions"
	return facts, nil
}

func TestAWorkerInheritsItsControllersPermissionMode(t *testing.T) {
	const custom = "[agents.mine]\ncommand = 'mine'"
	for name, c := range map[string]struct{ controller, settings, keys, want string }{
		"with no mode of its own":      {"acceptEdits", "", "", "acceptEdits"},
		"and so does its review":       {"acceptEdits", "", "review: true", "acceptEdits"},
		"unless its brief has one":     {"acceptEdits", "", "permission-mode: plan", "plan"},
		"unless the defaults have one": {"acceptEdits", "[defaults]\npermission-mode = 'plan'", "", "plan"},
		"but not a bypass":             {"bypassPermissions", "", "", ""},
		"but not one its agent lacks":  {"dontAsk", "", "agent: codex", ""},
		"but not with a custom agent":  {"bypassPermissions", custom, "agent: mine", ""},
		"but not as a plain command":   {"acceptEdits", "", "command: make", ""},
	} {
		t.Run(name, func(t *testing.T) {
			state := with(t, c.settings)
			state.Agent = agentFacts
			state.Caller = Caller{Name: "boss", Role: worker.RoleController, PermissionMode: c.controller}
			for _, b := range passed(t, fromStdin(t, brief(c.keys), state)) {
				if b.PermissionMode != c.want {
					t.Errorf("%s has mode %q, want %q", b.Name, b.PermissionMode, c.want)
				}
			}
		})
	}
}

func TestAModeThatCannotEditIsAWarningForWorkThatMustEdit(t *testing.T) {
	for keys, want := range map[string]outcome{
		"check: x":     warned(`stdin:2: claude cannot edit files in permission mode "dontAsk"`),
		"kind: reader": {},
	} {
		want.check(t, fromStdin(t, brief("permission-mode: dontAsk", keys), RepoState{Agent: agentFacts}))
	}
}
