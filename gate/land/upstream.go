package land

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// FollowUpstream fetches the upstream of each worker's base. From then on the workers, and their dependants on the
// same base, start from that upstream and are verified against it. The hub is nil unless pull requests are wanted.
func FollowUpstream(ctx context.Context, repo *worktree.Repo, hub *github.Client, workers ...*ledger.Worker) error {
	byBase, isFetched := map[string]worktree.Upstream{}, map[worktree.Upstream]bool{}
	for _, w := range workers {
		u, isKnown := byBase[w.Spec.Base]
		var err error
		if r := w.Remote; r.LastPush() != nil {
			u = worktree.Upstream{Remote: r.BaseRemote, Branch: r.BaseBranch, PushRemote: r.PushRemote}
		} else if !isKnown {
			if u, err = upstreamOf(ctx, repo, hub, w); err != nil {
				return err
			}
			byBase[w.Spec.Base] = u
		}
		if !isFetched[u] {
			if err := fetch(ctx, repo, w.Ledger, u.Remote, u.Branch); err != nil {
				return err
			}
			isFetched[u] = true
		}
		if err := follow(ctx, w.Load(), u); err != nil {
			return err
		}
	}
	return nil
}

func upstreamOf(ctx context.Context, repo *worktree.Repo, hub *github.Client, w *ledger.Worker) (worktree.Upstream, error) {
	u, err := repo.UpstreamOf(ctx, w.Spec.Base, w.Spec.BaseBranch != "")
	if err != nil || hub == nil {
		return u, err
	}
	// In the clone of a fork, the base may follow the fork, while pull requests go to the repository that gh resolves.
	names, err := repo.Remotes(ctx)
	for _, name := range append([]string{u.Remote}, names...) {
		url, _ := repo.RemoteURLs(ctx, name)
		if there, ok := github.ParseRemote(url); ok && there.SameName(hub.Repository) {
			u.Remote = name
			break
		}
	}
	return u, err
}

func fetch(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger, remote, branch string) error {
	lock, err := l.LockFetch(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return repo.Fetch(ctx, remote, branch)
}

func follow(ctx context.Context, w *ledger.Worker, u worktree.Upstream) error {
	if r := w.Remote; r != nil && r.BaseRemote == u.Remote && r.BaseBranch == u.Branch && r.PushRemote == u.PushRemote {
		return nil
	}
	following, err := withDependants(w)
	if err != nil {
		return err
	}
	// The worker itself comes last, so that running this again after a kill does the others.
	for _, other := range slices.Backward(following) {
		if other.Remote.LastPush() != nil {
			continue
		}
		_, err := other.UpdateRemote(ctx, func(r *worker.Remote) {
			r.BaseRemote, r.BaseBranch, r.PushRemote = u.Remote, u.Branch, u.PushRemote
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveUpstream undoes FollowUpstream for a worker that is to land on a local branch.
func leaveUpstream(ctx context.Context, w *ledger.Worker, o Options) error {
	switch {
	case w.Remote == nil || w.State() == worker.Landed && o.Onto == "":
		return nil
	case o.Onto == "" && w.HasPull(worker.PullOpen):
		return apperr.Errorf("worker %q has the open pull request #%d", w.Name, w.PullRequest().Number).
			WithHint(`"wavedeck land %s --pr" updates it; "wavedeck land %[1]s --onto BRANCH" lands the work here`, w.Name)
	case o.Onto == "" && w.Spec.BaseBranch == "":
		return nil // the landing is refused for that
	}
	if err := checkAcceptable(w, o); err != nil {
		return err
	}
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		e.Remote = nil
		return e.SaveRemote()
	})
	return err
}
