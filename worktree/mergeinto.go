package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/text"
)

// mergeAction is how MergeInto is named in reflogs.
const mergeAction = "wavedeck merge"

const mergeSubject = "Merge the base"

// MergeInto brings the commit onto into the worktree at path, whose files are those of the snapshot and whose own change
// is counted from the commit from. It commits the snapshot, and then a merge. Conflicts stay in that merge as markers, so
// no git operation is left paused. It returns the paths that conflict.
func (r *Repo) MergeInto(ctx context.Context, path string, s Snapshot, from, onto string) (conflicts []string, err error) {
	tree, conflicts, err := r.mergeWithMarkers(ctx, onto, from, s)
	if err != nil {
		return nil, err
	}
	merge, err := r.Commit(ctx, tree, mergeSubject, s.Commit, onto)
	if err != nil {
		return nil, err
	}
	// Each call leaves a whole worktree. The second refuses to overwrite a file that has changed since the snapshot.
	ctx = context.WithoutCancel(ctx)
	g := r.writing(path).with("GIT_REFLOG_ACTION=" + mergeAction)
	return conflicts, r.changeCheckout(ctx, path, func() error {
		if _, err := g.run(ctx, "reset", "--quiet", "--refresh", s.Commit, "--"); err != nil {
			return err
		}
		crashpoint.Hit("commit before merge")
		defer crashpoint.Hit("merge")
		_, err := g.run(ctx, "-c", "merge.autoStash=false",
			"merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", merge)
		if err == nil {
			r.followSubmodules(ctx, path, s, tree)
		}
		return err
	})
}

// TakeIn puts the worktree at path, whose snapshot is now, on the files of the commit theirs. What the worktree has
// changed since the commit since stays. It commits the result there, as a merge of base: the commit of the base that
// theirs is built on. Files that conflict are left with markers, and are returned.
func (r *Repo) TakeIn(ctx context.Context, path string, now Snapshot, since, theirs, base string) (conflicts []string, err error) {
	tree, conflicts, err := r.mergeWithMarkers(ctx, theirs, since, now)
	if err != nil {
		return nil, err
	}
	if has, err := r.Contains(ctx, now.Head, base); err != nil {
		return nil, err
	} else if has {
		base = ""
	}
	const subject = "Take in the commits that others pushed"
	commit, err := r.Commit(ctx, tree, subject, now.Head, base)
	if err != nil {
		return nil, err
	}
	g := r.writing(path)
	return conflicts, r.changeCheckout(ctx, path, func() error {
		err := g.runAll(ctx,
			[]string{"read-tree", "--reset", now.Tree},
			[]string{"update-index", "-q", "--refresh"},
			[]string{"read-tree", "-m", "-u", now.Tree, tree}, // it refuses a file that was edited since the snapshot
			[]string{"update-ref", "-m", "commit: " + subject, "HEAD", commit, now.Head},
		)
		if err == nil {
			r.followSubmodules(ctx, path, now, tree)
		}
		return err
	})
}

// ConflictsFile describes the conflicts that git cannot mark, such as those in a binary or a deleted file.
const ConflictsFile = "UNRESOLVED-CONFLICTS.txt"

// mergeWithMarkers is Merge, but returns a tree and its conflicts in place of a *Conflict. It adds ConflictsFile to both,
// if that is needed. That file has conflict markers itself, so the work cannot pass until someone has seen to it.
func (r *Repo) mergeWithMarkers(ctx context.Context, theirs, from string, own Snapshot) (string, []string, error) {
	tree, err := r.Merge(ctx, theirs, from, own.Tree)
	conflict, isConflict := errors.AsType[*Conflict](err)
	if !isConflict {
		return tree, nil, err
	}
	tree, conflicts := conflict.Tree, conflict.Paths
	if len(conflicts) == 0 {
		return tree, conflicts, nil
	}
	marked, err := r.AddedMarkers(ctx, theirs, tree)
	unmarked := slices.DeleteFunc(slices.Clone(conflicts), func(path string) bool { return slices.Contains(marked, path) })
	if err != nil || len(unmarked) == 0 {
		return tree, conflicts, err
	}
	lines := []string{
		"<<<<<<< Conflicts with no markers of their own",
		"Each of these paths is binary, or one side has deleted it, renamed it or put a folder in its place.",
		"The worktree has git's guess. A name with a ~ in it is git's, and must not stay.",
		"The other side's version: git show " + theirs + ":PATH",
		"Your version: git show " + own.Commit + ":PATH",
		"Decide each one, and then delete this file.",
		"=======",
	}
	for _, path := range unmarked {
		lines = append(lines, text.Escape(path))
	}
	content := strings.Join(append(lines, ">>>>>>> End\n"), "\n")
	tree, err = r.WithFiles(ctx, tree, map[string][]byte{ConflictsFile: []byte(content)})
	return tree, append(conflicts, ConflictsFile), err
}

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
			_ = listing.RemoveAll(dir)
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
