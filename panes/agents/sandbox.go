package agents

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// A Home is where a worker's agent keeps its files, and what it may do there unasked.
type Home struct {
	Private string // a folder of this worker's own, kept until it is pruned
	// Root, if set, is put before the path of each of the agent's folders, to give the place that stands in for it.
	Root string
	// Run, if set, returns a command that sees those folders as the agent does.
	Run         func(ctx context.Context, argv ...string) (*exec.Cmd, error)
	Policy      func() (sandbox.Policy, error) // with Root, what the agent can reach
	DefaultMode string                         // the permission mode, if the brief gives none
	Trusted     bool                           // the agent must ask no one-time question, since it could not save the answer
}

// A homeFolder is one in which an agent keeps both its settings and its state. A sandboxed agent gets an empty folder of
// its own there, in which the user's settings are read-only. It sees no other conversation, and nothing that it writes is
// read by an agent outside.
type homeFolder struct {
	path     string
	settings []string // patterns of names in it
}

// footprint is what an agent needs of the machine.
type footprint struct {
	folders      []homeFolder
	files        []string // outside those folders, which no sandbox sees
	hosts        []string // its makers' APIs
	urlVariables []string // that lead it to another API
	urlSettings  []string // files whose base URLs do
	cleaned      []string // files that may hold MCP servers or variables, of which the sandbox gets cleaned copies
	serversKey   string   // under which they hold the servers
}

// extensions are the folders of commands, skills and the like that agents have in common.
var extensions = []string{
	"*.md", "*.sh", "*.py", "*.js", "agent", "agents", "bin", "command", "commands", "extensions", "hooks", "plugin",
	"plugins", "prompts", "rules", "scripts", "skills", "themes", "tool", "tools",
}

var (
	anthropicHosts = []string{"api.anthropic.com", "console.anthropic.com", "platform.claude.com"}
	openAIHosts    = []string{"api.openai.com", "chatgpt.com", "*.chatgpt.com"}
	googleHosts    = []string{"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"}
)

