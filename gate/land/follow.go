package land

import (
	"context"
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
	syncer Syncer            // its Forge is nil until there is a pull request
	readAt map[int]time.Time // when each worker's pull request was last asked for
}

// Follow refreshes the facts about the pull requests at every poll, until ctx ends. It tells onError of each new
// error. Of several processes that follow one repository, only one asks the forge.
func Follow(ctx context.Context, l *ledger.Ledger, open OpenSyncer, poll time.Duration, onError func(error)) {
	f := &follower{open: open, poll: poll, readAt: map[int]time.Time{}}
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
	if _, wasTried := tips[w.BaseRef()]; !wasTried {
		tips[w.BaseRef()] = ""
		if fetch(ctx, repo, w.Ledger, w.Pushed.BaseRemote, w.Pushed.BaseBranch) == nil {
			base, _ := repo.Resolve(ctx, w.BaseRef())
			tips[w.BaseRef()] = base.Commit
		}
	}
	tip := tips[w.BaseRef()]
	if tip == "" || p.Conflicts || p.State != worker.PullOpen {
		return false
	}
	shared, err := repo.MergeBase(ctx, p.Head, tip)
	if err == nil && shared != tip {
		_, err = repo.Merge(ctx, tip, shared, p.Head)
	}
	return err == nil
}

// storedPull is findPull for an open pull request that has not changed.
func storedPull(_ context.Context, _ *worktree.Repo, _ forge.Forge, w *ledger.Worker) (*forge.Pull, error) {
	p := w.PullRequest()
	if p.State != worker.PullOpen {
		return nil, nil
	}
	return &forge.Pull{Number: p.Number, URL: p.URL, Title: p.Title, Head: p.Head, Draft: p.Draft, Open: true, UpdatedAt: p.UpdatedAt}, nil
}
