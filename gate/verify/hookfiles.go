package verify

// A hook's own file is always the user's. But it may read its rules from the checkout, where they are the worker's.

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/worktree"
)

// hookManagers maps a word in a hook to the pattern of the files from which that program reads what to run.
var hookManagers = map[string]string{
	"lefthook":       `^(\.config/|\.)?lefthook(-local)?(\.\w+$|/)`,
	"pre-commit.com": `^\.pre-commit-config\.ya?ml$`,
	"prek":           `^(\.pre-commit-config\.ya?ml|prek\.toml)$`,
	"overcommit":     `^(\.overcommit\.yml$|\.git-hooks/)`,
	"lint-staged":    `(^|/)(\.lintstagedrc|lint-staged\.config)(\.\w+)?$`,
	"commitlint":     `^(\.commitlintrc|commitlint\.config)(\.\w+)?$`,
	"gitleaks":       `^\.gitleaks(\.toml|ignore)$`,
	"make":           `^(GNUm|M|m)akefile$`,
	"just":           `^\.?[Jj]ustfile$`,
}

// changedHookFiles lists the changed files that say what the user's hooks do.
func (e *verifier) changedHookFiles(ctx context.Context) (files []string) {
	if !e.guardsHooks || len(e.hooks.ByName) == 0 {
		return nil
	}
	commands := e.hookCommands(ctx)
	words := regexp.MustCompile(`[\w.:-]+`).FindAllString(commands, -1)
	scripts := scriptsRunBy(commands, ".")
	var patterns []*regexp.Regexp
	for program, pattern := range hookManagers {
		if runsProgram(commands, program) {
			patterns = append(patterns, regexp.MustCompile(pattern))
		}
	}
	for _, change := range e.changes {
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(change.Path) }
		switch {
		case slices.ContainsFunc(patterns, matches),
			change.Status != worktree.Added && slices.Contains(scripts, change.Path),
			change.Path == "package.json" && e.changesPackageKeys(ctx, words):
			files = append(files, change.Path)
		}
	}
	return files
}

// runsProgram tells "make lint" from a message that says "make sure".
func runsProgram(commands, program string) bool {
	if program != "make" && program != "just" {
		return strings.Contains(commands, program)
	}
	return slices.ContainsFunc(simpleCommands(commands), func(command string) bool {
		words := dropPrefixes(strings.Fields(command))
		return len(words) > 0 && path.Base(words[0]) == program
	})
}

// hookCommands returns the text of the hooks, and the commands that they take from the base's files.
func (e *verifier) hookCommands(ctx context.Context) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(e.hooks.ByName)) {
		for line := range strings.Lines(e.hooks.ByName[name].Text) {
			// An apostrophe in a comment would open a quotation. The pre-commit framework names itself only in one.
			if !strings.HasPrefix(strings.TrimSpace(line), "#") || strings.Contains(line, "pre-commit.com") {
				lines = append(lines, line)
			}
		}
	}
	entry := regexp.MustCompile(`(?m)^[\s-]*(?:run|entry): *["']?(.*?)["']?\s*$`)
	for _, file := range []string{"lefthook.yml", ".lefthook.yml", "lefthook.yaml", ".pre-commit-config.yaml"} {
		config, _ := e.repo.Read(ctx, e.onto, file) // most do not exist
		for _, match := range entry.FindAllStringSubmatch(config, -1) {
			lines = append(lines, match[1])
		}
	}
	commands := strings.Join(lines, "\n")
	words := regexp.MustCompile(`[\w.:-]+`).FindAllString(commands, -1)
	for name, script := range e.readPackage(ctx, e.onto).scripts {
		if slices.Contains(words, name) && mayUseDefinitions(commands) {
			commands += "\n" + script
		}
	}
	return commands
}

// packageHooks is the part of a package.json that hooks read.
type packageHooks struct {
	scripts  map[string]string
	sections struct {
		LintStaged any `json:"lint-staged"`
		Commitlint any `json:"commitlint"`
	}
}

func (e *verifier) readPackage(ctx context.Context, tree string) (p packageHooks) {
	content, _ := e.repo.Read(ctx, tree, "package.json")
	data := []byte(strings.TrimPrefix(content, "\uFEFF"))
	var file struct{ Scripts map[string]string }
	// A file that is missing or damaged defines nothing.
	_, _ = json.Unmarshal(data, &file), json.Unmarshal(data, &p.sections)
	p.scripts = file.Scripts
	return p
}

// changesPackageKeys reports whether the work changes a script or a section of package.json that one of words names.
func (e *verifier) changesPackageKeys(ctx context.Context, words []string) bool {
	base, work := e.readPackage(ctx, e.onto), e.readPackage(ctx, e.verdict.Merged)
	runsScripts := slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, word) })
	for name, script := range base.scripts {
		if runsScripts && slices.Contains(words, name) && work.scripts[name] != script {
			return true
		}
	}
	return slices.Contains(words, "lint-staged") && !reflect.DeepEqual(base.sections.LintStaged, work.sections.LintStaged) ||
		slices.Contains(words, "commitlint") && !reflect.DeepEqual(base.sections.Commitlint, work.sections.Commitlint)
}
