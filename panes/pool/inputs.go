package pool

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// isManifest reports whether a file, by its name, says what a package manager installs.
func isManifest(file string) bool {
	name := path.Base(file)
	switch name {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc", ".nvmrc", ".node-version", "binding.gyp",
		"pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs", ".yarnrc", ".yarnrc.yml",
		"bun.lockb", "bunfig.toml", "deno.json", "deno.jsonc",
		"pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "uv.toml", "poetry.toml", "pylock.toml", ".python-version",
		"environment.yml", "environment.yaml", "pixi.toml",
		"go.mod", "go.sum", "go.work", "go.work.sum", "Cargo.toml", "Gemfile", ".ruby-version", "composer.json", "mix.exs",
		"Podfile", "pubspec.yaml", "Package.swift", "Package.resolved", "pom.xml", "packages.lock.json",
		".tool-versions", "mise.toml", ".mise.toml":
		return true
	}
	switch path.Ext(name) {
	case ".lock", ".gemspec", ".gradle", ".csproj", ".prisma", ".patch", ".tgz", ".whl":
		return true
	case ".txt", ".in":
		return strings.Contains(file, "requirements") || strings.Contains(name, "constraints")
	}
	return strings.HasPrefix(file, ".yarn/") || file == ".bundle/config"
}

// inputs returns the test for the files that an install depends on. The scripts that it runs are always among them.
func (c *Checkout) inputs(deps worker.Deps) func(file string) bool {
	var scripts []string
	for _, command := range deps.Commands {
		scripts = append(scripts, shell.Scripts(command, ".")...)
	}
	for dir, commands := range c.installScripts() {
		scripts = append(scripts, shell.Scripts(commands, dir)...)
	}
	matches := isManifest
	if len(deps.Inputs) > 0 {
		matches = briefs.Matcher(deps.Inputs)
	}
	return func(file string) bool { return matches(file) || slices.Contains(scripts, file) }
}

// A packageFile is the part of a package.json that says what an install does with the project's own code.
type packageFile struct {
	Scripts                       struct{ Preinstall, Install, Postinstall, Prepublish, Prepare string }
	Dependencies, DevDependencies map[string]string
}

// packages reads the project's own package.json files, by their folders.
func (c *Checkout) packages() map[string]packageFile {
	all := map[string]packageFile{}
	for file, e := range c.files.All() {
		if e.Name == "package.json" && e.Origin == listing.Tracked && e.IsRegular() {
			var p packageFile
			data, _ := os.ReadFile(filepath.Join(c.Dir, file))
			_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &p) // the install says what is wrong
			all[path.Dir(file)] = p
		}
	}
	return all
}

// installScripts returns what the project's own packages run when they are installed, by their folders.
func (c *Checkout) installScripts() map[string]string {
	all := map[string]string{}
	for dir, p := range c.packages() {
		s := p.Scripts
		if commands := strings.TrimSpace(strings.Join([]string{s.Preinstall, s.Install, s.Postinstall, s.Prepublish, s.Prepare}, "\n")); commands != "" {
			all[dir] = commands
		}
	}
	return all
}

// copiedPackage returns the path of a package that was installed as a copy of a folder, and not as a link to it, or "".
func (c *Checkout) copiedPackage(added *listing.Entry) string {
	for dir, p := range c.packages() {
		for _, wanted := range []map[string]string{p.Dependencies, p.DevDependencies} {
			for name, source := range wanted {
				isFolder := (strings.HasPrefix(source, "file:") || strings.HasPrefix(source, ".")) && !strings.HasSuffix(source, ".tgz")
				for _, file := range []string{path.Join(dir, "node_modules", name), "node_modules/" + name} {
					if e := added.Find(file); isFolder && e != nil && e.IsDir() {
						return file
					}
				}
			}
		}
	}
	return ""
}

// digestInputs describes the inputs as they are in the checkout now.
func (c *Checkout) digestInputs(isInput func(string) bool) string {
	sum := sha256.New()
	for file, e := range c.files.All() {
		isOurs := e.Origin == listing.Tracked || e.Origin == listing.Included && !strings.Contains(file, "node_modules/")
		if !isOurs || e.IsDir() || !isInput(file) {
			continue
		}
		// An input may be a link to another file.
		content := sha256.New()
		if f, err := sandbox.OpenFile(c.Dir, file); err == nil {
			_, _ = io.Copy(content, f) // a short read gives a digest that no install has
			f.Close()
		}
		target := ""
		if e.IsLink() {
			target, _ = os.Readlink(filepath.Join(c.Dir, file))
		}
		fmt.Fprintf(sum, "%q %o %q %x\n", file, e.Mode&0o100, target, content.Sum(nil))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// toolchain describes the programs that would install, because what one version builds may not load in the next.
func toolchain(deps worker.Deps) string {
	programs := []string{"node", "python3", "ruby"}
	for _, command := range deps.Commands {
		for _, call := range shell.Calls(command) {
			programs = append(programs, call.Words[:min(1, len(call.Words))]...)
		}
	}
	described := os.Getenv("NODE_ENV")
	for _, program := range programs {
		if found, err := exec.LookPath(program); err == nil && !strings.Contains(program, "/") {
			if info, err := os.Stat(found); err == nil {
				described += fmt.Sprintln(program, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return described
}
