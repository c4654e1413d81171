//go:build agents

package rig

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/proc"
)

// A new version of an agent may mark its children with a variable that proc.CleanEnv does not know.
func TestEveryMarkerOfAnAgentIsKeptFromItsWorkers(t *testing.T) {
	namesAnAgent := regexp.MustCompile(`^[^=]*(CLAUDE|CODEX|GEMINI|OPENCODE|COPILOT|QWEN|KIMI|CLINE|KILO|AGENT)[^=]*=|^PI_`)
	each(t, slices.Concat(all, throughACP), func(u *user, agent string) {
		u.useModelThroughACP(agent)
		const check = "sh env.sh"
		u.write("shop/env.sh", "env > env.txt\n")
		u.git("add", ".")
		u.git("commit", "-qm", "List the environment")
		u.dispatch(agent, "RUN: "+check+"\n"+askWhy, "--permission-mode", "acceptEdits", "--check", check)
		u.gate("blocked")
		b, err := os.ReadFile(filepath.Join(u.wavedeck(0, "show", "w").Worker.Worktree, "env.txt"))
		if err != nil {
			u.Fatal(err)
		}
		for _, entry := range proc.CleanEnv(strings.Split(string(b), "\n")) {
			// A user may set these two, so they stay. opencode's profile takes its own grants out of the first.
			name, _, _ := strings.Cut(entry, "=")
			isSetting := name == "OPENCODE_PERMISSION" || name == "GEMINI_CLI_TRUST_WORKSPACE"
			fromUser := isSetting || slices.Contains(u.env, entry)
			if namesAnAgent.MatchString(entry) && !fromUser {
				u.Errorf("a worker would inherit %.100s", entry)
			}
		}
	})
}
