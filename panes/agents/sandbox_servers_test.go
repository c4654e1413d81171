package agents

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

func TestAServerThatCannotStartInASandboxIsLeftOut(t *testing.T) {
	home, root := t.TempDir(), t.TempDir()
	t.Setenv("CODEX_HOME", home)
	t.Setenv("TRACKER_TOKEN", "made-up")
	err := os.WriteFile(home+"/config.toml", []byte(`model = "kept"
[mcp_servers]
works = {command = "/bin/sh", args = ["-c", "true"], env = {LEVEL = "debug"}}
allowed = {url = "https://allowed.test/mcp"}
container = {command = "docker"}
hidden = {command = "/bin/sh", args = ["`+root+`"]}
inherits = {url = "https://allowed.test/mcp", bearer_token_env_var = "TRACKER_TOKEN"}
literal = {command = "/bin/sh", env = {API_KEY = "made-up"}}
remote = {url = "https://other.test/mcp"}
`), 0o600)
	policy := sandbox.Policy{Mounts: sandbox.System(), Network: &sandbox.Network{Allow: []sandbox.Address{{Name: "allowed.test"}}}}
	stopped, listErr := StoppedServers("codex", "", func() (sandbox.Policy, error) { return policy, nil })
	if err := errors.Join(err, listErr, CleanSettings(policy, "codex", root)); err != nil {
		t.Fatal(err)
	}
	want := `^\[{container docker.*} {hidden .*to read.*} {inherits .*TRACKER_TOKEN.*} {literal .*API_KEY.*} {remote .*network = \["other.test"\].*}\]$`
	if !regexp.MustCompile(want).MatchString(fmt.Sprint(stopped)) {
		t.Errorf("stopped: %v", stopped)
	}
	copied := readSettings(root + "/codex-config.toml")
	if servers, _ := copied["mcp_servers"].(map[string]any); copied["model"] != "kept" || len(servers) != 2 {
		t.Errorf("the sandbox gets %v", copied)
	}
}

func TestClaudeLosesAProjectsUnusableServersAndTheCredentialsInItsSettings(t *testing.T) {
	home, checkout, root := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", home)
	policy := sandbox.Policy{Mounts: sandbox.System(), Network: &sandbox.Network{}, Env: LoginVariables("claude")}
	err := errors.Join(os.Mkdir(checkout+"/web", 0o700),
		os.WriteFile(checkout+"/.mcp.json", []byte(`{"mcpServers": {"works": {"command": "/bin/sh"}, "box": {"command": "docker"}}}`), 0o600),
		os.WriteFile(checkout+"/web/.mcp.json", []byte(`{"mcpServers": {"far": {"url": "https://other.test"}}}`), 0o600),
		os.WriteFile(home+"/settings.json", []byte(`{"env": {"JIRA_TOKEN": "x", "ANTHROPIC_AUTH_TOKEN": "own", "SITE": "https://u:p@host"}}`), 0o600))
	settings, launchErr := claudeSettings(Launch{Worktree: checkout, Dir: "web", Home: Home{Root: root, Policy: func() (sandbox.Policy, error) { return policy, nil }}})
	if err := errors.Join(err, launchErr, CleanSettings(policy, "claude", root)); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(settings, `"disabledMcpjsonServers":["box","far"]`) {
		t.Errorf("it starts with %s", settings)
	}
	if got := fmt.Sprint(readSettings(root + "/claude-settings.json")["env"]); got != "map[ANTHROPIC_AUTH_TOKEN:own SITE:https://host]" {
		t.Errorf("its variables are %s", got)
	}
}

