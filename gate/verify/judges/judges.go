// Package judges keeps work from marking its own exam. A judge is a file that says whether the code is right: a test, its
// fixtures and snapshots, the runner's settings, or a script or recipe that a check runs. The package says how to put the
// base's judges back into the work, so that the checks can run again. It never takes back the code under test.
package judges

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/worktree"
)

// Work is a change, and the checks that it has passed.
type Work struct {
	Repo         *worktree.Repo
	Base, Merged string
	Changes      []worktree.Change // from Base to Merged
	Checks       []string
	Dir          string // where the checks start
	Setup        []string
	Scratch      string                 // a folder that the checks can read, outside their checkout
	MayChange    func(path string) bool // the brief names that very file
}

// A SecondRun is the work with the base's judges.
type SecondRun struct {
	Tree         string            // "" if that is the work itself
	ScratchFiles map[string][]byte // by path

	Restored []string // the judges that the work changes or deletes, and the settings that it adds
	LeftOut  []string // its new tests, which could hide the failure of the old ones
	Allowed  []string // the judges that it may change
	Dropped  []string // the names of the tests that it has deleted or skipped inside source files
}

// A planner makes one SecondRun. It keeps its first error, and reads nothing after that.
type planner struct {
	Work
	SecondRun
	ctx       context.Context //nolint:containedctx // it lives for one call of Plan
	err       error
	baseFiles []string
	reach     reach
	rewritten map[string][]byte // the files that get only a part of the base's
}

// Plan returns the second run that the work needs.
func Plan(ctx context.Context, w Work) (SecondRun, error) {
	p := &planner{Work: w, ctx: ctx, rewritten: map[string][]byte{}}
	p.ScratchFiles = map[string][]byte{}
	p.follow()
	var newTests []string
	for _, change := range w.Changes {
		switch file, isAdded := change.Path, change.Status == worktree.Added; {
		case change.IsRepository(), isAdded && p.reach.names(file):
		case isAdded && isTest(file) && !isSettings(file) && !p.MayChange(file):
			newTests = append(newTests, file)
		default:
			p.restore(change)
		}
	}
	p.leaveOut(newTests)
	if len(p.Restored)+len(p.LeftOut) > 0 && p.err == nil {
		p.Tree, p.err = p.makeTree()
	}
	return p.SecondRun, p.err
}

// restore puts back a file if it is a judge, or the part of it that is.
func (p *planner) restore(change worktree.Change) {
	file := change.Path
	var content string
	switch combine := p.combinerOf(file); {
	case combine != nil && change.Status == worktree.Modified:
		work := p.read(p.Merged, file)
		if content = combine(p.read(p.Base, file), work); content == work {
			return
		}
	case !p.isWholeJudge(change):
		return
	}
	if p.MayChange(file) {
		p.Allowed = append(p.Allowed, file)
		return
	}
	p.Restored = append(p.Restored, file)
	if content != "" {
		p.rewritten[file] = []byte(content)
	}
}

// combinerOf returns, for a file that is only in part a judge, the function that gives the work that part of the base's.
func (p *planner) combinerOf(file string) func(base, work string) string {
	switch name := path.Base(file); {
	case isTest(file):
	case name == "package.json":
		return func(base, work string) string {
			if p.reach.usesRecipes {
				work = withBaseScripts(base, work)
			}
			return withBaseSections(base, work)
		}
	case tomlJudges(name) != nil:
		return func(base, work string) string { return withBaseKeys(base, work, tomlJudges(name)) }
	case name == "setup.cfg":
		return withBaseINISections
	case path.Ext(name) == ".rs":
		return p.withBaseRustTests
	case recipeKindOf(file) != noRecipes && p.reach.usesRecipes:
		return func(base, work string) string { return p.withBaseRecipes(file, base, work) }
	}
	return nil
}

