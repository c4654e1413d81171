package agents

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// claudeStateFile holds Claude Code's account, its answers to one-time questions, and its trust in each project.
const claudeStateFile = ".claude.json"

func claudeHome() string { return configDir("CLAUDE_CONFIG_DIR", ".claude") }

// claudeSandboxEnv gives a sandboxed Claude Code a copy of its state file, and returns the variables that it needs.
// With a file that it cannot write, it would ask its one-time questions at every start. The copy trusts the worker's
// repository, and says nothing of other projects.
func claudeSandboxEnv(l Launch) ([]string, error) {
	type object = map[string]json.RawMessage
	state, projects, project := object{}, object{}, object{}
	checkout := cmp.Or(mainCheckout(l.Worktree), l.Worktree)
	// If any of these fails, Claude Code starts as on a new machine, and a person sees its questions.
	users, _ := os.ReadFile(filepath.Join(configDir("CLAUDE_CONFIG_DIR", ""), claudeStateFile))
	_ = json.Unmarshal(users, &state)
	_ = json.Unmarshal(state["projects"], &projects)
	_ = json.Unmarshal(projects[checkout], &project)
	project["hasTrustDialogAccepted"] = json.RawMessage("true")
	state["projects"], _ = json.Marshal(map[string]object{checkout: project})
	content, err := json.Marshal(state)
	if err != nil {
		return nil, err
	}
	own := filepath.Join(l.Root, claudeHome())
	if err := os.MkdirAll(own, 0o700); err != nil {
		return nil, err
	}
	// Without IS_SANDBOX, Claude Code refuses to bypass its prompts as root.
	env := []string{"CLAUDE_CONFIG_DIR=" + claudeHome(), "IS_SANDBOX=1"}
	return env, renameio.WriteFile(filepath.Join(own, claudeStateFile), content, 0o600)
}
