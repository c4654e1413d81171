package land

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// pollsWhenQuiet is how many polls may pass over a pull request that shows no change. A new run of CI, an edited
// comment and a conflict with the base do not show in the list of pull requests.
const pollsWhenQuiet = 30

// pollsOnTrust is how many polls may pass before a quiet pull request is itself asked for. The forge may count that call
// whenever anything in the repository has changed, so until then git looks for a conflict.
const pollsOnTrust = 300

// A follower keeps the facts about a repository's pull requests fresh.
type follower struct {
	open   OpenSyncer
	poll   time.Duration
	syncer Syncer            // that of the latest poll
	readAt map[int]time.Time // when each worker's pull request was last asked for
}

// Follow refreshes the facts about the pull requests at every poll, until ctx ends. It tells onError of each new
// error, and gives it nil when that has passed. Of several processes that follow one repository, only one asks the forge.
func Follow(ctx context.Context, l *ledger.Ledger, open OpenSyncer, poll time.Duration, onError func(error)) {
	f := &follower{open: open, poll: poll, readAt: map[int]time.Time{}}
	var lock *ledger.Lock
	var lastErr error
	for wait := poll; ctx.Err() == nil; {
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
		if ctx.Err() == nil && fmt.Sprint(err) != fmt.Sprint(lastErr) {
			onError(err)
		}
		lastErr, wait = err, NextWait(poll, wait, err)
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// NextWait returns the wait after a poll that has ended with err. While every call fails, it doubles, up to ten polls.
func NextWait(poll, last time.Duration, err error) time.Duration {
	if !StopsSync(err) {
		return poll
	}
	return max(min(2*last, 10*poll), poll, forge.RetryAfter(err))
}

// refresh reads the pull requests that have changed, then those that wait for CI, and then the quiet ones that are due.
func (f *follower) refresh(ctx context.Context, workers []*ledger.Worker) (err error) {
	if f.syncer, err = f.open(ctx); err != nil { // the settings may have changed
		return err
	}
	maps.DeleteFunc(f.readAt, func(number int, _ time.Time) bool {
		return !slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.Number == number })
	})
	latest, err := f.syncer.Forge.LatestPulls(ctx)
	if err != nil {
		return err
	}
	var changed, awaited, quiet []*ledger.Worker
	for _, w := range slices.SortedFunc(slices.Values(workers), bySeenAt) {
		p := w.PullRequest()
		i := slices.IndexFunc(latest, func(pull forge.Pull) bool { return pull.Number == p.Number })
		switch isOpen := p.State == worker.PullOpen; {
		case i >= 0 && (latest[i].Open != isOpen || (isOpen && mayHaveChanged(*p, latest[i]))):
			changed = append(changed, w)
		case isOpen && p.AwaitsCI():
			awaited = append(awaited, w)
		case time.Since(p.SeenAt) > pollsWhenQuiet*f.poll:
			quiet = append(quiet, w)
		}
	}
	bases := map[string]string{}
	return f.syncer.syncEach(slices.Concat(changed, awaited, quiet), len(changed), func(w *ledger.Worker) error {
		isTrusted := slices.Contains(quiet, w) && time.Since(f.readAt[w.Number]) < pollsOnTrust*f.poll
		if isTrusted && f.mergesCleanly(ctx, w, bases) {
			return f.syncer.sync(ctx, w.WorkerDir, storedPull)
		}
		err := f.syncer.sync(ctx, w.WorkerDir, findPull)
		if err == nil {
			f.readAt[w.Number] = time.Now()
		}
		return err
	})
}

// mergesCleanly reports false if it cannot tell. It fetches a base unless tips has it.
func (f *follower) mergesCleanly(ctx context.Context, w *ledger.Worker, tips map[string]string) bool {
	repo, p := f.syncer.Repo, w.PullRequest()
	if w.CarriedBranch() != nil {
		return false // its base is the pull request's own branch
	}
	if _, wasTried := tips[w.BaseRef()]; !wasTried {
		tips[w.BaseRef()] = ""
		if fetch(ctx, repo, w.Ledger, w.Pushed.BaseRemote, w.Pushed.BaseBranch) == nil {
			base, _ := repo.Resolve(ctx, w.BaseRef())
			tips[w.BaseRef()] = base.Commit
		}
	}
	tip := tips[w.BaseRef()]
	return tip != "" && !p.Conflicts && p.State == worker.PullOpen && tryMerge(ctx, repo, tip, p.Head) == nil
}

// storedPull is findPull for an open pull request that has not changed.
func storedPull(_ context.Context, _ *worktree.Repo, _ forge.Forge, w *ledger.Worker) (*forge.Pull, error) {
	p := w.PullRequest()
	if p.State != worker.PullOpen {
		return nil, nil
	}
	return &forge.Pull{Number: p.Number, URL: p.URL, Title: p.Title, Head: p.Head, Draft: p.Draft, Open: true, UpdatedAt: p.UpdatedAt}, nil
}
