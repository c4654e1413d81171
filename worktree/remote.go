package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	remotes        = "refs/remotes/"
	networkTimeout = 10 * time.Minute
)

// An Upstream is the branch on a remote that a base follows.
type Upstream struct {
	Remote, Branch string
	// PushRemote is where new branches go. It differs from Remote for someone who works in a fork.
	PushRemote string
}

// UpstreamOf finds the upstream of a local branch, or reads a base such as "origin/main".
func (r *Repo) UpstreamOf(ctx context.Context, base string, isLocal bool) (u Upstream, err error) {
	names, err := r.Remotes(ctx)
	if err != nil {
		return u, err
	}
	if isLocal {
		u.Remote = r.configValue(ctx, "branch."+base+".remote")
		u.Branch = strings.TrimPrefix(r.configValue(ctx, "branch."+base+".merge"), heads)
		u.PushRemote = r.configValue(ctx, "branch."+base+".pushRemote")
		if !slices.Contains(names, u.Remote) || u.Branch == "" {
			u.Remote, u.Branch = "origin", base
		}
	} else {
		for _, name := range names { // they are sorted, so "a/b" wins over "a"
			if branch, found := strings.CutPrefix(base, name+"/"); found {
				u.Remote, u.Branch = name, branch
			}
		}
	}
	if !slices.Contains(names, u.Remote) {
		return u, apperr.Errorf("the base %q has no upstream branch", base).
			WithHint(`"git push --set-upstream REMOTE BRANCH" gives a branch one`)
	}
	u.PushRemote = cmp.Or(u.PushRemote, r.configValue(ctx, "remote.pushDefault"))
	if u.PushRemote == "" && u.Remote == "upstream" && slices.Contains(names, "origin") {
		u.PushRemote = "origin" // the usual names in the clone of a fork
	}
	u.PushRemote = cmp.Or(u.PushRemote, u.Remote)
	return u, nil
}

// Remotes lists the names of the remotes.
func (r *Repo) Remotes(ctx context.Context) ([]string, error) {
	return r.git().fields(ctx, "remote")
}

// RemoteURLs returns a remote's URLs as the user wrote them, before any insteadOf rule.
func (r *Repo) RemoteURLs(ctx context.Context, remote string) (fetch, push string) {
	fetch = r.configValue(ctx, "remote."+remote+".url")
	return fetch, cmp.Or(r.configValue(ctx, "remote."+remote+".pushurl"), fetch)
}

type noPromptsKey struct{}

// WithoutPrompts returns a context under which ssh fails, instead of asking for a passphrase on the terminal.
func WithoutPrompts(ctx context.Context) context.Context {
	return context.WithValue(ctx, noPromptsKey{}, true)
}

// overNetwork runs a command that talks to a remote, and explains a failure.
func (g git) overNetwork(ctx context.Context, remote string, args ...string) (string, error) {
	g = g.with(secret.WithheldEnv()...) // a credential helper may read the forge's token
	if ctx.Value(noPromptsKey{}) != nil {
		g = g.with("SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false")
	}
	limited, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	out, err := g.run(limited, args...)
	if err == nil || ctx.Err() != nil || apperr.KindOf(err) == apperr.Machine {
		return out, err
	}
	why := text.Escape(err.Error()) // the remote wrote some of it
	says := func(phrase string) bool { return strings.Contains(why, phrase) }
	switch {
	case says("couldn't find remote ref"):
		return out, apperr.Errorf("%s lacks that branch: %s", remote, why).WithHint("push it there first")
	case says("Permission denied"), says("Permission to"), says("Authentication failed"), says("could not read Username"),
		says("error: 403"):
		return out, apperr.Errorf("%s refuses your login: %s", remote, why).WithKind(apperr.Machine).
			WithHint(`make "git push %s" work without a prompt; to push to a fork, set git's remote.pushDefault`, remote)
	case says("hung up unexpectedly") && !says("HTTP 4"): // over http that exits 1 too, and the push may have worked
	case args[0] == "push" && exited(err, 1):
		return out, apperr.Errorf("the push to %s was refused: %s", remote, why).WithKind(apperr.NeedsPerson).
			WithHint("nothing is lost; run this again once the cause is fixed")
	}
	return out, apperr.Errorf("%s cannot be reached: %s", remote, why).WithKind(apperr.Retry).
		WithHint("nothing is lost; try again when it answers")
}