func TestAnAgentsOtherFilesOfVariablesLoseTheirCredentials(t *testing.T) {
	const dotenv = "\uFEFFGEMINI_API_KEY=own\r\n# OLD_TOKEN=x\nexport GITHUB_MCP_PAT = x\nSIGNING_KEY=\"a\nb=\n\"\nSITE='https://u:p@host' # x\n"
	for _, c := range []struct{ agent, name, content, want string }{
		{"claude", "settings.local.json", `{"env": {"JIRA_TOKEN": "x", "A": "b"}}`, `{"env":{"A":"b"}}`},
		{"gemini", ".env", dotenv, "GEMINI_API_KEY=own\nSITE='https://host'\n"},
		{"gemini", "settings.json", "\uFEFF{ // \"OLD_TOKEN\": \"x\"\r\n\"a\": 1,}", `{"a":1}`},
		{"qwen", ".env", "GH_TOKEN=x", ""},
		{"qwen", "settings.json", `{"mcpServers": {"a": {"command": "/bin/sh", "env": {"GH_TOKEN": "x"}}}}`, `{"mcpServers":{}}`},
	} {
		for _, name := range []string{"HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "QWEN_HOME"} {
			t.Setenv(name, t.TempDir())
		}
		folder, root := footprintOf(c.agent).folders[0].path, t.TempDir()
		policy := sandbox.Policy{Mounts: sandbox.System(), Network: &sandbox.Network{}, Env: LoginVariables(c.agent)}
		err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(folder+"/"+c.name, []byte(c.content), 0o600),
			MountFolders(policy.Mounts, c.agent, root), CleanSettings(policy, c.agent, root))
		got, readErr := os.ReadFile(root + "/" + c.agent + "-" + c.name)
		if err := errors.Join(err, readErr); err != nil || string(got) != c.want || policy.Mounts.Shows(folder+"/"+c.name) {
			t.Errorf("%s's %s: got %q (%v)", c.agent, c.name, got, err)
		}
	}
}

func TestSettingsWithCommentsAreCleanedAndBrokenOnesRefused(t *testing.T) {
	config, root := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", config)
	policy, path := sandbox.Policy{Mounts: sandbox.System(), Network: &sandbox.Network{}}, config+"/opencode/opencode.jsonc"
	const settings = `{"mcp": {"a": {"command": ["/bin/sh"], "environment": {"GH_TOKEN": "x"}}}} /* mine */`
	err := errors.Join(os.Mkdir(config+"/opencode", 0o700), os.WriteFile(path, []byte(settings), 0o600), CleanSettings(policy, "opencode", root))
	if got, _ := os.ReadFile(root + "/opencode-opencode.jsonc"); err != nil || string(got) != `{"mcp":{}}` {
		t.Errorf("got %q (%v)", got, err)
	}
	err = errors.Join(os.WriteFile(path, []byte(settings[1:]), 0o600), CleanSettings(policy, "opencode", root))
	if err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("for a broken file the error is %v", err)
	}
}

func TestEachServerThatIsLeftOutIsNamed(t *testing.T) {
	for _, c := range []struct{ agent, file, key string }{
		{"gemini", ".gemini/settings.json", "mcpServers"},
		{"qwen", ".qwen/settings.json", "mcpServers"},
		{"pi", ".pi/agent/mcp.json", "mcpServers"},
		{"opencode", ".config/opencode/opencode.jsonc", "mcp"},
		{"opencode", ".config/opencode/config.json", "mcp"},
		{"kilo", ".config/kilo/kilo.json", "mcp"},
	} {
		home, root := t.TempDir(), t.TempDir()
		t.Setenv("HOME", home)
		t.Setenv("XDG_CONFIG_HOME", "")
		path := filepath.Join(home, c.file)
		content := fmt.Sprintf(`{%q: {"container": {"command": "docker"}}}`, c.key)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
		policy := sandbox.Policy{Mounts: sandbox.Mounts{}}
		stopped, err := StoppedServers(c.agent, "", func() (sandbox.Policy, error) { return policy, nil })
		if err := errors.Join(err, CleanSettings(policy, c.agent, root)); err != nil {
			t.Fatal(err)
		}
		copied, err := os.ReadFile(filepath.Join(root, c.agent+"-"+filepath.Base(path)))
		if len(stopped) != 1 || err != nil || strings.Contains(string(copied), "docker") {
			t.Errorf("%s: stopped %v, and the sandbox gets %s (%v)", c.file, stopped, copied, err)
		}
	}
}

func TestASandboxedClaudeTrustsItsRepositoryWhateverItsStateFileHolds(t *testing.T) {
	for _, state := range []string{"", "null", "[]", `{"projects": null}`, `{"projects": {"/repo": null, "/other": {}}}`} {
		t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
		root := t.TempDir()
		writeErr := os.WriteFile(claudeStatePath(), []byte(state), 0o600)
		_, err := claudeSandboxEnv(Launch{Worktree: "/repo", Home: Home{Root: root}})
		copied, readErr := os.ReadFile(root + claudeStatePath())
		if err := errors.Join(writeErr, err, readErr); err != nil || string(copied) != `{"projects":{"/repo":{"hasTrustDialogAccepted":true}}}` {
			t.Errorf("%q became %s (%v)", state, copied, err)
		}
	}
}
