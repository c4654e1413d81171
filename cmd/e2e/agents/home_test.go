//go:build agents

package rig

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/model"
)

// user is one test's person: a home in which every agent is set up to use the
// test's own model, and a repository that they have told each agent to trust.
type user struct {
	*testing.T
	home, repo string
	env        []string
	model      *model.Server
	modelURL   string
}

const apiKey = "sk-ant-dummy-00000000000000000000"

// dotfiles are by their path in the home. $URL is the model, and $REPO the repository.
var dotfiles = map[string]string{
	".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
	".claude.json": `{"hasCompletedOnboarding":true,"theme":"dark",
		"customApiKeyResponses":{"approved":["` + apiKey[len(apiKey)-20:] + `"],"rejected":[]},
		"projects":{"$REPO":{"hasTrustDialogAccepted":true}}}`,
	".codex/config.toml": `
		model_provider = "scripted"
		check_for_update_on_startup = false
		features.daemon_updates = false
		analytics.enabled = false
		feedback.enabled = false
		[model_providers.scripted]
		name = "scripted"
		base_url = "$URL/v1"
		env_key = "MODEL_KEY"
		wire_api = "responses"
		[projects."$REPO"]
		trust_level = "trusted"
		`,
	".gemini/settings.json": `{"security":{"auth":{"selectedType":"gemini-api-key"}},"model":{"name":"gemini-2.5-pro"},
		"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false},
		"privacy":{"usageStatisticsEnabled":false},"telemetry":{"enabled":false}}`,
	".gemini/policies/touch.toml": `rule = [
		{ toolName = "run_shell_command", commandPrefix = "touch", decision = "allow", priority = 1 }]`,
	".gemini/trustedFolders.json": `{"$REPO":"TRUST_FOLDER"}`,
	".pi/agent/models.json": `{"providers":{"scripted":{"baseUrl":"$URL/v1","api":"openai-completions","apiKey":"dummy",
		"models":[{"id":"model"}]}}}`,
	".pi/agent/settings.json": `{"defaultProvider":"scripted","defaultModel":"model","enableInstallTelemetry":false}`,
	".cline/data/settings/providers.json": `{"version":1,"lastUsedProvider":"openai-compatible","providers":{"openai-compatible":{
		"settings":{"provider":"openai-compatible","apiKey":"dummy","model":"model","baseUrl":"$URL/v1"},
		"updatedAt":"2026-01-01T00:00:00.000Z","tokenSource":"manual"}}}`,
	".config/kilo/kilo.json": `{"model":"scripted/model","enabled_providers":["scripted"],"permission":{"bash":"ask"},
		"provider":{"scripted":{"npm":"@ai-sdk/openai-compatible",
			"options":{"baseURL":"$URL/v1","apiKey":"dummy"},"models":{"model":{}}}}}`,
	// Left to itself opencode asks about no command, and the grant would go untested.
	".config/opencode/opencode.json": `{"autoupdate":false,"share":"disabled",
		"model":"scripted/model","enabled_providers":["scripted"],
		"permission":{"bash":{"*":"ask","touch *":"allow"}},
		"provider":{"scripted":{"npm":"@ai-sdk/openai-compatible",
			"options":{"baseURL":"$URL/v1","apiKey":"dummy"},"models":{"model":{}}}}}`,
}

func newUser(t *testing.T) *user {
	t.Parallel()
	// Not under /tmp, which Codex's sandbox may always write.
	home, err := os.MkdirTemp(os.Getenv("HOME"), "")
	if err != nil {
		t.Fatal(err)
	}
	u := &user{T: t, home: home, repo: filepath.Join(home, "shop"), model: &model.Server{}}
	server := httptest.NewServer(u.model)
	u.modelURL = server.URL
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	u.env = append(os.Environ(), "HOME="+home, "WAVEDECK_HOME="+filepath.Join(home, "my state"), "MODEL_KEY=dummy",
		"ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY="+apiKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
		"GOOGLE_GEMINI_BASE_URL="+server.URL, "GEMINI_API_KEY=dummy",
		"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0",
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1")
	for path, text := range dotfiles {
		u.write(path, strings.NewReplacer("$URL", server.URL, "$REPO", u.repo).Replace(text))
	}
	u.newRepo("shop")
	t.Cleanup(u.stopAll)
	return u
}

// write makes a file in the home and returns its path.
func (u *user) write(path, text string) string {
	u.Helper()
	path = filepath.Join(u.home, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		u.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		u.Fatal(err)
	}
	return path
}

// newRepo makes a repository in the home, and works in it from then on.
func (u *user) newRepo(name string) {
	u.repo = filepath.Dir(u.write(name+"/README.md", "A shop.\n"))
	u.git("init", "-qb", "main")
	u.git("add", ".")
	u.git("commit", "-qm", "Open the shop")
}

func (u *user) git(args ...string) string {
	u.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = u.repo, u.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
