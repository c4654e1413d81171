package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// findCarried fetches the branch or the pull request that the key on names.
func (p *preflight) findCarried(ctx context.Context, name string) (start briefs.Start, err error) {
	if p.Restricted {
		return start, errors.New("an MCP client cannot choose a branch to push to, unless the server was started with --allow-unsafe")
	}
	if known, isKnown := p.carried[name]; isKnown {
		return known, nil
	}
	pullName := regexp.MustCompile(`^(?:[#!]|(https?://.+?/(?:pulls?|merge_requests)/))(\d+)(?:[/?#].*)?$`)
	if match := pullName.FindStringSubmatch(name); match != nil {
		start, err = p.carryPull(ctx, match[1], match[2])
	} else {
		start.On, err = p.carryBranch(ctx, name)
	}
	if err != nil {
		return briefs.Start{}, err
	}
	start.Base = start.On.Base
	if p.carried == nil {
		p.carried = map[string]briefs.Start{}
	}
	p.carried[name] = start
	return start, nil
}

func onRemote(remote, branch string) *worker.CarriedBranch {
	tracking := remote + "/" + branch
	return &worker.CarriedBranch{Base: tracking, Remote: remote, Branch: branch, Tracking: tracking}
}

// carryBranch takes the name of a local branch, of a branch on a remote, or REMOTE/BRANCH.
func (p *preflight) carryBranch(ctx context.Context, name string) (*worker.CarriedBranch, error) {
	if err := p.Repo.CheckBranchName(ctx, name); err != nil {
		return nil, err
	}
	isLocal, err := p.Repo.HasBranch(ctx, name)
	if err != nil {
		return nil, err
	}
	if isLocal {
		u, err := p.Repo.UpstreamOf(ctx, name, true)
		if err != nil {
			return &worker.CarriedBranch{Base: name, Branch: name}, nil //nolint:nilerr // with no remote, it can still land here
		}
		on := onRemote(u.PushRemote, name) // never u.Branch, which may be the branch that it was forked from
		head, err := p.Repo.FetchAs(ctx, on.Remote, on.Branch, on.Tracking)
		p.Notify.WarnOf(err)
		return on, p.preferLocal(ctx, on, head)
	}
	remotes, err := p.Repo.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	if u, err := p.Repo.UpstreamOf(ctx, name, false); err == nil {
		remotes, name = []string{u.Remote}, u.Branch
	} else if slices.Contains(remotes, "origin") {
		remotes = slices.Insert(slices.DeleteFunc(remotes, func(r string) bool { return r == "origin" }), 0, "origin")
	}
	for _, remote := range remotes {
		on := onRemote(remote, name)
		if head, err := p.Repo.FetchAs(ctx, remote, name, on.Tracking); err != nil || head != "" {
			return on, err
		}
	}
	return nil, fmt.Errorf("there is no branch %s, here or on a remote; a pull request is written as '#12'", text.QuoteShort(name))
}

// preferLocal makes the local branch of the same name the base, unless the remote's, which is at head, has more.
func (p *preflight) preferLocal(ctx context.Context, on *worker.CarriedBranch, head string) error {
	local, err := p.Repo.Resolve(ctx, "refs/heads/"+on.Branch)
	if errors.Is(err, worktree.ErrUnknownBase) {
		return nil
	}
	hasAll := head == ""
	if err == nil && !hasAll {
		hasAll, err = p.Repo.Contains(ctx, local.Commit, head)
	}
	if hasAll {
		on.Base = on.Branch
	} else if err == nil {
		p.Notify.Warnf("your branch %s lacks commits of %s, so the worker starts from that", on.Branch, on.Tracking)
	}
	return err
}

// carryPull takes a pull request's number, and the start of its URL if it was named by that.
func (p *preflight) carryPull(ctx context.Context, urlStart, digits string) (start briefs.Start, err error) {
	number, err := strconv.Atoi(digits)
	if err != nil {
		return start, fmt.Errorf("%s is not the number of a pull request", text.QuoteShort(digits))
	}
	project, err := p.Project(ctx)
	if err != nil {
		return start, err
	}
	pull, err := project.Forge.Pull(ctx, number)
	switch {
	case err != nil:
		return start, fmt.Errorf("pull request %d: %w", number, err)
	case urlStart != "" && !strings.EqualFold(urlStart+digits, pull.URL):
		return start, fmt.Errorf("%s is not a pull request of this repository", text.QuoteShort(urlStart+digits))
	case !pull.Open:
		return start, fmt.Errorf("pull request %s is closed", pull.Ref())
	case pull.From.RemoteURL == "":
		return start, fmt.Errorf("the repository of pull request %s was deleted", pull.Ref())
	}
	canWrite, err := project.Forge.CanWrite(ctx, pull.Author)
	if err := cmp.Or(err, p.Repo.CheckBranchName(ctx, pull.From.Name)); err != nil {
		return start, err
	}
	if start.ByOutsider = !canWrite; start.ByOutsider {
		p.Notify.Warnf("the author of pull request %s cannot write to the repository", pull.Ref())
	}
	remote, _ := land.RemoteOf(ctx, p.Repo, project.Forge)
	on, isFork := onRemote(remote, pull.From.Name), !project.Forge.IsAt(pull.From.RemoteURL)
	if isFork || remote == "" {
		on = onRemote("pull", digits)
		on.Remote, on.Branch = land.RemoteFor(ctx, p.Repo, project.Forge, pull), pull.From.Name
	}
	on.PullURL, start.On = pull.URL, on
	head, err := p.Repo.FetchAs(ctx, on.Remote, on.Branch, on.Tracking)
	if err == nil && head == "" {
		err = fmt.Errorf("the branch of pull request %s was deleted", pull.Ref())
	}
	if err != nil || isFork {
		return start, err
	}
	return start, p.preferLocal(ctx, on, head)
}

// sameBranchAsBase returns the branch of a brief such as "base: origin/fix, branch: fix", and nil for any other.
func (p *preflight) sameBranchAsBase(ctx context.Context, b briefs.Brief) *worker.CarriedBranch {
	if p.Restricted || b.Branch == "" || !strings.HasSuffix(b.Base, "/"+b.Branch) {
		return nil
	}
	u, err := p.Repo.UpstreamOf(ctx, strings.TrimPrefix(b.Base, "refs/remotes/"), false)
	if err != nil || u.Branch != b.Branch {
		return nil
	}
	return onRemote(u.Remote, u.Branch)
}
