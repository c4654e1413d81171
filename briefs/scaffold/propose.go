package scaffold

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A project is a folder whose files say how it is built.
type project string

func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(string(p), name))
		return err == nil
	})
}

// read returns nothing for a file that cannot be read, which then proposes nothing.
func (p project) read(name string) string {
	s, _ := text.ReadFile(filepath.Join(string(p), name), text.MaxDocument, "a project file")
	return s
}

// propose returns the commands for each language found. A Makefile's own
// target replaces the checks, since it is how the project tests itself.
func (p project) propose() (setup, check []string) {
	for _, language := range []func() (string, string){p.golang, p.node, p.rust, p.python} {
		s, c := language()
		if s != "" {
			setup = append(setup, s)
		}
		if c != "" {
			check = append(check, c)
		}
	}
	makefile := p.read("GNUmakefile") + "\n" + p.read("Makefile") + "\n" + p.read("makefile")
	for _, target := range []string{"test", "check"} {
		if hasTarget(makefile, target) {
			return setup, []string{"make " + target}
		}
	}
	return setup, check
}

func hasTarget(makefile, target string) bool {
	for line := range strings.Lines(makefile) {
		targets, rest, hasColon := strings.Cut(line, ":")
		isRecipeOrComment := line[0] == '\t' || line[0] == '#'
		isAssignment := strings.Contains(targets, "=") || strings.HasPrefix(strings.TrimLeft(rest, ":"), "=")
		if hasColon && !isRecipeOrComment && !isAssignment && slices.Contains(strings.Fields(targets), target) {
			return true
		}
	}
	return false
}

func (p project) golang() (setup, check string) {
	if !p.has("go.mod") {
		return "", ""
	}
	return "", "go test ./..."
}

func (p project) rust() (setup, check string) {
	if !p.has("Cargo.toml") {
		return "", ""
	}
	return "", "cargo test"
}

func (p project) node() (setup, check string) {
	if !p.has("package.json") {
		return "", ""
	}
	switch {
	case p.has("pnpm-lock.yaml"):
		setup, check = "pnpm install --frozen-lockfile", "pnpm test"
	case p.has("yarn.lock") && p.has(".yarnrc.yml"):
		setup, check = "yarn install --immutable", "yarn test"
	case p.has("yarn.lock"):
		setup, check = "yarn install --frozen-lockfile", "yarn test"
	case p.has("bun.lock", "bun.lockb"):
		setup, check = "bun install --frozen-lockfile", "bun run test"
	case p.has("package-lock.json", "npm-shrinkwrap.json"):
		setup, check = "npm ci", "npm test"
	default:
		// A new lockfile would be a change outside the worker's scope.
		setup, check = "npm install --no-package-lock", "npm test"
	}
	var manifest struct{ Scripts struct{ Test string } }
	err := json.Unmarshal([]byte(p.read("package.json")), &manifest)
	if test := manifest.Scripts.Test; err != nil || test == "" || strings.Contains(test, "no test specified") {
		check = ""
	}
	return setup, check
}

func (p project) python() (setup, check string) {
	switch {
	case p.has("uv.lock"):
		return "uv sync --frozen", "uv run pytest"
	case p.has("poetry.lock"):
		return "poetry install", "poetry run pytest"
	case p.has("pyproject.toml", "setup.py", "pytest.ini", "requirements.txt"):
		return "", "python3 -m pytest"
	}
	return "", ""
}
