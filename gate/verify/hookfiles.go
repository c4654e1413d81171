package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// A hook's own file is always the user's. But it may read its rules from the checkout, where they are the worker's.
// So a hook that has passed work which changes those files must pass it with the base's versions too.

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

// runWithBaseRules runs a hook that has passed once more, if the work changes files that say what it does. The checkout
// then has the base's versions of those, and tree stays staged. Whatever this run changes is undone.
func (e *verifier) runWithBaseRules(ctx context.Context, name, command, tree string, run hookRunner) (*failure, error) {
	undo, err := e.changedRules(ctx, name, tree)
	if err != nil || len(undo) == 0 {
		return nil, err
	}
	dir := e.checkDir
	before, err := e.repo.Capture(ctx, dir)
	if err != nil {
		return nil, err
	}
	withBase, err := e.withBaseRules(ctx, before.Tree, undo)
	if err == nil {
		err = e.repo.RewriteFiles(ctx, dir, before.Tree, withBase)
	}
	if err != nil {
		return nil, err
	}
	// Hook managers put aside what is not staged, which would bring the work's versions back.
	hide := []string{"git", "update-index", "--assume-unchanged", "--"}
	for _, change := range undo {
		if change.Status != worktree.Added {
			hide = append(hide, change.Path)
		}
	}
	f, err := run(name, shellquote.Join(hide...)+" && "+command)
	if f != nil {
		f.output += fmt.Sprintf("\n[wavedeck: the %s hook ran with the base's %s, because work may not change the hook that "+
			"judges it, unless owns names the file]", name, text.QuoteList(worktree.Paths(undo)))
	}
	if err != nil || f != nil {
		return f, err
	}
	return e.undoHook(ctx, name, tree, before.Tree, run)
}

// changedRules returns the changes that would take tree back to the base's version of each file that says what a hook
// does. Tests are left to the checks.
func (e *verifier) changedRules(ctx context.Context, hook, tree string) ([]worktree.Change, error) {
	undo, err := e.repo.Changes(ctx, tree, e.onto)
	if err != nil {
		return nil, err
	}
	commands := e.hookCommands(ctx, hook)
	words := regexp.MustCompile(`[\w.:-]+`).FindAllString(commands, -1)
	isTest := regexp.MustCompile(`(^|[/._-])(tests?|specs?)([/._-]|$)`).MatchString
	scripts := slices.DeleteFunc(shell.Scripts(commands, "."), isTest)
	var patterns []*regexp.Regexp
	for program, pattern := range hookManagers {
		if runsProgram(commands, program) {
			patterns = append(patterns, regexp.MustCompile(pattern))
		}
	}
	return slices.DeleteFunc(undo, func(change worktree.Change) bool {
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(change.Path) }
		isRule := slices.ContainsFunc(patterns, matches) ||
			change.Status != worktree.Deleted && slices.Contains(scripts, change.Path) ||
			change.Path == packageFile && e.changesPackageKeys(ctx, tree, words)
		return !isRule || briefs.ListsExactly(e.w.Spec.Owns, change.Path)
	}), nil
}

// withBaseRules applies undo to tree. The package.json keeps all that hooks do not read, such as new dependencies.
func (e *verifier) withBaseRules(ctx context.Context, tree string, undo []worktree.Change) (string, error) {
	withBase, err := e.repo.Overlay(ctx, tree, undo)
	if err != nil || !slices.Contains(worktree.Paths(undo), packageFile) {
		return withBase, err
	}
	base, work := e.readPackage(ctx, e.onto), e.readPackage(ctx, tree)
	if base == nil || work == nil {
		return withBase, nil
	}
	for _, key := range []string{"scripts", "lint-staged", "commitlint"} {
		if work[key] = base[key]; base[key] == nil {
			delete(work, key)
		}
	}
	content, err := json.MarshalIndent(work, "", "  ")
	if err != nil {
		return "", err
	}
	return e.repo.WithFiles(ctx, withBase, map[string][]byte{packageFile: append(content, '\n')})
}

// runsProgram tells "make lint" from a message that says "make sure".
func runsProgram(commands, program string) bool {
	if program != "make" && program != "just" {
		return strings.Contains(commands, program)
	}
	return slices.ContainsFunc(shell.Calls(commands), func(call shell.Call) bool { return slices.Contains(call.Words, program) })
}

// hookCommands returns the text of a hook, and the commands that it takes from the base's files.
func (e *verifier) hookCommands(ctx context.Context, hook string) string {
	var lines []string
	for line := range strings.Lines(e.hooks.ByName[hook].Text) {
		// An apostrophe in a comment would open a quotation. The pre-commit framework names itself only in one.
		if !strings.HasPrefix(strings.TrimSpace(line), "#") || strings.Contains(line, "pre-commit.com") {
			lines = append(lines, line)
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
	for name, script := range e.readPackage(ctx, e.onto).scripts() {
		if slices.Contains(words, name) && runsScripts(words) {
			commands += "\n" + script
		}
	}
	return commands
}

const packageFile = "package.json"

// packageKeys is a package.json.
type packageKeys map[string]json.RawMessage

// readPackage returns nil for a file that is missing or damaged.
func (e *verifier) readPackage(ctx context.Context, tree string) (p packageKeys) {
	content, _ := e.repo.Read(ctx, tree, packageFile)
	_ = json.Unmarshal([]byte(strings.TrimPrefix(content, "\uFEFF")), &p)
	return p
}

func (p packageKeys) scripts() (scripts map[string]string) {
	_ = json.Unmarshal(p["scripts"], &scripts) // there may be none
	return scripts
}

// changesPackageKeys reports whether tree changes a script or a section of package.json that one of words names.
func (e *verifier) changesPackageKeys(ctx context.Context, tree string, words []string) bool {
	base, work := e.readPackage(ctx, e.onto), e.readPackage(ctx, tree)
	workScripts := work.scripts()
	for name, script := range base.scripts() {
		if runsScripts(words) && slices.Contains(words, name) && workScripts[name] != script {
			return true
		}
	}
	return slices.ContainsFunc([]string{"lint-staged", "commitlint"}, func(key string) bool {
		return slices.Contains(words, key) && !slices.Equal(base[key], work[key])
	})
}

// runsScripts reports whether one of words is a program that runs the scripts of package.json.
func runsScripts(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, word) })
}
