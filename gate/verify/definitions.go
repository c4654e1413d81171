package verify

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/worktree"
)

// A definitionKind is a kind of file that says what a command such as "make test" does.
type definitionKind int

const (
	noDefinition definitionKind = iota
	makefile
	justfile
	packageJSON
	includedFile // a part of a makefile or a justfile
)

func definitionKindOf(file string) definitionKind {
	switch name := path.Base(file); {
	case name == "Makefile", name == "makefile", name == "GNUmakefile":
		return makefile
	case strings.EqualFold(strings.TrimPrefix(name, "."), "justfile"):
		return justfile
	case name == "package.json":
		return packageJSON
	case path.Ext(name) == ".mk", path.Ext(name) == ".just", strings.HasPrefix(name, "Makefile."):
		return includedFile
	}
	return noDefinition
}

// mayUseDefinitions reports whether a command names a task runner, or runs a script that may call one.
func mayUseDefinitions(command string) bool {
	const runners = `(^|[^\w.-])(g?make|just|npm|npx|pnpm|yarn|bun|turbo|nx|lerna|node --run)($|[^\w./-])`
	return regexp.MustCompile(runners).MatchString(command) || len(scriptsRunBy(command, ".")) > 0
}

// A restoration says how to give the merged tree the base's definitions. What the work only added stays usable.
type restoration struct {
	paths        []string
	files        map[string][]byte // for Repo.WithFiles
	scratchFiles map[string][]byte
}

// baseDefinitions returns the restoration for each definition that the work changes and that owns does not name.
func (e *verifier) baseDefinitions(ctx context.Context) (restoration, error) {
	r := restoration{files: map[string][]byte{}, scratchFiles: map[string][]byte{}}
	changed := slices.DeleteFunc(slices.Clone(e.changes), func(c worktree.Change) bool {
		isDefinition := definitionKindOf(c.Path) != noDefinition && !c.IsRepository()
		return !isDefinition || briefs.ListsExactly(e.w.Spec.Owns, c.Path)
	})
	if len(changed) == 0 || !slices.ContainsFunc(e.checks, mayUseDefinitions) {
		return r, nil
	}
	baseFiles, err := e.repo.Files(ctx, e.onto)
	if err != nil {
		return r, err
	}
	mergedFiles, err := e.repo.Files(ctx, e.verdict.Merged)
	if err != nil {
		return r, err
	}
	for _, change := range changed {
		var content []byte
		switch change.Status {
		case worktree.Added:
			if !hidesAnother(change.Path, baseFiles) {
				continue
			}
		case worktree.Deleted:
			if !folderRemains(change.Path, mergedFiles) {
				continue
			}
			base, err := e.repo.Read(ctx, e.onto, change.Path)
			if err != nil {
				return r, err
			}
			content = append([]byte{}, base...)
		default:
			if content, err = e.restoreModified(ctx, change.Path, r.scratchFiles); err != nil {
				return r, err
			}
			if content == nil {
				continue
			}
		}
		r.paths = append(r.paths, change.Path)
		r.files[change.Path] = content
	}
	return r, nil
}

// hidesAnother reports whether a new file may be read in place of one on the base, as GNUmakefile is before Makefile.
func hidesAnother(added string, baseFiles []string) bool {
	kind := definitionKindOf(added)
	return kind != includedFile && slices.ContainsFunc(baseFiles, func(file string) bool {
		return path.Dir(file) == path.Dir(added) && definitionKindOf(file) == kind
	})
}

// folderRemains is false if the work has removed or moved the whole folder of a file.
func folderRemains(file string, mergedFiles []string) bool {
	folder, _ := path.Split(file)
	return slices.ContainsFunc(mergedFiles, func(other string) bool { return strings.HasPrefix(other, folder) })
}

// restoreModified returns the base's definitions with the work's new ones, or nil if the work changed none.
func (e *verifier) restoreModified(ctx context.Context, file string, scratchFiles map[string][]byte) ([]byte, error) {
	base, err := e.repo.Read(ctx, e.onto, file)
	if err != nil {
		return nil, err
	}
	work, err := e.repo.Read(ctx, e.verdict.Merged, file)
	if err != nil {
		return nil, err
	}
	restored := base
	switch definitionKindOf(file) {
	case packageJSON:
		restored = withBaseScripts(base, work)
	case justfile:
		restored = withNewRecipes(base, work)
	case makefile:
		workCopy := filepath.Join(e.scratch(), fmt.Sprintf("work-%d.mk", len(scratchFiles)))
		scratchFiles[workCopy] = []byte(work)
		restored = withNewTargets(base, workCopy)
	}
	if restored == work {
		return nil, nil
	}
	return append([]byte{}, restored...), nil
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
