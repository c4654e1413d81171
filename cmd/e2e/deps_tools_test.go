//go:build tools

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// countingInstaller stands before a package manager on PATH, and logs each install.
const countingInstaller = `#!/bin/sh
case $1 in ci | install | sync) echo >> %q ;; esac
exec %q "$@"
`

// Each project's test fails unless its own package and its dependency are those of the folder that it runs in.
func TestToolsInstallOnceWithTheSettingsOfInit(t *testing.T) {
	const (
		npmrc    = "registry=http://HOST/npm/\n//HOST/npm/:_authToken=" + registryLogin + "\naudit=false\nupdate-notifier=false\n"
		nodeTest = `for (const name of ["cart", "pad"]) require("assert")(require.resolve(name).startsWith(__dirname + "/"), require.resolve(name))`
		pyTest   = "import os, pad\ndef test():\n  for path in __file__, pad.__file__: assert path.startswith(os.getcwd() + '/'), path\n"
	)
	node := func(more, cart string, files ...string) []string {
		return append(files, "test.js", nodeTest, "cart/package.json", `{"name":"cart","version":"1.0.0"}`, "cart/index.js", "",
			"package.json", `{"name":"shop",`+more+`"scripts":{"test":"node test.js"},"dependencies":{"pad":"1.0.0","cart":"`+cart+`"}}`)
	}
	for tool, c := range map[string]struct {
		files, home        []string
		lock, source, test string
	}{
		"npm": {node(`"workspaces":["cart"],`, "*"), []string{".npmrc", npmrc}, "npm i --package-lock-only", "cart/index.js", "node test.js"},
		"pnpm": {node("", "workspace:*", "pnpm-workspace.yaml", "packages: [cart]\n"), []string{".npmrc", npmrc},
			"pnpm i --lockfile-only", "cart/index.js", "pnpm test"},
		"uv": {[]string{"src/shop/__init__.py", pyTest, "pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.8'\n" +
			"dependencies = ['pad']\nscripts = {pytest = 'shop:test'}\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n"},
			[]string{"../config/uv/uv.toml", "[[index]]\ndefault = true\nurl = 'http://me:" + registryLogin + "@HOST/pypi/'\n"},
			"uv lock", "src/shop/__init__.py", ".venv/bin/pytest"},
	} {
		for _, flag := range []string{"--sandbox=false", "--sandbox"} {
			t.Run(tool+flag, func(t *testing.T) {
				host, _ := serveRegistry(t)
				w := newWorld(t, append([]string{".gitignore", "node_modules\n.venv\n__pycache__\n"}, c.files...)...).
					withSandbox("write = ['$T/shim']").withOnlyHome(c.home[0], strings.ReplaceAll(c.home[1], "HOST", host))
				program, err := exec.LookPath(tool)
				w.must(err)
				installs := w.File("shim/installs", "")
				w.File("shim/"+tool, fmt.Sprintf(countingInstaller, installs, program))
				w = world{w.With("PATH="+w.Tmp+"/shim:"+os.Getenv("PATH"), "MAIN="+w.Repo.Dir)}
				w.asUser(`cd "$MAIN"; ` + c.lock)
				w.Expect(exitOK, "init")
				w.Repo.Git("add", "-A")
				w.Repo.Git("commit", "-qm", "Lock the dependencies")

				work := func(name string) {
					w.plain(name, c.test+" && echo >> "+c.source+" && touch "+name+" && "+done, flag)
					w.released(name)
					w.Expect(exitOK, "verify", name)
				}
				work("first")
				work("copied")
				w.Expect(exitOK, "land", "first", "--prune")
				work("reused")
				equal(w, "installs", len(w.read(installs)), 1)
				w.contains(w.Run("doctor").Stdout, "MiB of checkouts and dependencies")
			})
		}
	}
}
