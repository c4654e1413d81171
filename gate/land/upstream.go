package land

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// FollowUpstream fetches the upstream of each worker's base. From then on the workers, and their dependants on the
// same base, start from that upstream and are verified against it. The project is nil unless pull requests are wanted.
func FollowUpstream(ctx context.Context, repo *worktree.Repo, project *forge.Project, workers ...*ledger.Worker) error {
	byBase, isFetched := map[string]worktree.Upstream{}, map[worktree.Upstream]bool{}
	for _, w := range workers {
		if w.CarriedBranch() != nil {
			continue // it has its own way to its branch
		}
		u, isKnown := byBase[w.Spec.Base]
		var err error
		if r := w.Pushed; r.HasBranch() {
			u = worktree.Upstream{Remote: r.BaseRemote, Branch: r.BaseBranch, PushRemote: r.PushRemote}
		} else if !isKnown {
			if u, err = upstreamOf(ctx, repo, project, w); err != nil {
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

// StartFromUpstream is FollowUpstream for those of the workers that have yet to start, so that they start from what their
// pull requests will be against.
func StartFromUpstream(ctx context.Context, repo *worktree.Repo, project *forge.Project, workers []*ledger.Worker) error {
	return FollowUpstream(ctx, repo, project, slices.DeleteFunc(slices.Clone(workers), func(w *ledger.Worker) bool {
		return w.State() != worker.Waiting || w.Pushed != nil || w.Spec.Subject != 0
	})...)
}

// FetchBase brings the base of a worker that has pushed up to date. Any other worker's base needs no fetch.
func FetchBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) error {
	if !w.Pushed.HasBranch() || w.CarriedBranch() != nil {
		return nil
	}
	return fetch(ctx, repo, w.Ledger, w.Pushed.BaseRemote, w.Pushed.BaseBranch)
}

func upstreamOf(ctx context.Context, repo *worktree.Repo, project *forge.Project, w *ledger.Worker) (worktree.Upstream, error) {
	u, err := repo.UpstreamOf(ctx, w.Spec.Base, w.Spec.BaseBranch != "")
	if err != nil || project == nil {
		return u, err
	}
	// In the clone of a fork, the base may follow the fork, while pull requests go to the forge's repository.
	names, err := repo.Remotes(ctx)
	for _, name := range append([]string{u.Remote}, names...) {
		url, _ := repo.RemoteURLs(ctx, name)
		if project.Forge.IsAt(url) {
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
	if r := w.Pushed; r != nil && r.BaseRemote == u.Remote && r.BaseBranch == u.Branch && r.PushRemote == u.PushRemote {
		return nil
	}
	following, err := withDependants(w)
	if err != nil {
		return err
	}
	// The worker itself comes last, so that running this again after a kill does the others.
	for _, other := range slices.Backward(following) {
		if other.Pushed.HasBranch() || other.CarriedBranch() != nil {
			continue
		}
		_, err := other.UpdatePushed(ctx, func(r *worker.Pushed) {
			r.BaseRemote, r.BaseBranch, r.PushRemote = u.Remote, u.Branch, u.PushRemote
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// withDependants lists w, and then the unlanded workers on its base that are after it, directly or not.
func withDependants(w *ledger.Worker) ([]*ledger.Worker, error) {
	all, err := w.Ledger.ListUnpruned()
	found, isFound := []*ledger.Worker{w}, map[int]bool{w.Number: true}
	// A worker's number is higher than those of its predecessors, so one pass finds them all.
	for _, other := range all {
		follows := slices.ContainsFunc(other.Spec.After, func(number int) bool { return isFound[number] })
		if !follows {
			continue
		}
		isFound[other.Number] = true
		if other.Spec.Base == w.Spec.Base && other.State() != worker.Landed {
			found = append(found, other)
		}
	}
	return found, err
}
