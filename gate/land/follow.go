package land

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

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
	open      OpenSyncer
	poll      time.Duration
	syncer    Syncer  // its Forge is nil until there is a pull request
	allowance float64 // the calls that may be made now
}

// Follow refreshes the facts about the pull requests at every poll, until ctx ends. It tells onError of each new
// error. Of several processes that follow one repository, only one asks the forge.
func Follow(ctx context.Context, l *ledger.Ledger, open OpenSyncer, poll time.Duration, onError func(error)) {
	f := &follower{open: open, poll: poll, allowance: burstCalls}
	var lock *ledger.Lock
	lastError := ""
	for ctx.Err() == nil {
		wait := poll
		workers, err := l.ListUnpruned()
		workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return !w.HasPullToFollow() })
		if len(workers) > 0 && lock == nil {
			if lock, _ = l.TryFollow(); lock != nil {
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
			lastError, wait = err.Error(), max(poll, forge.RetryAfter(err))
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
	if f.syncer.Forge == nil {
		syncer, err := f.open(ctx)
		if err != nil {
			return err
		}
		f.syncer = syncer
	}
	hub := f.syncer.Forge
	before := hub.Calls()
	defer func() { f.allowance -= float64(hub.Calls() - before) }()
	latest, err := hub.LatestPulls(ctx)
	if err != nil {
		return err
	}
	return f.syncer.syncEach(ctx, f.dueInOrder(workers, latest), before+int(f.allowance))
}

func (f *follower) dueInOrder(workers []*ledger.Worker, latest []forge.Pull) []*ledger.Worker {
	const changed, awaited, quiet, notDue = 0, 1, 2, 3
	rank := map[int]int{}
	for _, w := range workers {
		p := w.PullRequest()
		i := slices.IndexFunc(latest, func(pull forge.Pull) bool { return pull.Number == p.Number })
		switch isOpen := p.State == worker.PullOpen; {
		case i >= 0 && (latest[i].Open != isOpen || (isOpen && mayHaveChanged(*p, latest[i]))):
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
		return cmp.Or(rank[a.Number]-rank[b.Number], bySeenAt(a, b))
	})
	return workers
}
