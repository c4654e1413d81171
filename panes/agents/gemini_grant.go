package agents

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

func geminiArgs(l Launch, mode []string) (args, env []string, err error) {
	// The flag replaces the user's own policies, so they are named again.
	policies, err := geminiPolicies()
	if err != nil {
		return nil, nil, err
	}
	ours := filepath.Join(l.Private, "gemini-policy.toml")
	if strings.Contains(ours, ",") {
		return nil, nil, apperr.Errorf("gemini cannot read a policy from %q", ours).
			WithHint("set WAVEDECK_HOME to a path with no comma")
	}
	if err := writeGeminiPolicy(ours, l.granted()); err != nil {
		return nil, nil, err
	}
	for _, path := range append(policies, ours) {
		args = append(args, "--policy", path)
	}
	if geminiTrusts(mainCheckout(l.Worktree)) {
		args = append(args, "--skip-trust")
	}
	args = option(append(args, mode...), "--model", l.Model)
	return option(args, l.sessionFlag("--session-id", "--resume"), l.Session), nil, nil
}

func geminiPolicies() ([]string, error) {
	path := filepath.Join(geminiHome(), "settings.json")
	if b, _ := os.ReadFile(path); bytes.Contains(b, []byte(`"policyPaths"`)) {
		var settings struct{ PolicyPaths []string }
		if err := json.Unmarshal(b, &settings); err != nil {
			return nil, apperr.Errorf("cannot read policyPaths in %q: %w", path, err).
				WithHint("remove the comments from that file")
		}
		if len(settings.PolicyPaths) > 0 {
			return settings.PolicyPaths, nil
		}
	}
	dir := filepath.Join(geminiHome(), "policies")
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return nil, nil
	}
	return []string{dir}, nil
}

// writeGeminiPolicy allows the commands, and a here-document as their only
// redirection. --allowed-tools would instead deny every other command.
func writeGeminiPolicy(path string, prefixes []string) error {
	type rule struct {
		Tool     string `toml:"toolName"`
		Prefix   string `toml:"commandPrefix,omitempty"`
		Regex    string `toml:"commandRegex,omitempty"`
		Redirect bool   `toml:"allowRedirection"`
		Decision string `toml:"decision"`
		Priority int    `toml:"priority"`
	}
	var policy struct {
		Rules []rule `toml:"rule"`
	}
	for _, prefix := range prefixes {
		// The pattern is matched against the command as a JSON string.
		inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(prefix)
		policy.Rules = append(policy.Rules, rule{Tool: "run_shell_command", Decision: "allow", Priority: 1, Prefix: prefix})
		// Two forms, the second with a quoted note, because Gemini refuses a repeated group.
		for _, args := range []string{` [^<>]*`, ` [^<>'"]*'[^']*'[^<>]*`} {
			policy.Rules = append(policy.Rules, rule{Tool: "run_shell_command", Decision: "allow", Priority: 2,
				Regex: regexp.QuoteMeta(inJSON) + args + `<<'\w+'\\n`, Redirect: true})
		}
	}
	b, err := toml.Marshal(policy)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, b, 0o600)
}

// mainCheckout returns the checkout that a linked worktree belongs to, or "".
func mainCheckout(worktree string) string {
	link, _ := os.ReadFile(filepath.Join(worktree, ".git"))
	dir, ok := strings.CutPrefix(strings.TrimSuffix(string(link), "\n"), "gitdir: ")
	at := strings.LastIndex(dir, "/.git/worktrees/")
	if !ok || at < 0 || !filepath.IsAbs(dir) {
		return ""
	}
	return dir[:at]
}

// geminiTrusts reports whether the user has told Gemini to trust dir. Gemini
// would ask again for each worktree; the answer for the repository stands for them.
func geminiTrusts(dir string) bool {
	var rules map[string]string
	b, _ := os.ReadFile(filepath.Join(geminiHome(), "trustedFolders.json"))
	if dir == "" || json.Unmarshal(b, &rules) != nil {
		return false
	}
	for ; ; dir = filepath.Dir(dir) { // the nearest rule decides
		trusted := false
		for path, rule := range rules {
			switch {
			case rule == "DO_NOT_TRUST" && sameDir(path, dir):
				return false
			case rule == "TRUST_FOLDER" && sameDir(path, dir), rule == "TRUST_PARENT" && sameDir(filepath.Dir(path), dir):
				trusted = true
			}
		}
		if trusted || dir == "/" {
			return trusted
		}
	}
}
