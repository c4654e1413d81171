package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/briefs/scaffold"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

// warnOfWhatWorkersLack warns of what the user has, and the new workers will not: uncommitted files, and commits of the
// base's upstream. It asks git in the background, and the caller must wait for that. It is advice, so it hides errors.
func (d *dispatch) warnOfWhatWorkersLack(ctx context.Context) (wait func()) {
	var bases []string
	for _, b := range d.previews {
		isNew := !b.Adopted && b.Name != d.Pane && b.From != briefs.OwnFiles
		if base := b.Stored.BaseBranch; isNew && base != "" && !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
	}
	var asking sync.WaitGroup
	if len(bases) > 0 {
		asking.Go(func() {
			on, paths, _ := d.Repo.Uncommitted(ctx)
			if len(paths) > 0 && slices.Contains(bases, on.Branch) {
				d.warnOfUncommitted(paths)
			}
			for _, base := range bases {
				if base == on.Branch && !on.HasUpstream {
					continue
				}
				if upstream, commits, _ := d.Repo.Behind(ctx, base); commits > 0 && !d.ForPulls { // those start from the upstream
					d.Notify.Warnf("the base %s is %s behind %s, which workers will not see",
						base, text.Count(commits, "commit"), upstream)
				}
			}
		})
	}
	return asking.Wait
}

func (d *dispatch) warnOfUncommitted(paths []string) {
	given := d.filesGivenToWorkers()
	paths = slices.DeleteFunc(paths, func(path string) bool {
		isFolder := strings.HasSuffix(path, "/")
		return slices.ContainsFunc(given, func(file string) bool {
			return file == path || (isFolder && strings.HasPrefix(file, path))
		})
	})
	if len(paths) > 0 {
		d.Notify.Warnf("workers start from the last commit, and will not see your uncommitted %s; --from . takes that along", text.QuoteList(paths))
	}
}

// filesGivenToWorkers lists, from the top of the checkout, the files that need no commit: those that wavedeck reads
// itself, and those that init wrote.
func (d *dispatch) filesGivenToWorkers() []string {
	files := []string{settings.FileName, worktree.IncludeFile, scaffold.Example, ".claude/skills/", ".agents/skills/"}
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	fromTop := func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		rel, _ := filepath.Rel(d.Repo.Here, path)
		return rel
	}
	for _, b := range d.previews {
		files = append(files, fromTop(b.File))
		for _, source := range slices.Concat(b.Spec, b.Reference, b.Evidence, b.Context) {
			files = append(files, source.Path, fromTop(source.Path), fromTop(filepath.Join(filepath.Dir(b.File), source.Path)))
		}
	}
	return files
}
