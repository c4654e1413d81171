package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/internal/text"
)

// usualPlaces are the values of variables that are not set.
var usualPlaces = map[string]string{
	"XDG_CONFIG_HOME": "$HOME/.config", "XDG_CACHE_HOME": "$HOME/.cache", "XDG_DATA_HOME": "$HOME/.local/share",
	"XDG_STATE_HOME": "$HOME/.local/state", "CARGO_HOME": "$HOME/.cargo", "RUSTUP_HOME": "$HOME/.rustup",
	"PNPM_HOME": "$XDG_DATA_HOME/pnpm", "GOENV": "$XDG_CONFIG_HOME/go/env", "GOPATH": "$HOME/go", "NVM_DIR": "$HOME/.nvm",
	"MISE_CONFIG_DIR": "$XDG_CONFIG_HOME/mise", "MISE_DATA_DIR": "$XDG_DATA_HOME/mise", "DIRENV_CONFIG": "$XDG_CONFIG_HOME/direnv",
}

func place(variable string) string {
	if value := os.Getenv(variable); value != "" {
		return value
	}
	return os.Expand(usualPlaces[variable], place)
}

// settingsFiles are the settings that builds need.
var settingsFiles = []string{
	"$HOME/.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig", "$NPM_CONFIG_GLOBALCONFIG", "/etc/npmrc",
	pnpmSettings, "$XDG_CONFIG_HOME/pnpm/config.yaml", "$HOME/.yarnrc", "$HOME/.yarnrc.yml", "$HOME/.bunfig.toml",
	"$XDG_CONFIG_HOME/pip/pip.conf", "$HOME/.pip/pip.conf", "$PIP_CONFIG_FILE", "/etc/pip.conf", "/etc/xdg/pip/pip.conf",
	"$XDG_CONFIG_HOME/uv/uv.toml", "$UV_CONFIG_FILE", "/etc/uv/uv.toml", "$HOME/.condarc",
	"$GOENV", "$CARGO_HOME/config.toml", "$CARGO_HOME/config",
	"$MISE_CONFIG_DIR/config.toml", "$MISE_GLOBAL_CONFIG_FILE", "$HOME/.tool-versions", "$HOME/.python-version", "$HOME/.nvmrc",
	"/etc/environment", "/usr/local/share/.npmrc", "/usr/local/share/.yarnrc", // the last two are Yarn 1's, for root
}

const pnpmSettings = "$XDG_CONFIG_HOME/pnpm/rc"

// Copies are the files that a sandbox sees in place of the user's settings. Each key is the path of the original.
type Copies map[string]string

// UserSettings returns the settings that builds need, without their credentials.
func UserSettings() Copies {
	var paths []string
	for _, file := range settingsFiles {
		paths = append(paths, os.Expand(file, place))
	}
	tools := newToolchains(Mounts{})
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) { // an installation has settings of its own
		if prefix := filepath.Dir(bin); filepath.IsAbs(bin) && !tools.isInCheckout(prefix) {
			paths = append(paths, prefix+"/etc/npmrc", prefix+"/pip.conf")
		}
	}
	copies := Copies{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && filepath.IsAbs(path) {
			content, _ := os.ReadFile(path) // the tool cannot read it outside either
			copies[filepath.Clean(path)] = withoutSecrets(string(content))
		}
	}
	return copies
}

// settingLine matches a key and its value in an ini, TOML or YAML file, and in Yarn 1's. A key may hold a host and a port.
var settingLine = text.Pattern(`^\s*["']?([^\s="']+?)["']?(?:\s*=\s*|:\s+|:$|\s+)["']?(.*?)["']?,?\s*$`)

func splitSetting(line string) (key, value string) {
	line = strings.TrimSpace(line)
	if match := settingLine().FindStringSubmatch(line); match != nil {
		return match[1], match[2]
	}
	return "", line
}

var isSection = text.Pattern(`^\s*\[[^=]*\]\s*$`)

