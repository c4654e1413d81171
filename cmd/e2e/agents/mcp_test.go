//go:build agents

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// toolCalls scripts a whole job through MCP: a worker is dispatched, asks a question, is answered, and lands.
func toolCalls(agent string) string {
	const brief = `Make the part.\nRUN: wavedeck report --status blocked --note 'Which colour?'`
	const answer = `Blue.\nRUN: echo $MODEL_KEY > part.txt; wavedeck report --status done`
	var script strings.Builder
	for _, call := range [][2]string{
		{"dispatch", `{"name": "part", "agent": "scripted", "check": ["grep dummy part.txt"], "prompt": "` + brief + `"}`},
		{"gate", `{"names": ["part"]}`},
		{"resume", `{"name": "part", "text": "` + answer + `"}`},
		{"gate", `{"names": ["part"], "verify": true}`},
		{"land", `{"names": ["part"]}`},
	} {
		tool, arguments := "mcp__wavedeck__"+call[0], call[1]
		if agent == "codex" {
			tool, arguments = "exec", fmt.Sprintf("text(await tools.%s(%s))", tool, arguments)
		}
		fmt.Fprintf(&script, "CALL: %s %s\n", tool, arguments)
	}
	return script.String()
}

// allowTheJob names the agent and the check of toolCalls in the settings, since a client may use no others.
func (u *user) allowTheJob() {
	const settings = "defaults.agent = 'scripted'\ndefaults.check = 'grep dummy part.txt'\n"
	if err := os.WriteFile(u.repo+"/.wavedeck.toml", []byte(settings), 0o644); err != nil {
		u.Fatal(err)
	}
}

// The agent is no worker here. It is started as a person would start it, with the server registered in its settings.
func TestCoordinatingThroughMCP(t *testing.T) {
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		args := []string{
			"-p", "--mcp-config", `{"mcpServers": {"wavedeck": {"command": "wavedeck", "args": ["mcp"]}}}`,
			"--allowedTools", "mcp__wavedeck",
		}
		u.allowTheJob()
		u.write(".config/wavedeck/config.toml", "[sandbox]\nenv = [\"MODEL_KEY\"]\n") // the worker has a sandbox
		script := toolCalls(agent)
		if agent == "codex" {
			args = []string{"exec", "-s", "read-only", "-c", `mcp_servers.wavedeck={command="wavedeck", args=["mcp"], ` +
				`env_vars=["WAVEDECK_HOME", "MODEL_KEY"], default_tools_approval_mode="approve"}`, "-"}
			script = "RUN: /mnt/bin/wavedeck dispatch --agent scripted --prompt Work\n" + script
		}
		cmd := exec.Command(agent, args...)
		cmd.Dir, cmd.Env, cmd.Stdin = u.repo, u.env, strings.NewReader(script)
		if out, err := cmd.CombinedOutput(); err != nil {
			u.Fatalf("%v\n%s", err, out)
		}
		u.toolSaid("Which colour?")
		if agent == "codex" {
			u.toolSaid("the sandbox of Codex seems to refuse this")
		}
		if files := u.landedFiles(); files != "part.txt" {
			u.Errorf("the last commit has %q; the tools said %q", files, u.lastRequest().Results)
		}
	})
}

func TestCodexAsController(t *testing.T) {
	u := newUser(t)
	u.allowTheJob()
	u.dispatch("codex", "Build the shop.\n"+toolCalls("codex")+"WAVEDECK: report --status done\n",
		"--role", "controller", "--permission-mode", "acceptEdits", "--check", "test -s part.txt")
	u.gate("released")
	u.wavedeck(0, "land", "w")
	if files := u.landedFiles(); files != "part.txt" {
		t.Errorf("the landed commit has %q; the tools said %q", files, u.lastRequest().Results)
	}
}
