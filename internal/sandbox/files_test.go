package sandbox

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// makeHome makes a home folder with these files, which are executable. "a -> b" is a link.
func makeHome(t *testing.T, files ...string) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	home = filepath.Join(home, "user")
	for _, file := range files {
		name, target, isLink := strings.Cut(file, " -> ")
		path := filepath.Join(home, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil && isLink {
			err = os.Symlink(expandTo(home, target), path)
		} else if err == nil {
			err = os.WriteFile(path, nil, 0o700)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	for name := range usualPlaces {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	return home
}

func expandTo(home, text string) string { return strings.ReplaceAll(text, "~", home) }

func TestAToolchainIsShownWithoutWhatIsBesideIt(t *testing.T) {
	for name, c := range map[string]struct {
		path                 string
		links, shown, absent []string
	}{
		"nvm": {path: "~/.nvm/versions/node/v22/bin",
			shown:  []string{".nvm/versions/node/v22/bin/node", ".nvm/versions/node/v22/lib/node_modules/npm/cli.js"},
			absent: []string{".nvm/.npmrc"}},
		"fnm": {path: "~/run/shell/bin", links: []string{"run/shell -> ~/.local/share/fnm/v22"},
			shown: []string{".local/share/fnm/v22/bin/node", ".local/share/fnm/v22/lib/x"}, absent: []string{"run/bus"}},
		"pyenv": {path: "~/.pyenv/shims", shown: []string{".pyenv/shims/python", ".pyenv/libexec/pyenv", ".pyenv/versions/3/bin/python"},
			absent: []string{".pyenv/.git/config"}},
		"cargo":  {path: "~/.cargo/bin", shown: []string{".cargo/bin/cargo"}, absent: []string{".cargo/credentials.toml"}},
		"go":     {path: "~/go/bin:~/sdk/go/bin", shown: []string{"go/bin/tool", "sdk/go/bin/go", "sdk/go/lib/x", "sdk/go/src/x"}, absent: []string{"go/src/other/x"}},
		"docker": {path: "~/.docker/bin", shown: []string{".docker/bin/docker", ".docker/lib/x"}, absent: []string{".docker/config.json"}},
		"pipx": {path: "~/.local/bin", links: []string{".local/bin/tool -> ../share/pipx/tool/bin/tool", ".local/share/pipx/tool/bin/python -> ~/python/bin/python"},
			shown:  []string{".local/share/pipx/tool/bin/tool", ".local/share/pipx/tool/pyvenv.cfg", "python/bin/python", "python/lib/os.py"},
			absent: []string{".local/share/keyrings/login"}},
		"a checkout's programs": {path: "~/shop/bin:~/shop/node_modules/.bin", links: []string{"shop/node_modules/.bin/t -> ../t/cli.js", "shop/lib -> ../.ssh"},
			shown: []string{"shop/bin/tool", "shop/node_modules/t/cli.js"}, absent: []string{"shop/.git/config", "shop/.env", "shop/config/key", ".ssh/id"}},
		"a link to a download": {path: "~/bin", links: []string{"bin/tool -> ~/Downloads/tool", "bin/folder -> ~/Documents"},
			shown: []string{"Downloads/tool"}, absent: []string{"Downloads/keys.csv", "Documents/taxes"}},
		"home itself":     {path: "~:.:", shown: []string{"tool"}, absent: []string{".ssh/id"}},
		"a worker's link": {path: "~/state/tree/.venv/bin", links: []string{"state/tree/.venv/bin -> ~/.ssh"}, absent: []string{".ssh/id"}},
	} {
		t.Run(name, func(t *testing.T) {
			home := makeHome(t, slices.Concat(c.shown, c.absent, c.links)...)
			t.Setenv("PATH", expandTo(home, c.path))
			m, err := Machine(Own(t.TempDir()), filepath.Join(home, "state"))
			if err != nil {
				t.Fatal(err)
			}
			for _, file := range slices.Concat(c.shown, c.absent) {
				if got := m.Shows(filepath.Join(home, file)); got != slices.Contains(c.shown, file) {
					t.Errorf("%s is shown: %t", file, got)
				}
			}
		})
	}
}

func TestNoStandInIsInsideAnother(t *testing.T) {
	home := makeHome(t, ".local/cargo/config")
	t.Setenv("CARGO_HOME", home+"/.local/cargo")
	m, err := Machine(Own(t.TempDir()))
	if outer, inner := m[home].source, m[home+"/.local/cargo"].source; err != nil || inner == "" || Within(inner, outer) {
		t.Errorf("%q and %q (%v)", outer, inner, err)
	}
}

func TestVariablesWithCredentialsAreWithheld(t *testing.T) {
	random := strings.Repeat("a1B2", 8)
	for entry, want := range map[string]string{
		"SSHPASS=x": "", "DB_PW=x": "", "PROXY_BYPASS=host": "same",
		"GH_TOKEN=x": "", "AWS_SECRET_ACCESS_KEY=x": "", "PGPASSWORD=1234": "", "MYSQL_PWD=x": "", "STRIPE_KEY=x": "", "BW_SESSION=x": "",
		"npm_config__authToken=x": "", "DATABASE_URL=postgres://u:p@host/d": "", "REDIS_URL=redis://:p@host": "", "MINE=" + random: "",
		"CONN=Server=x;Password=y": "", "ARGS=--login ghp_" + random: "", "SSH_AUTH_SOCK=/run/x": "", "DIRENV_DIFF=x": "",
		"PIP_INDEX_URL=https://u:p@host/simple":           "PIP_INDEX_URL=https://host/simple",
		"GIT_CONFIG_KEY_0=url.https://u:p@host.insteadOf": "GIT_CONFIG_KEY_0=wavedeck.withheld",
		"GIT_CONFIG_KEY_0=user.name":                      "same", "MY_OWN_TOKEN=x": "same", "GIT_AUTHOR_NAME=Me": "same", "GOPRIVATE=host/x": "same",
		"TOKENIZERS_PARALLELISM=false": "same", "MAX_THINKING_TOKENS=8000": "same", "GITHUB_SHA=" + random: "same", "PATH=/nix/store/" + random: "same",
		"XKB_KEYMAP=us": "same", "DATABASE_URL=postgres://me@localhost/d": "same", "LANG=en_US.UTF-8": "same",
	} {
		if want == "same" {
			want = entry
		}
		if clean, _ := CleanEnv([]string{entry}, []string{"MY_*"}); strings.Join(clean, "") != want {
			t.Errorf("%s: got %q, want %q", entry, clean, want)
		}
	}
}

func TestSettingsLoseOnlyTheirCredentials(t *testing.T) {
	for content, want := range map[string]string{
		"\uFEFFregistry=https://u:p@host/\r\n//host:8/npm/:_authToken=x\r\n_auth = x\r\n; _password=old\r\nalways-auth=true": "registry=https://host/\nalways-auth=true\n",
		"@auth:registry=https://host/\n//host/:_password=\"eA==\"\nkey=\"x\"\n":                                              "@auth:registry=https://host/\n",
		"npmScopes:\n  auth:\n    npmAuthIdent: \"u:p\"\n    npmAuthToken: x\n    npmRegistryServer: https://host\n":         "npmScopes:\n  auth:\n    npmAuthIdent: none\n    npmAuthToken: none\n    npmRegistryServer: https://host\n",
		"\"//host/:_authToken\" x\nregistry \"https://host\"\n":                                                              "registry \"https://host\"\n",
		"[global]\nextra-index-url =\n    https://u:p@host/a # or token x\n":                                                 "[global]\nextra-index-url =\n    https://host/a\n",
		"[env]\nSECRET = '''\nx\n'''\nA = 'b'\nmine = { token = 'x' }\n":                                                     "[env]\nA = 'b'\n",
		"[registries.auth]\ntoken = 'x'\nindex = 'y'\n":                                                                      "[registries.auth]\nindex = 'y'\n",
		"[registry]\nglobal-credential-providers = [\n  'x',\n]\ndefault = 'mine'\n":                                         "[registry]\ndefault = 'mine'\n",
	} {
		if got := withoutSecrets(content); got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestAnObstacleIsWhatACommandWouldHaveHadOutside(t *testing.T) {
	home := makeHome(t, "data/my file", "data/input", "bin/tool")
	t.Setenv("PATH", home+"/bin")
	m, err := Machine(Own(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	for output, want := range map[string]string{
		"ok\ncat: ~/data/input: No such file or directory":          `read = ["~/data/input"]`,
		"ENOENT: no such file or directory, open '~/data/my file'":  `read = ["~/data/my file"]`,
		"touch: cannot touch '~/bin/new': Read-only file system":    `write = ["~/bin/new"]`,
		"KeyError: 'API_TOKEN'":                                     `env = ["API_TOKEN"]`,
		"cat: ~/data/misspelt: No such file or directory":           "",
		"~/bin/tool: line 1: other: command not found":              "",
		"FAIL: compared with ~/data/input":                          "",
		"API_TOKEN is not set; skipping\nFAIL":                      "",
		"OTHER_TOKEN is not set":                                    "",
		"go.mod file not found in ~ or any folder above it, like /": "",
	} {
		got := Policy{Mounts: m}.Obstacle("make", expandTo(home, output), []string{"API_TOKEN=x"})
		if !strings.Contains(got, expandTo(home, want)) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestAPageWithTheNameOfATopFolderIsNoObstacle(t *testing.T) {
	for output, want := range map[string]bool{"GET /usr: 404 Not Found": false, "ls: /usr: No such file or directory": true} {
		if got := (Policy{Mounts: Mounts{}}).Obstacle("make", output, nil); (got != "") != want {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

func TestALocalServerAndASilentlyMissedVariableAreObstacles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a sandbox")
	}
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Addr().String())
	const allow = `network = ["localhost:PORT"]`
	for output, want := range map[string]string{
		"curl: (7) Failed to connect to 127.0.0.1 port PORT after 0 ms":           allow,
		"Error: connect ECONNREFUSED ::1:PORT":                                    allow,
		"dial tcp [::1]:PORT: connect: connection refused":                        allow,
		`server at "localhost" (127.0.0.1), port PORT failed: Connection refused`: allow,
		"dial tcp 127.0.0.1:0: connect: connection refused":                       "",
		"FAIL: got localhost:PORT":                                                "",
		"\n":                                                                      `env = ["API_TOKEN"]`,
	} {
		got := Policy{Network: &Network{}}.Obstacle(`test -n "$API_TOKEN" && make`, strings.ReplaceAll(output, "PORT", port), []string{"API_TOKEN=x"})
		if !strings.Contains(got, strings.ReplaceAll(want, "PORT", port)) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
