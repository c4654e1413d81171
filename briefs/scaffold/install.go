package scaffold

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ReusableInstall returns the install that a command begins with, if that can be the setting deps. Otherwise it returns "".
func ReusableInstall(root, command string) string {
	install, _, _ := strings.Cut(strings.TrimSpace(command), " && ")
	// Poetry is missing since it installs outside the checkout.
	known := regexp.MustCompile(`^(npm (ci|i|install)|pnpm (i|install)|yarn( install)?|bun install|uv sync)( --[\w=-]+)*$`)
	if !known.MatchString(install) || slices.Contains(strings.Fields(install), "--global") || project(root).buildsItselfIn(install) {
		return ""
	}
	return install
}

// buildsItselfIn reports whether an install also runs the project's own build, whose result depends on the sources.
func (p project) buildsItselfIn(install string) bool {
	if strings.HasPrefix(install, "uv ") {
		compiles := regexp.MustCompile(`(?i)maturin|scikit.build|meson|cython|ext.modules|setuptools.rust|build\.hooks`)
		return slices.ContainsFunc(p.manifests("pyproject.toml", "setup.py"), compiles.MatchString)
	}
	onlyAddsHooks := regexp.MustCompile(`^(husky( install)?( \|\| true)?|npx only-allow \w+|)$`)
	return !strings.Contains(install, "--ignore-scripts") && slices.ContainsFunc(p.manifests("package.json"), func(doc string) bool {
		var manifest struct{ Scripts map[string]string }
		_ = json.Unmarshal([]byte(doc), &manifest) // the install will say what is wrong with it
		return slices.ContainsFunc([]string{"preinstall", "install", "postinstall", "prepublish", "prepare"}, func(name string) bool {
			return !onlyAddsHooks.MatchString(manifest.Scripts[name])
		})
	})
}

// manifests returns the texts of the files with these names, at the top and where the members of a workspace are.
func (p project) manifests(names ...string) (docs []string) {
	for dirs, depth := []string{"."}, 0; depth <= 3; depth++ {
		var below []string
		for _, dir := range dirs {
			entries, _ := os.ReadDir(filepath.Join(string(p), dir))
			for _, entry := range entries {
				if name := entry.Name(); slices.Contains(names, name) {
					docs = append(docs, p.read(filepath.Join(dir, name)))
				} else if entry.IsDir() && name != "node_modules" && name[0] != '.' {
					below = append(below, filepath.Join(dir, name))
				}
			}
		}
		dirs = below
	}
	return docs
}

// splitInstalls gives deps the reusable installs that the commands begin with. A later one may need what came before it.
func (p project) splitInstalls(commands []string) (deps, setup []string) {
	n := 0
	for n < len(commands) && ReusableInstall(string(p), commands[n]) == commands[n] {
		n++
	}
	return commands[:n], commands[n:]
}
