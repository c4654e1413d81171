package cli

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/cmd/mcp"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

// mcpCommand is not in api.Verbs: it serves them.
func (c *cli) mcpCommand() *cobra.Command {
	var allowUnsafe bool
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Offer these commands to an agent as MCP tools, on standard input and output",
		Long: `Serve the commands as MCP tools, except run, attach, exec, dev and trust.
An agent starts this itself, outside its own sandbox. To register it:
  Claude Code  claude mcp add wavedeck -- wavedeck mcp
  Gemini CLI   gemini mcp add wavedeck wavedeck mcp
  opencode     in opencode.json:
    "mcp": {"wavedeck": {"type": "local", "command": ["wavedeck", "mcp"]}}
  pi           has no sandbox, and runs the commands
  Codex        in ~/.codex/config.toml; add to env_vars what your workers need:
    [mcp_servers.wavedeck]
    command = "wavedeck"
    args = ["mcp"]
    tool_timeout_sec = 3600
    env_vars = ["WAVEDECK_HOME", "WAVEDECK_WORKER", "WAVEDECK_REPORTS",
      "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CODEX_HOME", "OPENAI_API_KEY",
      "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GH_TOKEN", "SSH_AUTH_SOCK"]`,
		GroupID: api.GroupStart,
		Args:    checkArgs(nil),
		RunE: func(command *cobra.Command, _ []string) error {
			c.printed = true
			// A client that goes away must not end a landing that has begun.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return mcp.Serve(command.Context(), mcp.Options{
				Session: app.Session{RepoPath: c.repo, WorkDir: ".", Getenv: os.Getenv, Restricted: !allowUnsafe},
				Version: buildVersion(),
				Text: func(doc api.Document) string {
					var out bytes.Buffer
					printText(&out, doc)
					return out.String()
				},
			})
		},
	}
	command.Flags().BoolVar(&allowUnsafe, "allow-unsafe", false, "let the client run its own commands outside a sandbox, and approve in a person's place")
	return command
}

// agentSandboxMarks are the variables by which an agent's commands know that they may be in its sandbox.
var agentSandboxMarks = []struct{ variable, agent string }{
	{"CODEX_SANDBOX", "Codex"}, {"CODEX_SANDBOX_NETWORK_DISABLED", "Codex"}, {"CODEX_THREAD_ID", "Codex"},
	{"SANDBOX_RUNTIME", "Claude Code"},
}

// explainAgentSandbox names the likely cause of a refused write or connection, and the way round it.
func explainAgentSandbox(err error) error {
	if err == nil {
		return nil
	}
	// Pre-flight and git keep only the words of a system's error.
	says := func(errno syscall.Errno) bool { return strings.Contains(strings.ToLower(err.Error()), errno.Error()) }
	if !errors.Is(err, fs.ErrPermission) && !says(syscall.EROFS) && !says(syscall.EPERM) {
		return err
	}
	for _, mark := range agentSandboxMarks {
		if os.Getenv(mark.variable) != "" {
			return apperr.Errorf("the sandbox of %s seems to refuse this: %w", mark.agent, err).
				WithHint(`use wavedeck's MCP tools, which run outside it; "wavedeck mcp --help" says how to register them`)
		}
	}
	return err
}
