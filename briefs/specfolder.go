package briefs

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// specDocuments are the names that tools give to the documents of one change. The first that a folder has is its brief.
var specDocuments = []string{"tasks.md", "plan.md", "proposal.md", "spec.md", "requirements.md", "bugfix.md", "design.md"}

// joinSpecFolders makes one job of each folder that describes one change, if its leading document is among the drafts.
// The folder's other files become that job's specification.
func joinSpecFolders(drafts []*Draft) []*Draft {
	isPart := map[string]bool{}
	for _, d := range drafts {
		if !d.isFile || !slices.Contains(specDocuments, filepath.Base(d.File)) {
			continue
		}
		folder := filepath.Dir(d.File)
		others := otherSpecDocuments(d.File, d.files)
		if len(others) == 0 && !isProposalWithSpecs(d.File) {
			continue
		}
		d.specFiles = specFilesBeside(d.File)
		for _, name := range d.specFiles {
			isPart[filepath.Join(folder, name)] = true
		}
		absolute, _ := filepath.Abs(folder)
		name := filepath.Base(absolute)
		if d.fromFolder {
			d.setUnlessStated("name", Slug(name))
		}
		title := documentTitle(d.goal)
		for _, other := range others {
			title = cmp.Or(title, documentTitle(other.goal))
		}
		words := strings.NewReplacer("-", " ", "_", " ").Replace(strings.TrimLeft(name, "0123456789-_"))
		d.setUnlessStated("title", cmp.Or(title, words))
	}
	return slices.DeleteFunc(drafts, func(d *Draft) bool { return isPart[d.File] && !d.hasOwnKeys() })
}

// otherSpecDocuments returns nothing unless the file leads its folder. A document with our keys is a brief of its own.
func otherSpecDocuments(file string, files text.Files) (others []*Draft) {
	isPast := false
	for _, name := range specDocuments {
		path := filepath.Join(filepath.Dir(file), name)
		if path == file {
			isPast = true
		} else if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			other := loadFile(path, files)
			if !isPast || other.hasOwnKeys() {
				return nil
			}
			others = append(others, other)
		}
	}
	return others
}

// isProposalWithSpecs reports whether the file is a proposal whose folder has no tasks yet, but has specs/NAME/spec.md.
func isProposalWithSpecs(file string) bool {
	folder := os.DirFS(filepath.Dir(file))
	specs, _ := fs.Glob(folder, "specs/*/spec.md") // the pattern is valid
	isAnother := func(name string) bool {
		_, err := fs.Stat(folder, name)
		return err == nil && name != "proposal.md"
	}
	return filepath.Base(file) == "proposal.md" && len(specs) > 0 && !slices.ContainsFunc(specDocuments, isAnother)
}

// specFilesBeside lists the other documents and contracts in and below a file's folder, from that folder.
func specFilesBeside(file string) (names []string) {
	const deepest = 3 // as in specs/login/spec.md
	_ = fs.WalkDir(os.DirFS(filepath.Dir(file)), ".", func(name string, e fs.DirEntry, _ error) error {
		if name == "." {
			return nil
		}
		isHidden := e.Name()[0] == '.'
		if e.IsDir() && (isHidden || strings.Count(name, "/") >= deepest-1) {
			return fs.SkipDir
		}
		isContract := strings.HasPrefix(name, "contracts/") && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
		if e.Type().IsRegular() && !isHidden && (hasBriefEnding(name) || isContract) && name != filepath.Base(file) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// documentTitle returns what a document's first line says, if that is its main heading.
func documentTitle(goal string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(withoutMarkup(goal)), "\n")
	if !strings.HasPrefix(first, "# ") {
		return ""
	}
	return titleLine(first)
}

func (d *Draft) setUnlessStated(key, item string) {
	if _, isStated := d.values[key]; !isStated && item != "" {
		d.values[key] = value{items: []string{item}, level: fromBrief, at: d.start()}
	}
}

// hasOwnKeys reports whether the file was written for wavedeck. Other tools have a title and a name too.
func (d *Draft) hasOwnKeys() bool {
	for key := range d.values {
		if key != "title" && key != "name" {
			return true
		}
	}
	return false
}
