package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// An MCP server that cannot start in a sandbox is left out of the settings that the agent gets there. Any credential in
// its entry goes with it.

// A StoppedServer is such a server.
type StoppedServer struct{ Name, Reason string }

// An mcpServer is an entry of any agent's settings.
type mcpServer struct {
	Command      any // a program, or in opencode a whole command line
	Args         []string
	URL, HTTPURL string

	Env, Environment, Headers map[string]string
	HTTPHeaders               map[string]string `json:"http_headers"`
	HeaderVariables           map[string]string `json:"env_http_headers"`
	Variables                 []any             `json:"env_vars"`
	TokenVariable             string            `json:"bearer_token_env_var"`
}

// readSettings reads a JSON or TOML file. One that it cannot read has no keys.
func readSettings(path string) map[string]any {
	content, _ := os.ReadFile(path)
	file, _ := parseSettings(path, content)
	return file
}

// parseSettings allows comments in JSON, as several agents do.
func parseSettings(path string, content []byte) (file map[string]any, err error) {
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	if filepath.Ext(path) == ".toml" {
		err = toml.Unmarshal(content, &file)
	} else if content, err = hujson.Standardize(bytes.Clone(content)); err == nil {
		err = json.Unmarshal(content, &file)
	}
	return file, err
}

// StoppedServers lists the servers that would not start under a policy, which is asked for only if there are any. They are
// the user's, and those of the checkout.
func StoppedServers(agent, checkout string, policy func() (sandbox.Policy, error)) ([]StoppedServer, error) {
	needs, servers := footprintOf(agent), map[string]any{}
	files := needs.cleaned
	if agent == "claude" {
		files = []string{claudeStatePath()} // claudeSandboxEnv copies it
	}
	for _, path := range files {
		ofFile, _ := readSettings(path)[needs.serversKey].(map[string]any)
		maps.Copy(servers, ofFile)
	}
	stopped, err := dropUnusable(servers, policy)
	if agent != "claude" || err != nil {
		return stopped, err
	}
	ofProject, err := dropUnusable(projectServers(checkout, "."), policy)
	return append(stopped, ofProject...), err
}

// projectServers returns the servers that a checkout gives Claude Code, when that starts in a folder of it.
func projectServers(checkout, folder string) map[string]any {
	var project struct{ MCPServers map[string]any }
	if folder = filepath.Clean(folder); folder != filepath.Dir(folder) {
		project.MCPServers = projectServers(checkout, filepath.Dir(folder))
	}
	if file, err := sandbox.OpenFile(checkout, filepath.Join(folder, ".mcp.json")); err == nil {
		defer file.Close()
		_ = json.NewDecoder(io.LimitReader(file, 1<<20)).Decode(&project) // the agent says what is wrong with it
	}
	return project.MCPServers
}

// stoppedProjectServers returns the names of those that cannot start, as a JSON list.
func stoppedProjectServers(l Launch) ([]byte, error) {
	stopped, err := dropUnusable(projectServers(l.Worktree, l.Dir), l.Policy)
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, server := range stopped {
		names = append(names, server.Name)
	}
	return json.Marshal(names)
}

// CleanSettings gives the sandbox copies of the agent's settings that lack those servers, and any credential among the
// variables that they set. The copies are kept under root.
func CleanSettings(policy sandbox.Policy, agent, root string) error {
	needs := footprintOf(agent)
	for _, path := range needs.cleaned {
		folder, linkErr := filepath.EvalSymlinks(filepath.Dir(path))
		if linkErr != nil {
			continue // with no folder, there are no settings
		}
		content, err := cleanSettings(path, needs.serversKey, policy)
		copied := filepath.Join(root, agent+"-"+filepath.Base(path))
		if err == nil && content != nil {
			err = renameio.WriteFile(copied, content, 0o600)
			policy.Mounts.ReadAs(filepath.Join(folder, filepath.Base(path)), copied)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cleanSettings returns nil if the file can go in as it is.
func cleanSettings(path, serversKey string, policy sandbox.Policy) ([]byte, error) {
	if filepath.Base(path) == ".env" {
		return cleanDotenv(path, policy), nil
	}
	content, _ := os.ReadFile(path) // the agent cannot read it either
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, nil
	}
	file, err := parseSettings(path, content)
	if err != nil {
		return nil, fmt.Errorf("cannot keep the credentials in %s out of the sandbox: %w", path, err)
	}
	mayHaveComments := filepath.Ext(path) != ".toml" && !json.Valid(content) // one may hold an old credential
	servers, _ := file[serversKey].(map[string]any)
	stopped, err := dropUnusable(servers, func() (sandbox.Policy, error) { return policy, nil })
	ofCodex, _ := file["shell_environment_policy"].(map[string]any)
	if dropped := dropCredentials(file["env"], policy) + dropCredentials(ofCodex["set"], policy); dropped+len(stopped) == 0 && !mayHaveComments {
		return nil, err
	}
	if filepath.Ext(path) == ".toml" {
		return toml.Marshal(file)
	}
	return json.Marshal(file)
}

// cleanDotenv keeps only the assignments that hold no credential. It returns nil if there is no file to read.
func cleanDotenv(path string, policy sandbox.Policy) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	clean := []byte{}
	assignment := regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*("(?:\\.|[^"])*"|'[^']*'|[^#\r\n]*)`)
	for _, match := range assignment.FindAllStringSubmatch(string(content), -1) {
		name, value := match[1], strings.TrimSpace(match[2])
		bare := strings.Trim(value, `"'`)
		if kept, _ := sandbox.CleanEnv([]string{name + "=" + bare}, policy.Env); len(kept) > 0 {
			clean = fmt.Appendf(clean, "%s=%s\n", name, strings.Replace(value, bare, kept[0][len(name)+1:], 1))
		}
	}
	return clean
}

