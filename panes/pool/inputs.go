package pool

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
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

// inputs returns the test for the files that an install depends on. Those that its commands run or name are always among them.
func (c *Checkout) inputs(deps worker.Deps) func(file string) bool {
	named := namedFiles{checkout: c, paths: map[string]bool{}, globs: globs{}, seen: map[[2]string]bool{}, packages: c.packages()}
	for _, command := range deps.Commands {
		named.follow(command, ".")
	}
	for dir, commands := range c.installScripts() {
		named.follow(commands, dir)
	}
	if len(deps.Inputs) > 0 {
		matches := briefs.Matcher(deps.Inputs)
		return func(file string) bool { return matches(file) || named.has(file) }
	}
	isDirect := func(file string) bool { return isManifest(file) || named.has(file) }
	mentioned, read := c.mentionedBy(isDirect)
	return func(file string) bool { return mentioned[file] || read.match(file) || isDirect(file) }
}

// A packageFile is the part of a package.json that says what an install does with the project's own code.
type packageFile struct {
	Scripts, Dependencies, DevDependencies map[string]string
	Bin                                    json.RawMessage
}

// programs returns the files that an install links into node_modules/.bin, if they exist.
func (p packageFile) programs() []string {
	var only string
	if json.Unmarshal(p.Bin, &only) == nil {
		return []string{only}
	}
	var byName map[string]string
	_ = json.Unmarshal(p.Bin, &byName) // most packages have none
	return slices.Collect(maps.Values(byName))
}

// packages reads the project's own package.json files, by their folders.
func (c *Checkout) packages() map[string]packageFile {
	all := map[string]packageFile{}
	for file := range c.files.TrackedFiles("package.json") {
		var p packageFile
		data, _ := os.ReadFile(filepath.Join(c.Dir, file))
		_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &p) // the install says what is wrong
		all[path.Dir(file)] = p
	}
	return all
}

// installScripts returns what the project's own packages run when they are installed, by their folders.
func (c *Checkout) installScripts() map[string]string {
	all := map[string]string{}
	for dir, p := range c.packages() {
		s := p.Scripts
		if commands := strings.TrimSpace(strings.Join([]string{s["preinstall"], s["install"], s["postinstall"], s["prepublish"], s["prepare"]}, "\n")); commands != "" {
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
	programs := map[string]bool{}
	for dir, p := range c.packages() {
		for _, file := range p.programs() {
			programs[path.Join(dir, file)] = true
		}
	}
	sum := sha256.New()
	for file, e := range c.files.Where(func(e *listing.Entry) bool { return e.Origin != listing.Installed }) {
		if e.Origin == listing.Included && strings.Contains(file, "node_modules/") {
			continue
		}
		if programs[file] { // an install makes it executable, and pnpm copies its #! line
			fmt.Fprintf(sum, "%q %o %q\n", file, e.Mode&0o100, shebang(c.readStart(file)))
		}
		if e.IsDir() || !isInput(file) {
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

// installerSettings describes the user's own settings for package managers, such as npm's omit=dev. It leaves out those
// that change often and do not change the result, such as logins.
func installerSettings() []string {
	isRelevant := regexp.MustCompile(`(?i)^(NODE_ENV=|(npm_config|pnpm_config|yarn|bun_config|pip|uv|poetry|bundle|composer)_)`)
	lines := slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(v string) bool { return !isRelevant.MatchString(v) })
	home, _ := os.UserHomeDir()
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")
	for _, file := range []string{
		home + "/.npmrc", home + "/.yarnrc", home + "/.yarnrc.yml", home + "/.bunfig.toml", home + "/.bundle/config",
		config + "/pnpm/rc", config + "/pip/pip.conf", config + "/uv/uv.toml",
	} {
		data, _ := os.ReadFile(file) // most are missing
		lines = slices.AppendSeq(lines, strings.Lines(string(data)))
	}
	isPassing := regexp.MustCompile(`(?i)^[^=]*(token|auth|password|cache|user_agent|local_prefix|lastUpdateCheck)`)
	return slices.DeleteFunc(lines, isPassing.MatchString)
}

// toolchain describes the programs that would install, because what one version builds may not load in the next.
func toolchain(deps worker.Deps) string {
	programs := []string{"node", "python3", "ruby"}
	for _, command := range deps.Commands {
		for _, call := range shell.Calls(command) {
			programs = append(programs, call.Words[:min(1, len(call.Words))]...)
		}
	}
	described := fmt.Sprintf("%q", installerSettings())
	for _, program := range programs {
		if found, err := exec.LookPath(program); err == nil && !strings.Contains(program, "/") {
			if info, err := os.Stat(found); err == nil {
				described += fmt.Sprintln(program, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return described
}
