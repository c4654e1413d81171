package judges

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/worktree"
)

// A reach is what the checks and the setup lead to, through the base's recipes and scripts.
type reach struct {
	scripts     []string // the base's files that they run, other than the code under test
	paths       []string // all that their words may mean as paths
	modules     []string // what they give to "python -m"
	usesRecipes bool     // they name a task runner, or run a script that may
	seen        map[string]bool
}

// names reports whether the checks ask for a file by name, as they do for a test that the brief has the worker write.
func (r reach) names(file string) bool {
	return slices.Contains(r.paths, file) || !isSettings(file) && isTest(file) && slices.Contains(r.paths, stem(file))
}

// isShadowedBy reports whether Python would run a new file in place of a test runner.
func (r reach) isShadowedBy(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return slices.Contains(r.modules, strings.TrimSuffix(top, ".py"))
}

func (p *planner) follow() {
	p.reach.seen = map[string]bool{}
	for _, check := range p.Checks {
		p.followCommands(check, path.Clean(p.Dir), "")
	}
	for _, command := range p.Setup {
		p.followCommands(command, ".", "")
	}
}

// followCommands notes what shell commands run. from is the script that has them, or "".
func (p *planner) followCommands(commands, dir, from string) {
	dirs := []string{dir}
	for _, call := range shell.Calls(commands) {
		dirs = call.Folders(dirs)
		for i, word := range call.Words {
			p.followWord(word, dirs)
			p.followRunner(call.Words[i:], dirs)
		}
		if script := call.Script(); script != "" {
			for _, file := range shell.Paths(script, dirs) {
				if isTool(file) || !call.IsRead && p.isRunAsJudge(file, from) {
					p.followScript(file, dir)
				}
			}
		}
		// What is sourced or pasted in beside a test runner sets it up.
		if first := call.Words[0]; (first == "." || first == "source" || first == "cat" && call.IsRead) && matches(testRunner, commands) {
			for _, word := range call.Words[1:] {
				for _, file := range shell.Paths(word, dirs) {
					p.followScript(file, dir)
				}
			}
		}
	}
}

// isRunAsJudge tells a further judge from the code under test, which a test or a script such as check.sh may run too.
func (p *planner) isRunAsJudge(file, from string) bool {
	if from == "" || !isTest(from) && !isTool(from) {
		return true
	}
	return !isTest(from) && matches(toolFolder, file) || p.callsTestRunner(file)
}

func (p *planner) callsTestRunner(file string) bool {
	return p.isOnBase(file) && matches(testRunner, p.read(p.Base, file))
}

// followModule follows what is given to "python -m".
func (p *planner) followModule(module string, dirs []string) {
	if module == "pytest" || module == "unittest" {
		p.reach.modules = append(p.reach.modules, module)
	}
	for _, ending := range []string{".py", "/__main__.py"} {
		for _, file := range shell.Paths(strings.ReplaceAll(module, ".", "/")+ending, dirs) {
			if isTool(file) || matches(toolFolder, file) || p.callsTestRunner(file) {
				p.followScript(file, dirs[0])
			}
		}
	}
}

func (p *planner) followWord(word string, dirs []string) {
	word, _, _ = strings.Cut(word, "::") // one test of a file
	for _, file := range append(shell.Paths(word, dirs), word) {
		p.reach.paths = append(p.reach.paths, file)
		if isTool(file) && slices.Contains([]string{".sh", ".bash", ".awk", ".mk"}, path.Ext(file)) {
			p.followScript(file, dirs[0])
		}
	}
}

func (p *planner) followScript(file, dir string) {
	if !p.visit("script "+file) || !p.isOnBase(file) {
		return
	}
	p.reach.scripts, p.reach.usesRecipes = append(p.reach.scripts, file), true
	if ext := path.Ext(file); ext == "" || ext == ".sh" || ext == ".bash" {
		// A script may stay where the check began, and often goes to its own folder or to the top.
		starts := []string{dir, path.Dir(file), path.Clean(p.Dir), "."}
		content := p.read(p.Base, file)
		for _, start := range slices.Compact(slices.Sorted(slices.Values(starts))) {
			p.followCommands(content, start, file)
		}
	}
}

// visit reports whether this is the first time that something is followed.
func (p *planner) visit(what string) bool {
	const most = 200
	isNew := !p.reach.seen[what] && len(p.reach.seen) < most
	p.reach.seen[what] = true
	return isNew
}

// followRunner follows words that begin with a task runner into its recipes.
func (p *planner) followRunner(words, dirs []string) {
	switch runner, arguments := path.Base(words[0]), words[1:]; runner {
	case "-m":
		if len(arguments) > 0 {
			p.followModule(arguments[0], dirs)
		}
	case "make", "gmake", "just":
		p.reach.usesRecipes = true
		if i := slices.Index(arguments, "-C"); i >= 0 && i+1 < len(arguments) {
			dirs = shell.Paths(arguments[i+1], dirs)
		}
		for _, dir := range dirs {
			for _, name := range []string{"GNUmakefile", "makefile", "Makefile", "justfile", "Justfile", ".justfile"} {
				if (recipeKindOf(name) == justfile) == (runner == "just") {
					p.followRecipes(path.Join(dir, name), arguments, readRules)
				}
			}
		}
	case "npm", "npx", "pnpm", "yarn", "bun", "turbo", "nx", "lerna", "run-s", "run-p", "npm-run-all", "--run":
		p.reach.usesRecipes = true
		for _, dir := range dirs {
			p.followRecipes(path.Join(dir, "package.json"), arguments, readScripts)
		}
	}
}

// A rule is a make target, a recipe of just, or a script of package.json.
type rule struct {
	needs    []string
	commands string
}

// followRecipes follows the named rules of a file. They are the base's, but for those that only the work has.
func (p *planner) followRecipes(file string, names []string, read func(content string) map[string]rule) {
	if !p.visit(fmt.Sprint(file, names)) {
		return
	}
	rules := map[string]rule{}
	if slices.ContainsFunc(p.Changes, func(c worktree.Change) bool { return c.Path == file && c.Status != worktree.Deleted }) {
		rules = read(p.read(p.Merged, file))
	}
	if p.isOnBase(file) {
		maps.Copy(rules, read(p.read(p.Base, file)))
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, isRule := rules[name]; return !isRule })
	if len(names) == 0 {
		names = []string{""}
	}
	for i := 0; i < len(names); i++ {
		if found, isRule := rules[names[i]]; isRule {
			delete(rules, names[i])
			names = append(names, found.needs...)
			p.followCommands(found.commands, path.Dir(file), "")
		}
	}
}