var comment = text.Pattern(`(^\s*[#;]|\s#\s[^"']*$).*`)

// withoutSecrets drops comments, which may hold an old login, and each line that holds a credential.
func withoutSecrets(content string) string {
	var clean strings.Builder
	closer := "" // of a secret that takes several lines
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		line = WithoutLogins(comment().ReplaceAllString(strings.TrimRight(line, "\r\n"), ""))
		key, value := splitSetting(line)
		// The start of a key may be a registry's address or a scope, as in "//host/path/:_authToken".
		name := key[strings.LastIndexAny(key, ":/")+1:]
		switch {
		case closer != "":
			if strings.Contains(line, closer) {
				closer = ""
			}
		case isSection().MatchString(line):
			clean.WriteString(line + "\n")
		case name == "npmAuthToken" || name == "npmAuthIdent": // Yarn wants one to send, and the proxy replaces it
			clean.WriteString(line[:len(line)-len(strings.TrimLeft(line, " "))] + name + ": none\n")
		case isSecret(name, value) || strings.Contains(value, "{") && secretName().MatchString(value):
			for opener, end := range map[string]string{`"""`: `"""`, "'''": "'''", "[": "]"} {
				if _, rest, opens := strings.Cut(line, opener); opens && !strings.Contains(rest, end) {
					closer = end
				}
			}
		case line != "":
			clean.WriteString(line + "\n")
		}
	}
	return clean.String()
}

// values returns what the variables and the settings give for a key. A variable such as npm_config_store_dir counts as
// the key store-dir.
func (c Copies) values(key string) (values []string) {
	asNpm := "npm_config_" + strings.ReplaceAll(key, "-", "_")
	for _, name := range []string{key, asNpm, strings.ToUpper(asNpm), "p" + asNpm} {
		if value := place(name); value != "" {
			values = append(values, filepath.SplitList(value)[0])
		}
	}
	for _, content := range c {
		for line := range strings.Lines(content) {
			if !strings.Contains(line, key) {
				continue
			}
			if name, value := splitSetting(line); name == key {
				values = append(values, expandHome(value))
			}
		}
	}
	return values
}

func expandHome(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return homePath(rest)
	}
	return path
}

// TrustEveryFolder makes mise and direnv load any checkout's files, since all that those run is confined. It returns variables.
func (c Copies) TrustEveryFolder(m Mounts) []string {
	direnv := place("DIRENV_CONFIG")
	m.Reveal(filepath.Join(direnv, "direnvrc"), filepath.Join(direnv, "lib"))
	c[filepath.Join(direnv, "direnv.toml")] = "[whitelist]\nprefix = ['/']\n"
	return []string{"MISE_TRUSTED_CONFIG_PATHS=/"}
}

// certificateKeys are the variables and settings that name a file of trusted certificates.
var certificateKeys = []string{
	"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO",
	"GIT_SSL_CAINFO", "NIX_SSL_CERT_FILE", "cafile", "cert", "cainfo", "httpsCaFilePath", "sslcainfo",
}

// Mount shows the copies, and the certificates that they or the variables name. Only a copy in the sandbox's own home can be changed.
func (c Copies) Mount(m Mounts, own Own) (err error) {
	for _, key := range certificateKeys {
		for _, path := range c.values(key) {
			if content, err := os.ReadFile(path); err == nil && !bytes.Contains(content, []byte("PRIVATE KEY")) {
				m.Reveal(path)
			}
		}
	}
	for path, content := range c {
		resolved, _ := m.Resolve(path)
		if resolved == "" {
			continue
		}
		file := own.path("settings", resolved)
		if old, readErr := os.ReadFile(file); readErr != nil || string(old) != content {
			err = errors.Join(err, cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700),
				renameio.WriteFile(file, []byte(content), 0o600, renameio.WithTempDir(filepath.Dir(file)))))
		}
		m[resolved] = mount{access: readOnly, source: file, isCopy: true}
	}
	return err
}
