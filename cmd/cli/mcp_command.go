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
		Long: `Serve the commands as MCP tools, except run, attach, exec and trust. An agent starts this itself;
"wavedeck init" prints how to register it. The server runs outside the agent's own sandbox.`,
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
				WithHint(`use wavedeck's MCP tools, which run outside it; "wavedeck init" prints how to register them`)
		}
	}
	return err
}
