package worktree

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Commit makes a commit of wavedeck's own, on no branch. It needs no git
// identity. Empty parents are left out.
func (r *Repo) Commit(ctx context.Context, tree, subject string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", subject, tree}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	return r.git().with(ownIdentity...).line(ctx, args...)
}

// ownEmail marks the commits that wavedeck makes for itself.
const ownEmail = "wavedeck@localhost"

var ownIdentity = []string{
	"GIT_AUTHOR_NAME=wavedeck", "GIT_AUTHOR_EMAIL=" + ownEmail, "GIT_COMMITTER_NAME=wavedeck", "GIT_COMMITTER_EMAIL=" + ownEmail,
}

// UserCommit makes a commit by the user, signed if they sign theirs, on no branch. Merged lists further parents.
func (r *Repo) UserCommit(ctx context.Context, tree, parent, message string, merged ...string) (string, error) {
	return r.userCommit(ctx, r.git(), tree, parent, message, merged...)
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

func (r *Repo) userCommit(ctx context.Context, g git, tree, parent, message string, merged ...string) (string, error) {
	args := []string{"commit-tree", tree, "-p", parent}
	for _, other := range merged {
		args = append(args, "-p", other)
	}
	if r.SignsCommits(ctx) {
		args = append(args, "--gpg-sign")
	}
	commit, err := g.input(message).line(ctx, args...)
	if err != nil && strings.Contains(err.Error(), "identity unknown") {
		return "", apperr.Errorf("git does not know who you are").WithHint(`set user.name and user.email with "git config"`)
	}
	return commit, err
}
