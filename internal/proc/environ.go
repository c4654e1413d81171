package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// notInherited lists the variables that describe the caller, and would mislead a worker or a check.
var notInherited = []string{
	// With these, a process could report as the calling worker, or be ended with it.
	"WAVEDECK_WORKER", "WAVEDECK_REPORTS", "WAVEDECK_BRIEF", "WAVEDECK_PORT", "WAVEDECK_RUN", "WAVEDECK_CHECK",
	"WAVEDECK_OUTPUT", "WAVEDECK_EXEC", "WAVEDECK_CHECKOUT", "WAVEDECK_DEV",

	// The caller's folder and terminal.
	"PWD", "OLDPWD", "COLUMNS", "LINES", "TMUX", "TMUX_PANE", "TERM_PROGRAM", "TERM_PROGRAM_VERSION",

	// An agent marks its children with these. With them, a worker may save no transcript, or talk to its parent.
	"AI_AGENT",
	"CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
	"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_EFFORT",
	"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS", "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
	"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
	"CODEX_TOOL_CALL_ID", "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS", "CODEX_VERSION",
	"CODEX_MANAGED_PACKAGE_ROOT", "CODEX_MANAGED_BY_NPM",
	"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_IN_SHELL",
	"OPENCODE", "OPENCODE_PID", "AGENT=1", // another value of AGENT is the user's
	"PI_CODING_AGENT", "PI_SESSION_FILE", "PI_SESSION_ID", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL",
	"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_CLI_BINARY_VERSION", "COPILOT_CLI_RESOLVED_DIST_DIR",
	"QWEN_CODE", "QWEN_CODE_AGENT_ID", "QWEN_CODE_CLI", "QWEN_CODE_LAUNCHER_PID", "QWEN_CODE_MANAGED_NPM_PIN",
	"QWEN_CODE_MANAGED_NPM_ROOT", "QWEN_CODE_MESSAGING_SOCKET", "QWEN_CODE_MESSAGING_TOKEN", "QWEN_CODE_MODEL",
	"QWEN_CODE_MODEL_IDENTITY", "QWEN_CODE_NO_RELAUNCH", "QWEN_CODE_PRIVATE_RELAUNCH_ENV_PROVENANCE",
	"QWEN_CODE_PROJECT_DIR", "QWEN_CODE_PROMPT_ID", "QWEN_CODE_SESSION_ID", "QWEN_CODE_STARTUP_VERSION",
	"CLINE_CONNECTOR_CLI_LAUNCH", "CLINE_SESSION_BACKEND_MODE=local",
	"KILO", "KILO_PID", "KILO_PROCESS_ROLE", "KILO_RUN_ID", "KILO_CLIENT", "KILOCODE_VERSION", "KILOCODE_FEATURE",
}

// parentGitVariables tie the children of a git process, such as a hook or an alias, to that process's repository.
var parentGitVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
	"GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
	"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_REFLOG_ACTION", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// CleanEnv returns env without the variables that a worker or a check must not inherit from its caller. The user's
// settings and keys stay.
func CleanEnv(env []string) []string { return without(WithoutGitVariables(env), notInherited) }

// WithoutGitVariables returns env without the variables that a parent git process set. The user's identity,
// credentials and config files stay.
func WithoutGitVariables(env []string) []string { return without(env, parentGitVariables) }

// without drops each entry that is in unwanted, by its name or as a whole.
func without(env, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(unwanted, name) || slices.Contains(unwanted, entry)
	})
}

// An Env is the environment for the programs of one checkout.
type Env struct {
	Dir  string
	Vars []string
	// Leaks describes each way back to the sources of another checkout that could not be closed.
	Leaks []string
}

// Get returns the value of a variable, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e.Vars) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Command returns the command that runs argv in the checkout. It looks for the program on the PATH of e.
func (e Env) Command(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	if path := e.lookPath(argv[0]); path != "" {
		cmd.Path, cmd.Err = path, nil
	}
	cmd.Dir, cmd.Env = e.Dir, slices.Clone(e.Vars)
	return cmd
}

// lookPath returns "" if name has a slash, or is in no absolute folder of the PATH.
func (e Env) lookPath(name string) string {
	if strings.Contains(name, "/") {
		return ""
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// In returns the environment for programs that start in a subfolder of the checkout.
func (e Env) In(subfolder string) (Env, error) {
	if subfolder == "" {
		return e, nil
	}
	err := CheckSubfolder(e.Dir, subfolder)
	e.Dir = filepath.Join(e.Dir, subfolder)
	e.Vars = append(slices.Clone(e.Vars), "PWD="+e.Dir)
	return e, err
}

// CheckSubfolder returns an error unless the checkout has that folder. A link that leads out of it does not count.
func CheckSubfolder(checkout, subfolder string) error {
	folder, err := os.OpenInRoot(checkout, filepath.Clean(subfolder)+"/.")
	if err != nil {
		return fmt.Errorf("the dir %q is not a folder of the checkout", subfolder)
	}
	return folder.Close()
}