// dropCredentials treats a table of variables as the sandbox treats the user's. It returns how many it has changed.
func dropCredentials(table any, policy sandbox.Policy) (changed int) {
	variables, _ := table.(map[string]any)
	for name, value := range variables {
		entry := fmt.Sprintf("%s=%v", name, value)
		if clean, _ := sandbox.CleanEnv([]string{entry}, policy.Env); len(clean) == 0 {
			delete(variables, name)
			changed++
		} else if clean[0] != entry {
			variables[name] = strings.TrimPrefix(clean[0], name+"=")
			changed++
		}
	}
	return changed
}

// dropStoppedServers removes them from a part of Claude Code's state.
func dropStoppedServers(state object, policy func() (sandbox.Policy, error)) error {
	const key = "mcpServers"
	var servers map[string]any
	_ = json.Unmarshal(state[key], &servers)
	stopped, err := dropUnusable(servers, policy)
	if len(stopped) > 0 {
		state.set(key, servers)
	}
	return err
}

func dropUnusable(servers map[string]any, policyOf func() (sandbox.Policy, error)) (stopped []StoppedServer, err error) {
	if len(servers) == 0 {
		return nil, nil
	}
	policy, err := policyOf()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		var server mcpServer
		entry, _ := json.Marshal(servers[name])
		_ = json.Unmarshal(entry, &server) // the agent says what is wrong with its own settings
		if reason := cmp.Or(server.whatItCannotReach(policy), server.withheldCredential(policy)); reason != "" {
			stopped = append(stopped, StoppedServer{name, reason})
			delete(servers, name)
		}
	}
	return stopped, nil
}

func (s mcpServer) argv() (argv []string) {
	words, isList := s.Command.([]any)
	if !isList && s.Command != nil {
		words = []any{s.Command}
	}
	for _, word := range words {
		argv = append(argv, fmt.Sprint(word))
	}
	return append(argv, s.Args...)
}

func (s mcpServer) whatItCannotReach(policy sandbox.Policy) string {
	words := s.argv()
	if len(words) > 0 {
		if program := filepath.Base(words[0]); slices.Contains([]string{"docker", "podman", "wavedeck"}, program) {
			return program + " does not work in a sandbox"
		}
		if path, err := exec.LookPath(words[0]); err == nil {
			words[0] = path
		}
	}
	for _, word := range append(words, s.URL, s.HTTPURL) {
		if host, isURL := sandbox.AddressOfURL(word); isURL && !policy.Network.Reaches(word) {
			return "it needs " + host.String() + "; " + sandbox.AllowLine([]string{host.String()})
		}
		if path, err := filepath.EvalSymlinks(word); err == nil && filepath.IsAbs(word) && !policy.Mounts.Shows(path) {
			return "it needs " + word + "; add that to read, under [sandbox] in your own settings"
		}
	}
	return ""
}

func (s mcpServer) withheldCredential(policy sandbox.Policy) string {
	env := []string{s.TokenVariable + "=" + os.Getenv(s.TokenVariable)}
	inherit := func(name string) string {
		env = append(env, name+"="+os.Getenv(name))
		return ""
	}
	for _, name := range s.Variables {
		inherit(fmt.Sprint(name))
	}
	for _, name := range s.HeaderVariables {
		inherit(name)
	}
	arguments := map[string]string{"args": strings.Join(s.argv(), " "), "url": s.URL + s.HTTPURL}
	for _, values := range []map[string]string{s.Env, s.Environment, s.Headers, s.HTTPHeaders, arguments} {
		for name, value := range values {
			if os.Expand(strings.ReplaceAll(value, "{env:", "${"), inherit) == value { // it names no variable
				env = append(env, name+"="+value)
			}
		}
	}
	if _, withheld := sandbox.CleanEnv(env, policy.Env); len(withheld) > 0 {
		return "it needs the credential in " + slices.Min(withheld) + "; add that to env, under [sandbox] in your own settings"
	}
	return ""
}