// fetch tries again if it has met a worktree that git was adding, whose HEAD names no commit for a moment.
func (r *Repo) fetch(ctx context.Context, remote, from, refspec string) error {
	for try := 1; ; try++ {
		_, err := r.git().overNetwork(ctx, remote, "fetch", "--quiet", "--no-tags", "--no-prune",
			"--no-write-fetch-head", "--no-write-commit-graph", "--no-recurse-submodules", "--", from, refspec)
		if err == nil || try == 3 || !strings.Contains(err.Error(), "bad object worktrees/") {
			return err
		}
	}
}

// Fetch brings the remote-tracking branch REMOTE/BRANCH up to date.
func (r *Repo) Fetch(ctx context.Context, remote, branch string) error {
	tracking := remotes + remote + "/" + branch
	err := r.fetch(ctx, remote, remote, "+"+heads+branch+":"+tracking)
	if err == nil {
		r.fetchLFS(ctx, remote, tracking)
	}
	return err
}

// pushedRef returns the commit that a ref is at where pushes to the remote go, or "" if there is no such ref. It also
// returns the URL to fetch that commit from.
func (r *Repo) pushedRef(ctx context.Context, remote, ref string) (commit, url string, err error) {
	_, url = r.RemoteURLs(ctx, remote)
	url = cmp.Or(url, remote) // git's settings for pushing may give a URL in place of a name
	out, err := r.git().overNetwork(ctx, remote, "ls-remote", "--", url, ref)
	before, _, found := strings.Cut(out, "\t"+ref+"\n")
	if err != nil || !found {
		return "", url, err
	}
	return before[strings.LastIndex(before, "\n")+1:], url, nil
}

// FetchPushed returns the commit that a branch is at where pushes to the remote go, or "" if there is no such branch.
// It fetches that commit, and changes no ref.
func (r *Repo) FetchPushed(ctx context.Context, remote, branch string) (string, error) {
	commit, url, err := r.pushedRef(ctx, remote, heads+branch)
	if commit == "" {
		return "", err
	}
	if has, err := r.HasCommit(ctx, commit); err != nil || has {
		return commit, err
	}
	if err = r.fetch(ctx, remote, url, heads+branch); err == nil {
		r.fetchLFS(ctx, remote, commit)
	}
	return commit, err
}

// Push moves a remote's branch forward to commit, and never forces it. The error is ErrMoved if the branch has a
// commit that this one lacks. Git LFS content goes first. No hook runs.
func (r *Repo) Push(ctx context.Context, remote, branch, commit string) error {
	if err := r.pushLFS(ctx, remote, branch, commit); err != nil {
		return err
	}
	out, err := r.git().overNetwork(ctx, remote,
		"push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", remote, commit+":"+heads+branch)
	if err != nil && strings.Contains(out, "\t[rejected]") {
		return ErrMoved
	}
	if _, reason, found := strings.Cut(out, "\t[remote rejected] "); found && err != nil {
		reason, _, _ = strings.Cut(reason, "\n")
		return apperr.Errorf("%w %s", err, text.Escape(reason))
	}
	return err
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

// PushURL returns the address that pushes to a remote go to.
func (r *Repo) PushURL(ctx context.Context, remote string) string {
	url, err := r.git().line(ctx, "remote", "get-url", "--push", "--", remote)
	if err != nil {
		return remote // git's settings for pushing may give a URL in place of a name
	}
	return url
}
