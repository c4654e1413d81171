//go:build tools

package e2e_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func tarball(files ...string) string {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for pair := range slices.Chunk(files, 2) {
		_ = archive.WriteHeader(&tar.Header{Name: pair[0], Mode: 0o644, Size: int64(len(pair[1]))})
		_, _ = archive.Write([]byte(pair[1]))
	}
	_, _ = archive.Close(), compressed.Close()
	return out.String()
}

func zipped(files ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for pair := range slices.Chunk(files, 2) {
		file, _ := archive.Create(pair[0])
		_, _ = file.Write([]byte(pair[1]))
	}
	_ = archive.Close()
	return out.String()
}

const registryLogin = "madeuplogin"

// serveRegistry serves the package "pad" for each language, and counts its downloads. It needs a login for all but Go,
// which sends none over HTTP.
func serveRegistry(t *testing.T) (host string, downloads *atomic.Int32) {
	npm := tarball("package/package.json", `{"name":"pad","version":"1.0.0"}`, "package/index.js", "exports.width = 4")
	crate := tarball("pad-1.0.0/Cargo.toml", "[package]\nname = 'pad'\nversion = '1.0.0'\n", "pad-1.0.0/src/lib.rs", "pub const WIDTH: i32 = 4;")
	packages := map[string]string{
		"/npm/pad/-/pad-1.0.0.tgz": npm, "/cargo/files/pad/1.0.0/download": crate,
		"/go/pad.test/pad/@v/v1.0.0.zip": zipped("pad.test/pad@v1.0.0/pad.go", "package pad\nconst Width = 4\n"),
		"/pypi/pad-1.0.0-py3-none-any.whl": zipped("pad.py", "width = 4", "pad-1.0.0.dist-info/RECORD", "",
			"pad-1.0.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: pad\nVersion: 1.0.0\n",
			"pad-1.0.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
	}
	downloads = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		index := map[string]string{
			"/npm/pad": fmt.Sprintf(`{"name":"pad","dist-tags":{"latest":"1.0.0"},"time":{"1.0.0":"2020-01-01T00:00:00Z"},"versions":{"1.0.0":
				{"name":"pad","version":"1.0.0","dist":{"tarball":"http://%s/npm/pad/-/pad-1.0.0.tgz","shasum":"%x"}}}}`, r.Host, sha1.Sum([]byte(npm))),
			"/pypi/pad/":                      `<!DOCTYPE html><a href="../pad-1.0.0-py3-none-any.whl">pad-1.0.0-py3-none-any.whl</a>`,
			"/go/pad.test/pad/@v/v1.0.0.info": `{"Version":"v1.0.0"}`, "/go/pad.test/pad/@v/v1.0.0.mod": "module pad.test/pad\n",
			"/cargo/config.json": `{"dl":"http://` + r.Host + `/cargo/files","auth-required":true}`,
			"/cargo/3/p/pad":     fmt.Sprintf(`{"name":"pad","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))),
		}
		login := r.Header.Get("Authorization")
		isKnown := strings.HasSuffix(login, registryLogin) || login == "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+registryLogin))
		body := index[r.URL.Path] + packages[r.URL.Path]
		switch {
		case !isKnown && !strings.HasPrefix(r.URL.Path, "/go/"):
			w.WriteHeader(http.StatusUnauthorized)
		case body == "":
			w.WriteHeader(http.StatusNotFound)
		default:
			if packages[r.URL.Path] != "" && r.Method == http.MethodGet {
				downloads.Add(1)
			}
			w.Header().Set("Cache-Control", "max-age=3600")
			_, _ = w.Write([]byte(body))
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), downloads
}

// asUser runs a script outside wavedeck, in a clone of the repository.
func (w world) asUser(script string) string {
	w.T.Helper()
	cmd := exec.Command("sh", "-ec", `rm -rf "$T/clone"; git clone -q . "$T/clone"; cd "$T/clone"; `+script)
	cmd.Dir, cmd.Env = w.Repo.Dir, w.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.T.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// withOnlyHome leaves the world none of this machine's settings for build tools.
func (w world) withOnlyHome(files ...string) world {
	w = w.withHome(files...)
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains([]string{"HOME", "PATH", "T", "TERM", "XDG_CONFIG_HOME", "WAVEDECK_HOME", "CLITEST_WORLD", "GORACE"}, name)
	})
	return world{w.With("XDG_CACHE_HOME=" + w.Tmp + "/home/.cache")} // for root, Yarn 1 would use /usr/local/share
}

func TestToolsBuildInASandboxAsTheyDoOutside(t *testing.T) {
	const (
		npmrc    = "registry=http://HOST/npm/\n//HOST/npm/:_authToken=" + registryLogin + "\nalways-auth=true\naudit=false\nupdate-notifier=false\n"
		nodeTest = `node -e 'process.exit(require("pad").width - 4)'`
		pypi     = "http://me:" + registryLogin + "@HOST/pypi/"
	)
	node := []string{"package.json", `{"name":"shop","license":"MIT","dependencies":{"pad":"1.0.0"}}`}
	for tool, c := range map[string]struct {
		files, home, env []string
		install, test    string
	}{
		"npm":  {files: node, home: []string{".npmrc", npmrc}, install: "npm install", test: nodeTest},
		"pnpm": {files: node, home: []string{".npmrc", npmrc}, install: "pnpm install", test: nodeTest},
		"yarn": {files: node, home: []string{".npmrc", npmrc, ".yarnrc", "disable-self-update-check true\n"}, install: "yarn install", test: nodeTest},
		"yarn4": {files: append([]string{"yarn.lock", ""}, node...), install: "yarn4 install", test: "yarn4 " + nodeTest,
			home: []string{".yarnrc.yml", "npmRegistryServer: http://HOST/npm\nnpmAuthToken: " + registryLogin +
				"\nnpmAlwaysAuth: true\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n"}},
		"uv": {files: []string{"pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['pad']\n"},
			home: []string{"../config/uv/uv.toml", "[[index]]\ndefault = true\nurl = '" + pypi + "'\n"}, install: "uv sync", test: "uv run python -c 'import pad'"},
		"pip": {home: []string{".pip/pip.conf", "[global]\ndisable-pip-version-check = true\ntrusted-host = HOST\nindex-url = " + pypi + "\n"},
			install: "python3 -m venv --without-pip --system-site-packages .venv && .venv/bin/python -m pip install pad",
			test:    ".venv/bin/python -c 'import pad, multiprocessing; multiprocessing.Lock()'"},
		"go": {files: []string{"go.mod", "module shop\n\ngo 1.22\n\nrequire pad.test/pad v1.0.0\n", "main.go", "package main\nimport \"pad.test/pad\"\nfunc main() { println(pad.Width) }\n"},
			home: []string{"../config/go/env", "GOPROXY=http://HOST/go\nGOSUMDB=off\nGOFLAGS=-modcacherw\n", "../config/go/telemetry/mode", "off"}, install: "go mod tidy", test: "go run ."},
		"cargo": {files: []string{"src/main.rs", "fn main() { std::process::exit(pad::WIDTH - 4) }",
			"Cargo.toml", "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\npad = { version = '1', registry = 'mine' }\n"},
			home: []string{".cargo/config.toml", "[registries.mine]\nindex = 'sparse+http://HOST/cargo/'\ncredential-provider = 'cargo:token'\n",
				".cargo/credentials.toml", "[registries.mine]\ntoken = '" + registryLogin + "'\n"},
			env: []string{"CARGO_TARGET_DIR=/not/in/the/sandbox"}, install: "cargo fetch", test: "cargo run"},
	} {
		t.Run(tool, func(t *testing.T) {
			host, downloads := serveRegistry(t)
			for i := range c.home {
				c.home[i] = strings.ReplaceAll(c.home[i], "HOST", host)
			}
			const ignored = "node_modules\n.venv\n.yarn\n.pnp.*\n*lock*\ngo.sum\n"
			w := newWorld(t, append([]string{".gitignore", ignored}, c.files...)...).withSandbox("").withOnlyHome(c.home...)
			inside := world{w.With(c.env...)}
			homeFiles := func() map[string]string { return w.readAll(w.Tmp+"/home", func(string) bool { return true }) }
			before := homeFiles()
			inside.plain("a", c.install+` && ! grep -rs `+registryLogin+` ~ $XDG_CONFIG_HOME && ! git status -s | grep '??' && touch new && `+done,
				"--sandbox", "--check", c.install+" && "+c.test)
			inside.released("a")
			if downloads.Load() == 0 {
				t.Fatal("the worker downloaded nothing")
			}
			equal(w, "the user's home is as it was", maps.Equal(homeFiles(), before), true)

			w.asUser(c.install + " && " + c.test)
			downloads.Store(0)
			before = homeFiles()
			inside.Expect(exitOK, "verify", "a")
			equal(w, "downloads by a check, of what the user has", downloads.Load(), 0)
			equal(w, "the user's caches are as they were", maps.Equal(homeFiles(), before), true)
		})
	}
}

func TestToolsFromAVersionManagerRunInASandbox(t *testing.T) {
	// This puts a copy of this machine's Node and npm where a manager would have unpacked them.
	const installNode = `installNode() { mkdir -p $1/bin $1/lib/node_modules; cp "$(node -p process.execPath)" $1/bin
		cp -r "$(dirname "$(readlink -f "$(command -v npm)")")/.." $1/lib/node_modules/npm; ln -s ../lib/node_modules/npm/bin/npm-cli.js $1/bin/npm; }; `
	const useNode = `npm --version && node -p process.execPath | grep "$HOME"`
	for manager, c := range map[string]struct{ install, use string }{
		"fnm": {`installNode ~/.local/share/fnm/node-versions/v20.0.0/installation; eval "$(fnm env --shell bash)"; fnm use 20`, useNode},
		"nvm": {`installNode ~/.nvm/versions/node/v20.0.0; PATH=~/.nvm/versions/node/v20.0.0/bin:$PATH`, useNode}, // its layout only
		"mise": {`installNode ~/.local/share/mise/installs/node/20.0.0; mise trust "$MAIN"; mise trust; mise reshim; PATH=~/.local/share/mise/shims:$PATH`,
			useNode + ` && test "$(node -p process.env.SHOP)" = open`},
		"pyenv": {`from=$(dirname "$(readlink -f "$(command -v pyenv)")")/..; mkdir -p ~/.pyenv/versions; cp -r "$from/bin" "$from/libexec" "$from/pyenv.d" ~/.pyenv
			python3 -m venv --without-pip ~/.pyenv/versions/own; PATH=~/.pyenv/shims:~/.pyenv/bin:$PATH; pyenv global own; pyenv rehash`,
			`python -c 'import sys; print(sys.prefix)' | grep "$HOME"`},
		"rustup": {`from=$(rustc --print sysroot); to=~/.rustup/toolchains/own; mkdir -p $to ~/.cargo/bin; cp -rl "$from/bin" "$from/lib" $to || cp -r "$from/bin" "$from/lib" $to
			cp "$(command -v rustup)" ~/.cargo/bin; ln -s rustup ~/.cargo/bin/rustc; PATH=~/.cargo/bin:$PATH; rustup default own`,
			`rustc --print sysroot | grep "$HOME" && echo 'fn main() {}' | rustc -o "$(mktemp -d)/main" -`},
	} {
		t.Run(manager, func(t *testing.T) {
			w := newWorld(t, "mise.toml", "[tools]\nnode = '20.0.0'\n[env]\nSHOP = 'open'\n").withSandbox("").withOnlyHome()
			if manager == "pyenv" || manager == "rustup" { // no package has these
				w.need(manager)
			}
			w.must(os.Mkdir(filepath.Join(w.Tmp, "run"), 0o700))
			w = world{w.With("XDG_RUNTIME_DIR="+w.Tmp+"/run", "MAIN="+w.Repo.Dir, "MISE_OFFLINE=1")}
			lines := strings.Split(w.asUser(installNode+c.install+"; "+c.use+`; echo "$PATH"`), "\n")
			w = world{w.With("PATH=" + lines[len(lines)-1])}
			w.plain("a", c.use+" && touch new && "+done, "--sandbox", "--check", c.use)
			w.released("a")
			w.Expect(exitOK, "verify", "a")
		})
	}
}

func TestToolsSignOutsideASandboxAndNotInside(t *testing.T) {
	const commit = `cd "$(mktemp -d)" && git init -q && git commit -q --allow-empty -m Fixture && git tag v1`
	w := newWorld(t).withSandbox("").withHome()
	w.asUser(`ssh-keygen -qt ed25519 -N '' -f ~/key; git config --global gpg.format ssh; git config --global user.signingkey ~/key
		git config --global commit.gpgsign true; git config --global tag.gpgsign true`)
	w.plain("a", "touch new && git add new && git commit -qm New && "+done, "--sandbox", "--check", commit)
	w.released("a")
	w.Expect(exitOK, "land", "a")
	w.contains(w.Repo.Git("cat-file", "commit", "main"), "SSH SIGNATURE")
}
