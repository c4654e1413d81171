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
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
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
	if err := writeGeminiPolicy(ours, l); err != nil {
		return nil, nil, err
	}
	for _, path := range append(policies, ours) {
		args = append(args, "--policy", path)
	}
	if l.Trusted || geminiTrusts(mainCheckout(l.Worktree)) {
		args = append(args, "--skip-trust")
	}
	args = option(append(args, mode...), "--model", l.Model)
	return l.withSession(args), nil, nil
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

// A geminiRule allows calls of one tool. Its patterns are matched against the call's arguments as JSON.
type geminiRule struct {
	Tool     string `toml:"toolName"`
	Prefix   string `toml:"commandPrefix,omitempty"`
	Command  string `toml:"commandRegex,omitempty"`
	Args     string `toml:"argsPattern,omitempty"`
	Redirect bool   `toml:"allowRedirection"`
	Decision string `toml:"decision"`
	Priority int    `toml:"priority"`
}

// inJSON returns a pattern for s inside a JSON string.
func inJSON(s string) string {
	return regexp.QuoteMeta(strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(s))
}

// writeGeminiPolicy writes the launch's grants. --allowed-tools is not used, because it denies every other command.
func writeGeminiPolicy(path string, l Launch) error {
	var policy struct {
		Rules []geminiRule `toml:"rule"`
	}
	const shell = "run_shell_command"
	allow := func(rule geminiRule) {
		rule.Decision = "allow"
		policy.Rules = append(policy.Rules, rule)
	}
	for _, prefix := range l.grantedVerbs() {
		allow(geminiRule{Tool: shell, Priority: 1, Prefix: prefix})
		// The only redirection allowed is a here-document. There are two patterns, the second for a quoted note,
		// because Gemini refuses a repeated group.
		for _, args := range []string{` [^<>]*`, ` [^<>'"]*'[^']*'[^<>]*`} {
			allow(geminiRule{Tool: shell, Priority: 2, Redirect: true, Command: inJSON(prefix) + args + `<<'\w+'\\n`})
		}
	}
	for _, check := range l.grantedChecks() {
		allow(geminiRule{Tool: shell, Priority: 2, Redirect: true, Command: inJSON(check) + `"`})
	}
	if l.Review {
		allow(geminiRule{Tool: shell, Priority: 1, Command: `git diff [0-9a-f]+ [0-9a-f]+"`})
	}
	for _, file := range []string{worktree.ReportFile, filepath.Join(l.Worktree, l.Dir, worktree.ReportFile)} {
		allow(geminiRule{Tool: "write_file", Priority: 1, Args: `"file_path":"` + inJSON(file) + `"`})
	}
	b, err := toml.Marshal(policy)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, b, 0o600)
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
			case rule == "DO_NOT_TRUST" && ledger.SameFolder(path, dir):
				return false
			case rule == "TRUST_FOLDER" && ledger.SameFolder(path, dir),
				rule == "TRUST_PARENT" && ledger.SameFolder(filepath.Dir(path), dir):
				trusted = true
			}
		}
		if trusted || dir == "/" {
			return trusted
		}
	}
}