// isWholeJudge reports whether all of a change is to be taken back.
func (p *planner) isWholeJudge(change worktree.Change) bool {
	file, folder := change.Path, path.Dir(change.Path)
	kind := recipeKindOf(file)
	if change.Status == worktree.Added {
		// GNUmakefile is read in place of Makefile, and a go.mod hides its folder from "./...".
		hidesRecipes := kind != noRecipes && kind != includedRecipes && p.reach.usesRecipes &&
			p.baseHas(func(other string) bool { return path.Dir(other) == folder && recipeKindOf(other) == kind })
		hidesTests := path.Base(file) == "go.mod" && folder != "." &&
			p.baseHas(func(other string) bool { return isTest(other) && strings.HasPrefix(other, folder+"/") })
		configures := (p.configuresJudge(file) || p.reach.isShadowedBy(file)) && (p.reach.usesRecipes || p.baseHas(isTest))
		return hidesRecipes || hidesTests || configures || isTest(file) && p.MayChange(file)
	}
	if kind != noRecipes && p.reach.usesRecipes || tomlJudges(path.Base(file)) != nil {
		return !p.removesFolder(folder)
	}
	return isTest(file) || p.configuresJudge(file) && !p.removesFolder(folder) || slices.Contains(p.reach.scripts, file)
}

// configuresJudge reports whether a file holds a runner's settings. Some do only if they have a section for it.
func (p *planner) configuresJudge(file string) bool {
	section := sectionOfSettings(file)
	if section == "" {
		return isSettings(file)
	}
	i := slices.IndexFunc(p.Changes, func(c worktree.Change) bool { return c.Path == file })
	status := p.Changes[i].Status
	return status != worktree.Deleted && matches(section, p.read(p.Merged, file)) || status != worktree.Added && matches(section, p.read(p.Base, file))
}

// removesFolder reports whether the work removes or moves a whole folder.
func (p *planner) removesFolder(folder string) bool {
	remains := func(file string) bool {
		isDeleted := func(c worktree.Change) bool { return c.Path == file && c.Status == worktree.Deleted }
		return strings.HasPrefix(file, folder+"/") && !slices.ContainsFunc(p.Changes, isDeleted)
	}
	return folder != "." && !p.baseHas(remains)
}

// leaveOut drops the new tests, but for those that the second run could not do without.
func (p *planner) leaveOut(newTests []string) {
	if len(newTests) == 0 || !p.baseHas(isTest) {
		return
	}
	var builds strings.Builder
	for _, change := range p.Changes {
		if content, isRewritten := p.rewritten[change.Path]; isBuildFile(change.Path) && isRewritten {
			builds.Write(content)
		} else if change.Status != worktree.Deleted && (isBuildFile(change.Path) && !slices.Contains(p.Restored, change.Path) || slices.Contains(p.Allowed, change.Path)) {
			builds.WriteString(p.read(p.Merged, change.Path))
		}
	}
	for _, file := range newTests {
		// A test that the work may change can use a new helper in its Go package without naming it.
		isInPackage := path.Ext(file) == ".go" && slices.ContainsFunc(p.Allowed, func(other string) bool { return path.Dir(other) == path.Dir(file) })
		if !isInPackage && !matches(`\b`+regexp.QuoteMeta(stem(file))+`\b`, builds.String()) {
			p.LeftOut = append(p.LeftOut, file)
		}
	}
}

func (p *planner) makeTree() (string, error) {
	back, err := p.Repo.Changes(p.ctx, p.Merged, p.Base)
	if err != nil {
		return "", err
	}
	taken := slices.Concat(p.Restored, p.LeftOut)
	slices.Sort(taken)
	tree, err := p.Repo.Overlay(p.ctx, p.Merged, slices.DeleteFunc(back, func(c worktree.Change) bool {
		_, isTaken := slices.BinarySearch(taken, c.Path)
		return !isTaken
	}))
	if err != nil || len(p.rewritten) == 0 {
		return tree, err
	}
	return p.Repo.WithFiles(p.ctx, tree, p.rewritten)
}

func (p *planner) read(tree, file string) (content string) {
	if p.err == nil {
		content, p.err = p.Repo.Read(p.ctx, tree, file)
	}
	return content
}

// baseHas lists the base's files only once it is asked, which most small changes never do.
func (p *planner) baseHas(is func(file string) bool) bool {
	if p.baseFiles == nil && p.err == nil {
		p.baseFiles, p.err = p.Repo.Files(p.ctx, p.Base)
	}
	return slices.ContainsFunc(p.baseFiles, is)
}

func (p *planner) isOnBase(file string) bool {
	return p.baseHas(func(other string) bool { return other == file })
}