func footprintOf(agent string) footprint {
	switch agent {
	case "claude":
		dir := claudeHome()
		return footprint{
			folders: []homeFolder{{dir, []string{
				"settings*.json", "keybindings.json", "output-styles", "local",
			}}},
			files:   []string{filepath.Join(os.Getenv("HOME"), claudeStateFile)},
			cleaned: under(dir, "settings*.json"), serversKey: "mcpServers",
			hosts: anthropicHosts, urlVariables: []string{"ANTHROPIC_BASE_URL"}, urlSettings: []string{dir + "/settings.json"},
		}
	case "codex":
		return footprint{
			folders: []homeFolder{{codexHome(), []string{"*.toml", "hooks.json", "packages"}}},
			hosts:   openAIHosts, urlVariables: []string{"OPENAI_BASE_URL"}, urlSettings: []string{codexHome() + "/config.toml"},
			cleaned: []string{codexHome() + "/config.toml"}, serversKey: "mcp_servers",
		}
	case "gemini":
		return footprint{
			folders: []homeFolder{{geminiHome(), []string{
				"settings.json", "trustedFolders.json", "oauth_creds.json", "google_accounts.json", ".env", "policies",
			}}},
			hosts: googleHosts, urlVariables: []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"},
			cleaned: []string{geminiHome() + "/settings.json", geminiHome() + "/.env"}, serversKey: "mcpServers",
		}
	case "pi":
		dir := piHome()
		return footprint{
			folders: []homeFolder{{dir, []string{"*.json", "git", "npm"}}},
			hosts:   slices.Concat(anthropicHosts, openAIHosts, googleHosts), urlSettings: []string{dir + "/models.json"},
			cleaned: []string{dir + "/mcp.json"}, serversKey: "mcpServers",
		}
	case "opencode", "kilo":
		config := filepath.Join(configDir("XDG_CONFIG_HOME", ".config"), agent)
		files := []string{filepath.Join(config, agent+".json"), filepath.Join(config, agent+".jsonc"), filepath.Join(config, "config.json")}
		return footprint{
			folders: []homeFolder{
				{config, []string{agent + ".json*", "config.json", "tui.json*"}},
				{filepath.Join(configDir("XDG_DATA_HOME", ".local/share"), agent), nil},
				{filepath.Join(configDir("XDG_STATE_HOME", ".local/state"), agent), []string{"model.json"}},
			},
			hosts:       slices.Concat(anthropicHosts, openAIHosts, googleHosts, []string{"opencode.ai", "api.kilo.ai", "models.dev"}),
			urlSettings: files, cleaned: files, serversKey: "mcp",
		}
	case "copilot":
		return footprint{
			folders: []homeFolder{{configDir("COPILOT_HOME", ".copilot"), []string{"config.json", "settings.json"}}},
			hosts:   []string{"*.githubcopilot.com", "api.github.com"}, urlVariables: []string{"COPILOT_PROVIDER_BASE_URL"},
		}
	// These get no login by OAuth, whose refresh token they could spend.
	case "qwen":
		dir := configDir("QWEN_HOME", ".qwen")
		return footprint{
			folders:      []homeFolder{{dir, []string{"settings.json", ".env"}}},
			hosts:        []string{"dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "*.dashscope.aliyuncs.com"},
			urlVariables: []string{"OPENAI_BASE_URL"}, urlSettings: []string{dir + "/settings.json"},
			cleaned: []string{dir + "/settings.json", dir + "/.env"}, serversKey: "mcpServers",
		}
	case "kimi":
		dir := configDir("KIMI_CODE_HOME", ".kimi-code")
		return footprint{
			folders: []homeFolder{{dir, []string{"config.toml"}}}, hosts: []string{"api.kimi.com", "api.kimi.ai", "api.moonshot.ai", "api.moonshot.cn"},
			urlVariables: []string{"KIMI_MODEL_BASE_URL"}, urlSettings: []string{dir + "/config.toml"},
		}
	case "cline":
		dir := configDir("CLINE_DIR", ".cline")
		return footprint{
			folders: []homeFolder{{dir, []string{"data/settings/providers.json"}}},
			hosts:   []string{"api.anthropic.com", "api.openai.com", "openrouter.ai"}, urlSettings: []string{dir + "/data/settings/providers.json"},
		}
	}
	return footprint{}
}

// HideFolders hides every known agent's settings, logins and conversations.
func HideFolders(m sandbox.Mounts) {
	for _, agent := range known() {
		needs := footprintOf(agent)
		m.Hide(needs.files...)
		for _, folder := range needs.folders {
			m.Hide(folder.path)
		}
	}
}

// MountFolders gives the agent its own folders, which are kept under root.
func MountFolders(m sandbox.Mounts, agent, root string) error {
	for _, folder := range footprintOf(agent).folders {
		if err := os.MkdirAll(folder.path, 0o700); err != nil { // a read-only file system cannot gain a mount point
			return err
		}
		path, err := filepath.EvalSymlinks(folder.path)
		if err != nil {
			return err
		}
		own := filepath.Join(root, folder.path)
		if err := os.MkdirAll(own, 0o700); err != nil {
			return err
		}
		m.WriteAs(path, own)
		for _, pattern := range slices.Concat(folder.settings, extensions) {
			for _, setting := range under(path, pattern) {
				if filepath.Join(folder.path, filepath.Base(setting)) != loginFileOf(agent).path { // KeepLogin copies that
					m.ReadAs(setting, setting)
					m.Reveal(leadsTo(setting)...)
				}
			}
		}
	}
	if len(footprintOf(agent).folders) > 0 {
		skills := filepath.Join(os.Getenv("HOME"), ".agents", "skills") // the agents have these in common
		m.Reveal(append([]string{skills}, leadsTo(skills)...)...)
	}
	if agent == "opencode" { // it reads Claude Code's too
		m.Reveal(filepath.Join(claudeHome(), "skills"), filepath.Join(claudeHome(), "CLAUDE.md"))
	}
	return nil
}

// leadsTo lists what an agent's skills or instructions need from elsewhere: the targets of the links in a folder, as a
// manager of dotfiles makes them, and the Markdown files that one imports with "@path".
func leadsTo(setting string) (paths []string) {
	for _, path := range slices.Concat(under(setting, "*"), under(setting, "*/*")) {
		if _, err := os.Readlink(path); err == nil {
			paths = append(paths, path)
		}
	}
	if filepath.Ext(setting) != ".md" {
		return paths
	}
	content, _ := os.ReadFile(setting)
	for word := range strings.FieldsSeq(string(content)) {
		if path, isImport := strings.CutPrefix(word, "@"); isImport && filepath.Ext(path) == ".md" {
			if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
				path = filepath.Join(os.Getenv("HOME"), rest)
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(setting), path)
			}
			paths = append(paths, path)
		}
	}
	return paths
}

// APIHosts returns the hosts at which the agent reaches its model.
func APIHosts(agent string) (hosts []sandbox.Address) {
	needs := footprintOf(agent)
	var urls []string
	for _, name := range needs.hosts {
		urls = append(urls, "https://"+name)
	}
	for _, name := range needs.urlVariables {
		urls = append(urls, os.Getenv(name))
	}
	baseURL := regexp.MustCompile(`(?i)base_?url"?\s*[:=]\s*["'](https?://[^"']+)`)
	for _, file := range needs.urlSettings {
		content, _ := os.ReadFile(file)
		for _, match := range baseURL.FindAllSubmatch(content, -1) {
			urls = append(urls, string(match[1]))
		}
	}
	for _, url := range urls {
		if host, ok := sandbox.AddressOfURL(url); ok {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// IsOwnTraffic reports whether a host that an agent has asked for, so long after it started, is one of those at which the
// agents look for news, updates and plugins, or leave their telemetry. They work without those, so nobody need be told.
func IsOwnTraffic(host string, sinceStart time.Duration) bool {
	names := []string{"claude.ai", "claude.com", "anthropic.com", "datadoghq.com", "sentry.io", "play.googleapis.com", "pi.dev"}
	if sinceStart < 20*time.Second {
		names = append(names, "github.com", "raw.githubusercontent.com")
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix("."+host, "."+name+":443") })
}

// openAgentFile opens a file that an agent wrote. A sandboxed agent's link is not followed out of its own folder.
func openAgentFile(path string) (*os.File, error) {
	if folder, name, isConfined := ledger.CutAgentFolder(path); isConfined {
		return sandbox.OpenFile(folder, name)
	}
	return os.Open(path)
}
