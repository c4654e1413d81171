package proc

import (
	"slices"
	"strings"
)

// notInherited lists the variables that describe the caller, and would mislead a worker or a check.
var notInherited = []string{
	// With these, a process could report as the calling worker, or be ended with it.
	"WAVEDECK_WORKER", "WAVEDECK_REPORTS", "WAVEDECK_BRIEF", "WAVEDECK_PORT", "WAVEDECK_RUN", "WAVEDECK_CHECK",

	// The caller's folder and terminal.
	"PWD", "OLDPWD", "COLUMNS", "LINES", "TMUX", "TMUX_PANE", "TERM_PROGRAM", "TERM_PROGRAM_VERSION",

	// An agent marks its children with these. An agent that inherits them may save no transcript, or talk to its parent.
	"AI_AGENT",
	"CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
	"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED",
	"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
	"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH",
	"OPENCODE", "OPENCODE_PID",
	"PI_CODING_AGENT",
}

// CleanEnv returns env without the variables that a worker or a check must not inherit from its caller. The user's
// settings and keys stay. Git's own variables are the job of worktree.CleanEnv.
func CleanEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(notInherited, name)
	})
}
