package sandbox

import (
	"path"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

var (
	secretName = text.Pattern(`(?i:token|secret|passw|passphrase|credential|api_?key|access_?key|cookie|webhook|extraheader|authorization)|` +
		`[a-z](Auth|Key|Pass)([^a-z]|$)|(?i:(^|[^a-z])(keys?|pass|pw|pat|auth|dsn|jwt|bearer|session|headers)([^a-z]|$)|[a-z]_pwd$|[^ym]pass$)`)
	secretValue = text.Pattern(`PRIVATE KEY|(?i:(passw(or)?d|pwd|token|secret|api_?key|accountkey|[?&]sig|[?&]key)["']?\s*=\s*["']?\w|\bbearer \S{8}|authorization:)|` +
		`://[^/@\s]*:[^/@\s]+@|^\w+:[^/@\s]+@tcp\(|` +
		`\b(gh[pousr]_|github_pat_|glpat-|npm_[A-Za-z0-9]{20}|pypi-Ag|sk-|[sr]k_live_|xox[abps]-|AKIA|ASIA|AIza|hf_|eyJ)[\w-]{16}`)
	harmlessValue = text.Pattern(`(?i)^(true|false|yes|no|on|off|[01]|)$`)
	isCount       = text.Pattern(`(?i)tokens\w*=\d+$`)
	isDigestName  = text.Pattern(`(?i)sha|commit|hash|digest|checksum`)
	isOneWord     = text.Pattern(`^[\w+][\w+/=.:-]+$`)
	longRun       = text.Pattern(`[A-Za-z0-9+]{20,}|^[0-9a-f-]{36}$`)
	webLogin      = text.Pattern(`(https?://)[^/\s]+@`)
)

// isSecret reports whether a variable or a setting seems to hold a credential, by its name or by the look of its value.
// It withholds on suspicion, which costs little. Package secret needs more evidence, because it blocks a landing.
func isSecret(name, value string) bool {
	if harmlessValue().MatchString(value) || isCount().MatchString(name+"="+value) {
		return false
	}
	isRandom := func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	}
	looksRandom := isOneWord().MatchString(value) && !strings.Contains(value, "://") && !isDigestName().MatchString(name) &&
		slices.ContainsFunc(longRun().FindAllString(value, -1), isRandom)
	return looksRandom || secretName().MatchString(name) || secretValue().MatchString(name) || secretValue().MatchString(value)
}

// WithoutLogins removes the user and the password from each web address in text.
func WithoutLogins(text string) string { return webLogin().ReplaceAllString(text, "$1") }

// outsideVariables lead to the user's agents, desktop and daemons, or to files that a sandbox has its own of.
var outsideVariables = []string{
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS",
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DOCKER_HOST", "GIT_CONFIG_GLOBAL",
	// These hold other variables, encoded.
	"DIRENV_DIFF", "__MISE_DIFF", "__MISE_SESSION",
}

// CleanEnv returns env without credentials, but for the variables that match one of the allowed patterns. A web address
// loses only its login. withheld names the credentials that it removed.
func CleanEnv(env, allowed []string) (clean, withheld []string) {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
		switch {
		case strings.HasPrefix(name, "WAVEDECK_") && !secretName().MatchString(name), slices.ContainsFunc(allowed, matches):
			clean = append(clean, entry)
		case slices.Contains(outsideVariables, name):
		case matches("GIT_CONFIG_KEY_*"), matches("GIT_CONFIG_VALUE_*"): // git fails if one of these is missing
			n := name[strings.LastIndex(name, "_"):]
			if key := values["GIT_CONFIG_KEY"+n]; IsSecretInGit(key, values["GIT_CONFIG_VALUE"+n]) || strings.HasSuffix(strings.ToLower(key), ".gpgsign") {
				value = "wavedeck.withheld"
			}
			clean = append(clean, name+"="+WithoutLogins(value))
		case isSecret(name, WithoutLogins(value)):
			withheld = append(withheld, name)
		default:
			clean = append(clean, name+"="+WithoutLogins(value))
		}
	}
	return clean, withheld
}

// IsSecretInGit is isSecret for a key of git's config. Its middle part, such as a branch's name, says nothing of that.
func IsSecretInGit(key, value string) bool {
	section, _, _ := strings.Cut(key, ".")
	name := key[strings.LastIndex(key, ".")+1:]
	return WithoutLogins(key) != key || secretValue().MatchString(key) ||
		section != "branch" && isSecret(section+"."+name, WithoutLogins(value))
}
