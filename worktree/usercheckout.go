package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// CheckedOut is the branch that a checkout is on.
type CheckedOut struct {
	Branch      string
	HasUpstream bool
}

// Uncommitted lists the paths of the checkout where the repository was opened that differ from its HEAD, or that are
// untracked and not ignored. An untracked folder is one path, which ends in a slash. It also returns the branch that is
// checked out there.
func (r *Repo) Uncommitted(ctx context.Context) (on CheckedOut, paths []string, err error) {
	if r.Here == "" {
		return on, nil, nil
	}
	records, err := git{dir: r.Here}.list(ctx, "status", "--porcelain", "-z", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil || len(records) == 0 {
		return on, nil, err
	}
	on.Branch, _, on.HasUpstream = strings.Cut(strings.TrimPrefix(records[0], "## "), "...")
	on.Branch, _, _ = strings.Cut(on.Branch, " ")
	for _, record := range records[1:] {
		paths = append(paths, record[len("XY "):])
	}
	return on, paths, nil
}

// Behind counts the commits that a branch's upstream had at the last fetch, and that the branch lacks.
func (r *Repo) Behind(ctx context.Context, branch string) (upstream string, commits int, err error) {
	line, err := r.git().line(ctx, "for-each-ref", "--format=%(upstream:short) %(upstream:track,nobracket)", heads+branch)
	upstream, track, _ := strings.Cut(line, " ")
	if _, count, isBehind := strings.Cut(track, "behind "); isBehind {
		_, err = fmt.Sscan(count, &commits)
	}
	return upstream, commits, err
}

// CaptureOwnCheckout returns the tree of the checkout that the repository was opened in, and changes nothing there. It has
// each file that git does not ignore, but for the new ones that isLeftOut names.
func (r *Repo) CaptureOwnCheckout(ctx context.Context, isLeftOut func(path string) bool) (tree string, err error) {
	return captureCheckout(ctx, git{dir: r.Here}, isLeftOut)
}

// CaptureMain returns a tree of the main checkout's files. Call it in a read-only view.
func (r *Repo) CaptureMain(ctx context.Context) (tree string, err error) {
	if r.Main == "" {
		return "", ErrMissing
	}
	return captureCheckout(ctx, r.git(), func(string) bool { return false })
}

func captureCheckout(ctx context.Context, g git, isLeftOut func(path string) bool) (tree string, err error) {
	index, err := g.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return "", err
	}
	err = g.withTempIndex(index, func(g git) error {
		added, err := g.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		if _, err := g.run(ctx, "add", "--update"); err != nil {
			return err
		}
		if added = slices.DeleteFunc(added, func(path string) bool { return isClone(path) || isLeftOut(path) }); len(added) > 0 {
			if _, err := g.input(joinNUL(added)).run(ctx, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
				return err
			}
		}
		tree, err = g.line(ctx, "write-tree")
		return err
	})
	return tree, err
}
