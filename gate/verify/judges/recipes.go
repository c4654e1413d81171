package judges

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/worktree"
)

// A recipeKind is a kind of file that says what a command such as "make test" does.
type recipeKind int

const (
	noRecipes recipeKind = iota
	makefile
	justfile
	packageJSON
	includedRecipes // a part of a makefile or a justfile
)

func recipeKindOf(file string) recipeKind {
	switch name := path.Base(file); {
	case name == "Makefile", name == "makefile", name == "GNUmakefile":
		return makefile
	case strings.EqualFold(strings.TrimPrefix(name, "."), "justfile"):
		return justfile
	case name == "package.json":
		return packageJSON
	case path.Ext(name) == ".mk", path.Ext(name) == ".just", strings.HasPrefix(name, "Makefile."):
		return includedRecipes
	}
	return noRecipes
}

// readRules reads a makefile or a justfile well enough to find the scripts that it runs. The rule "" needs the first one.
func readRules(content string) map[string]rule {
	rules, variables := map[string]rule{}, []string{"$(MAKE)", "make", "$$", "$"}
	content = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r\n", "\n").Replace(content)
	for _, match := range regexp.MustCompile(`(?m)^(?:export +)?(\w+) *[:?]?= *(.*)$`).FindAllStringSubmatch(content, -1) {
		variables = append(variables, "$("+match[1]+")", match[2], "${"+match[1]+"}", match[2])
	}
	expand := strings.NewReplacer(variables...).Replace
	for _, match := range regexp.MustCompile(`(?m)^([^\s#:=][^\n:=]*)::?([^=\n;][^\n;]*|)(;.*|)$((?:\n[ \t#].*|\n$)*)`).FindAllStringSubmatch(content, -1) {
		commands := regexp.MustCompile(`(?m)^[;\s]*[@+-]*`).ReplaceAllString(match[3]+match[4], "")
		for _, name := range strings.Fields(expand(match[1])) {
			rules[name] = rule{append(rules[name].needs, strings.Fields(expand(match[2]))...), rules[name].commands + expand(commands) + "\n"}
			if _, hasFirst := rules[""]; !hasFirst && !strings.HasPrefix(name, ".") {
				rules[""] = rule{needs: []string{name}}
			}
		}
	}
	return rules
}

// withBaseRecipes returns the base's recipes, with what the work only adds: new recipes, and the names of its new sources.
func (p *planner) withBaseRecipes(file, base, work string) string {
	base = p.withNewSources(base, work)
	switch {
	case base == work:
	case recipeKindOf(file) == justfile:
		return withNewRecipes(base, work)
	case recipeKindOf(file) == makefile:
		workCopy := filepath.Join(p.Scratch, fmt.Sprintf("work-%d.mk", len(p.ScratchFiles)))
		p.ScratchFiles[workCopy] = []byte(work)
		return withNewTargets(base, workCopy)
	}
	return cmp.Or(base, "\n")
}

// withNewSources keeps the lines to which the work has only added its new source files, or what is built from them.
// The base's recipes could not build the work without those.
func (p *planner) withNewSources(base, work string) string {
	isNewSource := func(word string) bool {
		return path.Ext(word) != "" && slices.ContainsFunc(p.Changes, func(c worktree.Change) bool {
			return c.Status == worktree.Added && !isTest(c.Path) && recipeKindOf(c.Path) == noRecipes && stem(c.Path) == stem(word)
		})
	}
	extended := map[string]string{}
	for line := range strings.Lines(work) {
		if words := strings.Fields(line); slices.ContainsFunc(words, isNewSource) {
			extended[strings.Join(slices.DeleteFunc(words, isNewSource), " ")] = line
		}
	}
	delete(extended, "")
	var merged strings.Builder
	for line := range strings.Lines(base) {
		merged.WriteString(cmp.Or(extended[strings.Join(strings.Fields(line), " ")], line))
	}
	return merged.String()
}

// withNewTargets returns the base's makefile with a last-resort rule. That rule makes a goal that the base does not
// know with the work's makefile, so a check may name a target that the work adds.
func withNewTargets(base, workMakefile string) string {
	if strings.Contains(base, ".DEFAULT:") {
		return base
	}
	quoted := strings.ReplaceAll(shellquote.Join(workMakefile), "$", "$$")
	return base + "\n\n.DEFAULT: ; @$(if $(filter $@,$(MAKECMDGOALS)),$(MAKE) -f " + quoted +
		` $@,echo "no rule to make $@" >&2; false)` + "\n"
}

// withNewRecipes returns the base's justfile, followed by the recipes and variables that only the work has.
func withNewRecipes(base, work string) string {
	item := regexp.MustCompile(`(?m)^(?:\[.*\n)*(?:export +)?@?([\w-]+)[^:\n]*:.*\n(?:[ \t].*\n|\n)*`)
	known := map[string]bool{"set": true, "alias": true, "import": true, "mod": true}
	for _, match := range item.FindAllStringSubmatch(base+"\n", -1) {
		known[match[1]] = true
	}
	var restored strings.Builder
	restored.WriteString(base + "\n")
	for _, match := range item.FindAllStringSubmatch(work+"\n", -1) {
		if !known[match[1]] {
			restored.WriteString(match[0])
		}
	}
	return restored.String()
}
