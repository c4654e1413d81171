package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// followSubmodules brings along the submodules that wavedeck has just moved or removed, on the way from the snapshot to
// the tree. It leaves alone any that the worker has changed. One that cannot follow is for isLeftBehind.
func (r *Repo) followSubmodules(ctx context.Context, path string, s Snapshot, tree string) {
	admin := r.adminDir(path)
	if isSandboxed(admin) {
		return // no git may run in a folder that a sandbox set up
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute) // it may fetch
	defer cancel()
	changes, _ := r.Changes(ctx, tree, s.Tree) // backwards, so that each has its mode from before
	for _, change := range changes {
		dir := filepath.Join(path, change.Path)
		isChanged := func(phrase string) bool { return strings.HasPrefix(phrase, strconv.Quote(change.Path)) }
		if !change.IsRepository() || !exists(filepath.Join(dir, ".git")) || slices.ContainsFunc(s.Uncaptured, isChanged) {
			continue
		}
		if change.Status == Modified {
			_, _ = git{dir: path}.run(ctx, "--literal-pathspecs", "submodule", "update", "--checkout", "--recursive", "--", change.Path)
			continue
		}
		// If .git is a file, the submodule's commits are in the admin folder, and stay.
		info, err := os.Lstat(filepath.Join(dir, ".git"))
		extra, statusErr := git{dir: dir}.run(ctx, "status", "--porcelain", "--ignored", "--untracked-files=all")
		if err == nil && info.Mode().IsRegular() && statusErr == nil && extra == "" {
			_ = removeAll(dir)
		}
	}
}

// isLeftBehind reports whether a submodule differs from its pin only because MergeInto moved that pin. It then has no
// edits, and is on the commit from before the merge. inside is a git that may run in it.
func (c *capture) isLeftBehind(ctx context.Context, inside git, name string) bool {
	patch, _ := inside.run(ctx, "--literal-pathspecs", "diff-files", "--patch", "--submodule=short", "--ignore-submodules=none", "--", name)
	_, isOn, found := strings.Cut(patch, "\n+Subproject commit ") // edits add "-dirty"
	if !found {
		return false
	}
	merges, _ := c.git.run(ctx, "rev-list", "--first-parent", "--merges", "--max-count=20", "--grep=^"+mergeSubject+"$", "HEAD", "--")
	return slices.ContainsFunc(strings.Fields(merges), func(merge string) bool {
		before, _ := c.git.lookup(ctx, merge+"^:"+name)
		after, _ := c.git.lookup(ctx, merge+":"+name)
		return before == strings.TrimSpace(isOn) && before != after
	})
}
