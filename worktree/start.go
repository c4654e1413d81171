package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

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

// FetchAs brings refs/remotes/TRACKING up to date with a branch of a remote, which may be given by its URL. It returns the
// branch's commit, or "" if the remote has no such branch.
func (r *Repo) FetchAs(ctx context.Context, remote, branch, tracking string) (string, error) {
	commit, err := r.FetchPushed(ctx, remote, branch)
	if err == nil && commit != "" {
		err = r.SetTracking(ctx, tracking, commit)
	}
	return commit, err
}

// SetTracking records that a remote's branch is at a commit.
func (r *Repo) SetTracking(ctx context.Context, tracking, commit string) error {
	_, err := r.git().run(ctx, "update-ref", remotes+tracking, commit)
	return err
}

// DefaultBranchOf asks a remote for its default branch.
func (r *Repo) DefaultBranchOf(ctx context.Context, remote string) (string, error) {
	out, err := r.git().overNetwork(ctx, remote, "ls-remote", "--symref", "--", remote, "HEAD")
	branch, _, found := strings.Cut(strings.TrimPrefix(out, "ref: "+heads), "\tHEAD")
	if err == nil && (!found || isObjectID(branch)) {
		err = fmt.Errorf("%s has no default branch", remote)
	}
	return branch, err
}

// Recommit makes a commit as UserCommit does, with the author and the author's date of an original. Of a commit that
// wavedeck made, the user becomes the author.
func (r *Repo) Recommit(ctx context.Context, original, tree, parent, message string) (string, error) {
	author, err := r.show(ctx, original, "%an%x00%ae%x00%aI")
	if err != nil {
		return "", err
	}
	g := r.git()
	if parts := strings.Split(author, "\x00"); len(parts) == 3 && parts[1] != ownEmail {
		g = g.with("GIT_AUTHOR_NAME="+parts[0], "GIT_AUTHOR_EMAIL="+parts[1], "GIT_AUTHOR_DATE="+parts[2])
	}
	return r.userCommit(ctx, g, tree, parent, message)
}
