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

// Write creates the files that the checkout at root lacks. Each is skills.Created
// or skills.Kept. The settings get a permission mode, unless the user's own have one.
func Write(root string, userHasMode bool) ([]skills.InstalledFile, error) {
	setup, check := project(root).propose()
	var done []skills.InstalledFile
	for _, file := range []struct{ name, content string }{
		{settings.FileName, settingsText(setup, check, userHasMode)},
		{Example, exampleText(check)},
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

func settingsText(setup, check []string, userHasMode bool) string {
	mode := `permission-mode = "acceptEdits"`
	if userHasMode {
		mode = "# " + mode
	}
	return `# Settings for wavedeck. None is needed.

# Runs in each new worktree, before a worker starts and before a check.
` + setting("setup", setup, "npm ci") + `

# Runs before such a worktree is removed.
# teardown = "docker compose down"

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
` + setting("check", check, "make test") + `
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
