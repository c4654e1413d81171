// Package scaffold writes a project's first settings and an example brief. It
// reads the project's files but runs none of them, and overwrites nothing.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/skills"
)

// Example is where the example brief goes, under the checkout.
const Example = "briefs/example.md"

// Options say what goes into the settings, besides what the project's files suggest.
type Options struct {
	UserHasMode bool // the user's own settings have a permission mode
	Import      Import
	// IsImportAgreed means that the user wrote or has seen it. If not, it becomes comments, since whatever else init
	// writes counts as the user's own, and runs with no approval.
	IsImportAgreed bool
}

// commands returns the commands that a key gets.
func (o Options) commands(key string, proposed []string) []string {
	if imported := o.Import.commands(key); o.IsImportAgreed && len(imported) > 0 {
		return imported
	}
	return proposed
}

func (o Options) setting(key string, proposed []string, example string) string {
	line := setting(key, o.commands(key, proposed), example)
	if imported := o.Import.commands(key); !o.IsImportAgreed && len(imported) > 0 {
		line += "\n# " + o.Import.File + " has this in its place. Read it before you use it.\n# " + setting(key, imported, "")
	}
	return line
}

// Write creates the files that the checkout at root lacks. Each is skills.Created or skills.Kept.
func Write(root string, o Options) ([]skills.InstalledFile, error) {
	installs, check := project(root).propose()
	if o.IsImportAgreed && len(o.Import.setup) > 0 {
		installs = nil
	}
	deps, setup := project(root).splitInstalls(installs)
	var done []skills.InstalledFile
	for _, file := range []struct{ name, content string }{
		{settings.FileName, settingsText(deps, setup, check, o)},
		{Example, exampleText(o.commands("check", check))},
	} {
		path := filepath.Join(root, file.name)
		status, err := create(path, file.content)
		if err != nil {
			return done, err
		}
		done = append(done, skills.InstalledFile{Path: path, Status: status})
	}
	return done, nil
}

func create(path, content string) (skills.Status, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return skills.Kept, nil
	} else if err != nil {
		return "", err
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Close()); err != nil {
		// Half a file would be kept as the user's own the next time.
		return "", errors.Join(err, os.Remove(path))
	}
	return skills.Created, nil
}

// formatCommands writes a command, or a list of them, in a form that both TOML and YAML read.
func formatCommands(commands []string) string {
	var quoted []string
	for _, c := range commands {
		quoted = append(quoted, strconv.Quote(c))
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// setting writes the line for a key, or a commented example if there are no commands to propose.
func setting(key string, commands []string, example string) string {
	if len(commands) == 0 {
		return fmt.Sprintf("# %s = %q", key, example)
	}
	return key + " = " + formatCommands(commands)
}

func settingsText(deps, setup, check []string, o Options) string {
	mode := `permission-mode = "acceptEdits"`
	if o.UserHasMode {
		mode = "# " + mode
	}
	return `# Settings for wavedeck. None is needed.

# Installs dependencies. Its result is reused while the lockfiles and manifests are the same.
` + o.setting("deps", deps, "npm ci") + `

# The files that this result depends on, if they are not just those.
# deps-inputs = ["package.json", "package-lock.json", "patches"]

# Runs after that in each new worktree, before a worker starts and before a check.
` + o.setting("setup", setup, "npm run build") + `

# Runs before such a worktree is removed.
` + o.setting("teardown", nil, "docker compose down") + `

# Serves a worktree, for "wavedeck dev".
` + o.setting("dev", nil, "npm run dev -- --port $WAVEDECK_PORT") + `

# Skips your pre-commit, commit-msg and pre-push hooks on work that lands.
# hooks = false

# What a worker's branch starts with.
# branch-prefix = "wave/"

# A file of project facts, put into every brief.
# context = "AGENTS.md"

# Work that owns one of these starts only when a person confirms it.
# critical = ["migrations", ".github"]

# Briefs must state check, owns, weight and notify, and are reviewed.
# strict = true

# Any key of a brief, for the briefs that leave it out.
[defaults]
# The command that proves a worker finished.
` + o.setting("check", check, "make test") + `
# Without a permission mode, most agents stop to ask at their first edit.
` + mode + `

# Who takes the briefs of a weight: cheap-ok, needs-claude or needs-human.
# [weights.cheap-ok]
# agent = "codex"
`
}

func exampleText(check []string) string {
	return `---
# Preview it with: wavedeck dispatch briefs/example.md --dry-run
# The files it may change. A folder's name covers what is under it.
owns: [CONTRIBUTING.md]
# What proves that it finished. Each must exit 0.
check: ` + formatCommands(append([]string{"test -s CONTRIBUTING.md"}, check...)) + `
---
` + briefs.ExampleGoal + "\n"
}
