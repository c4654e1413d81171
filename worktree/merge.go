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
	"github.com/wavedeck/wavedeck/internal/text"
)

// Conflict is the error of a merge that is not clean.
type Conflict struct {
	Paths []string
	Tree  string // the result, with conflict markers
}

func (c *Conflict) Error() string { return "merge conflict in " + text.QuoteList(c.Paths) }

// Merge returns the tree that results from making on onto the change that
// leads from the commit from to work. History plays no part: after a squash it
// would conflict falsely, and bring deleted files back. The error may be a *Conflict.
func (r *Repo) Merge(ctx context.Context, onto, from, work string) (string, error) {
	trees, err := r.Trees(ctx, onto, from, work)
	if err != nil {
		return "", err
	}
	ours, base, theirs := trees[0], trees[1], trees[2]
	switch {
	case ours == base:
		return theirs, nil
	case theirs == base || theirs == ours:
		return ours, nil
	}
	// Before 2.40, git can be told the merge base only by being given two commits whose histories part there.
	if r.onlyParent(ctx, work) == from {
		theirs = work
	} else if theirs, err = r.Commit(ctx, theirs, "Theirs", from); err != nil {
		return "", err
	}
	if r.leadsStraightTo(ctx, onto, from, theirs) {
		ours = onto
	} else if ours, err = r.Commit(ctx, ours, "Ours", from); err != nil {
		return "", err
	}
	return r.mergeTree(ctx, ours, theirs)
}

// leadsStraightTo reports whether a few commits lead back from tip to an ancestor, with no merge among them, nor avoid.
func (r *Repo) leadsStraightTo(ctx context.Context, tip, ancestor, avoid string) bool {
	const mostCommits = 32
	if !areObjectIDs(tip, avoid) {
		return false
	}
	for i := 0; i < mostCommits && tip != "" && tip != avoid; i++ {
		if tip = r.onlyParent(ctx, tip); tip == ancestor {
			return true
		}
	}
	return false
}

func (r *Repo) mergeTree(ctx context.Context, ours, theirs string) (string, error) {
	out, err := r.git().list(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	switch {
	case err == nil:
		return out[0], nil
	case exited(err, 1) && len(out) > 0: // a bad argument exits 1 too, but prints no tree
		return "", &Conflict{Paths: out[1:], Tree: out[0]}
	}
	return "", err
}

// MergeBase returns the newest commit that commit shares with any of the others, or "" if there is none.
func (r *Repo) MergeBase(ctx context.Context, commit string, others ...string) (string, error) {
	id, err := r.git().line(ctx, append([]string{"merge-base", commit}, others...)...)
	if exited(err, 1) {
		return "", nil
	}
	return id, err
}

// Contains reports whether commit is tip or one of its ancestors. A commit that
// git has collected is neither.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if has, err := r.HasCommit(ctx, commit); err != nil || !has {
		return false, err
	}
	if !areObjectIDs(tip, commit) {
		return r.git().test(ctx, "merge-base", "--is-ancestor", commit, tip)
	}
	if tip == commit {
		return true, nil
	}
	_, err := r.remembered(ctx, "merge-base", "--is-ancestor", commit, tip)
	if exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// ContainsChange reports whether the change from from to work has reached base in any
// way, a squash included: whether making it changes nothing, on the tip or on a
// commit that came after the commit since. The tip alone would miss work that
// was edited afterwards.
func (r *Repo) ContainsChange(ctx context.Context, base, since, from, work string) (bool, error) {
	changes, err := r.Changes(ctx, from, work)
	if err != nil || len(changes) == 0 {
		return err == nil, err
	}
	// These bounds can only make the answer a cautious no.
	const mostPaths, mostCommits = 100, 200
	args := []string{"--literal-pathspecs", "rev-list", "--reverse", base, "^" + since, "--"}
	for _, change := range changes[:min(len(changes), mostPaths)] {
		args = append(args, change.Path)
	}
	out, err := r.git().run(ctx, args...)
	if err != nil {
		return false, err
	}
	commits := append([]string{base}, strings.Fields(out)...)
	commits = commits[:min(len(commits), mostCommits)]
	trees, err := r.Trees(ctx, commits...)
	if err != nil {
		return false, err
	}
	for _, tree := range trees {
		merged, err := r.Merge(ctx, tree, from, work)
		if err != nil && !IsConflict(err) {
			return false, err
		}
		if merged == tree {
			return true, nil
		}
	}
	return false, nil
}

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

// CommitsTouching lists, newest first, up to limit commits of tip that change any of the paths, and that other lacks.
func (r *Repo) CommitsTouching(ctx context.Context, tip, other string, limit int, paths []string) ([]LoggedCommit, error) {
	const mostPaths = 100
	var pathspecs []string
	for _, path := range paths[:min(len(paths), mostPaths)] {
		pathspecs = append(pathspecs, ":(top,literal)"+path)
	}
	commits, err := r.log(ctx, []string{"--no-merges", tip, "^" + other}, pathspecs...)
	return commits[:min(len(commits), limit)], err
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
