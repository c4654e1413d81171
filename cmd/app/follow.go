package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// DefaultPoll is how often pull requests and issues are read.
const DefaultPoll = 30 * time.Second

const (
	// GitHub allows a login 5,000 calls an hour. Following uses at most callsPerHour, after a first burstCalls.
	callsPerHour = 3000
	burstCalls   = 600
	// pollsWhenQuiet is how many polls may pass over a pull request that shows no change. A new run of CI and a
	// conflict with the base do not show in the list of pull requests.
	pollsWhenQuiet = 30
)

// A follower keeps the facts about a repository's pull requests fresh.
type follower struct {
	*App
	poll      time.Duration
	syncer    land.Syncer // its Hub is nil until there is a pull request
	allowance float64     // the calls that may be made now
}

// FollowPulls refreshes the facts about the pull requests at every poll, until ctx ends. It tells onError of each new
// error. Of several processes that follow one repository, only one asks GitHub.
func (a *App) FollowPulls(ctx context.Context, poll time.Duration, onError func(error)) {
	f := &follower{App: a, poll: poll, allowance: burstCalls}
	var lock *ledger.Lock
	lastError := ""
	for ctx.Err() == nil {
		wait := poll
		workers, err := a.Ledger.ListUnpruned()
		workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return !w.HasPullToFollow() })
		if len(workers) > 0 && lock == nil {
			if lock, _ = a.Ledger.TryFollow(); lock != nil {
				defer lock.Unlock()
			}
		}
		if len(workers) > 0 && lock != nil {
			err = f.refresh(worktree.WithoutPrompts(ctx), workers)
		}
		if err != nil && ctx.Err() == nil && err.Error() != lastError {
			onError(err)
		}
		if lastError = ""; err != nil {
			lastError, wait = err.Error(), max(poll, github.RetryAfter(err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
		f.allowance = min(f.allowance+wait.Hours()*callsPerHour, burstCalls)
	}
}

// refresh reads the pull requests that have changed, then those that wait for CI, and then the quiet ones that are due.
func (f *follower) refresh(ctx context.Context, workers []*ledger.Worker) (err error) {
	if f.syncer.Hub == nil {
		syncer, err := f.newSyncer(ctx)
		if err != nil {
			return err
		}
		f.syncer = syncer
	}
	hub := f.syncer.Hub
	before := hub.Calls()
	defer func() { f.allowance -= float64(hub.Calls() - before) }()
	latest, err := hub.LatestPulls(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, w := range f.dueInOrder(workers, latest) {
		if float64(hub.Calls()-before) >= f.allowance {
			break
		}
		err := f.syncer.Sync(ctx, w.WorkerDir)
		errs = append(errs, err)
		if land.StopsSync(err) {
			break
		}
	}
	return apperr.Join(errs)
}

func (f *follower) dueInOrder(workers []*ledger.Worker, latest []github.Pull) []*ledger.Worker {
	const changed, awaited, quiet, notDue = 0, 1, 2, 3
	rank := map[int]int{}
	for _, w := range workers {
		p := w.PullRequest()
		i := slices.IndexFunc(latest, func(pull github.Pull) bool { return pull.Number == p.Number })
		switch isOpen := p.State == worker.PullOpen; {
		case i >= 0 && (latest[i].IsOpen() != isOpen || (isOpen && land.MayHaveChanged(*p, latest[i]))):
			rank[w.Number] = changed
		case isOpen && decide.MayGetCI(p, f.poll):
			rank[w.Number] = awaited
		case time.Since(p.SeenAt) > pollsWhenQuiet*f.poll:
			rank[w.Number] = quiet
		default:
			rank[w.Number] = notDue
		}
	}
	workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return rank[w.Number] == notDue })
	slices.SortFunc(workers, func(a, b *ledger.Worker) int {
		return cmp.Or(rank[a.Number]-rank[b.Number], a.PullRequest().SeenAt.Compare(b.PullRequest().SeenAt))
	})
	return workers
}
