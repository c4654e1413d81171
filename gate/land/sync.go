package land

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Syncer refreshes the facts about workers' pull requests.
type Syncer struct {
	Repo  *worktree.Repo
	Forge forge.Forge
	// Reviewers lists the logins whose comments count although they cannot write to the repository.
	Reviewers     []string
	PostsComments bool
	// Poll is how often pull requests are read. How long a result of CI is waited for follows from it.
	Poll time.Duration
	// OnChange, if set, gets a worker whose pull request has a new standing.
	OnChange func(*ledger.Worker)
}

// An OpenSyncer logs in to the forge. It is called only once there is a pull request.
type OpenSyncer func(context.Context) (Syncer, error)

// StopsSync reports whether an error about one pull request would be met with every other too.
func StopsSync(err error) bool {
	if errors.Is(err, link.ErrUnreachable) {
		return false // a merge cannot be recorded while the worker's machine is away
	}
	kind := apperr.KindOf(err)
	return kind == apperr.Retry || kind == apperr.Machine || errors.Is(err, context.Canceled)
}

// SyncAll refreshes each of the workers' pull requests that is not merged. It calls open only if there is one. It returns the
// workers that have a pull request, as they then are.
func SyncAll(ctx context.Context, workers []*ledger.Worker, open OpenSyncer, notify notice.Func) ([]*ledger.Worker, error) {
	workers = slices.DeleteFunc(slices.Clone(workers), func(w *ledger.Worker) bool { return w.PullRequest() == nil })
	if !slices.ContainsFunc(workers, (*ledger.Worker).HasPullToFollow) {
		return workers, nil
	}
	s, err := open(ctx)
	if err != nil {
		return workers, err
	}
	// The oldest facts come first, so that a sync which meets a rate limit gets further the next time.
	err = s.syncEach(slices.SortedFunc(slices.Values(workers), bySeenAt), len(workers), func(w *ledger.Worker) error {
		return s.sync(ctx, w.WorkerDir, findPull)
	})
	workers = panes.Reload(workers)
	for _, w := range workers {
		if w.PullWasClosed() {
			notify.WarnOf(w.ClosedPullError())
		}
	}
	return workers, err
}

func bySeenAt(a, b *ledger.Worker) int { return a.PullRequest().SeenAt.Compare(b.PullRequest().SeenAt) }

// syncEach reads the urgent workers, which come first, and then the others while the login has calls to spare.
func (s Syncer) syncEach(workers []*ledger.Worker, urgent int, sync func(*ledger.Worker) error) error {
	var errs []error
	for i, w := range workers {
		if i >= urgent && s.Forge.Quota().IsLow() {
			break
		}
		err := sync(w)
		errs = append(errs, err)
		if StopsSync(err) {
			break
		}
	}
	return apperr.Join(errs)
}

// sync reads one worker's pull request, the results of CI on its head, and its comments. It passes over a worker that
// is being pushed.
func (s Syncer) sync(
	ctx context.Context, dir ledger.WorkerDir, find func(context.Context, *worktree.Repo, forge.Forge, *ledger.Worker) (*forge.Pull, error),
) error {
	lock, err := dir.TryLanding()
	if errors.Is(err, ledger.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	w := dir.Load()
	if !w.HasPullToFollow() {
		return nil
	}
	pull, err := find(ctx, s.Repo, s.Forge, w)
	if err != nil || pull == nil {
		return err
	}
	facts := factsOf(w, *pull)
	if pull.Open || facts.Checks == worker.ChecksPending {
		if _, err := s.readCI(ctx, w, &facts); err != nil {
			return err
		}
	}
	// A bot edits its comment when its job ends, and neither that nor a merge queue need change the pull request's time.
	if hasChanged := mayHaveChanged(*w.PullRequest(), *pull); pull.Open && (hasChanged || !facts.AwaitsCI()) {
		if _, err := s.readRemarks(ctx, w, &facts, hasChanged); err != nil {
			return err
		}
		facts.UpdatedAt = pull.UpdatedAt
	}
	if pull.Open && facts.Checks != worker.ChecksFail && !facts.AwaitsCI() {
		at, err := s.Forge.DequeuedAt(ctx, pull.Number)
		if err != nil {
			return err
		}
		facts.Dequeued = !at.Before(facts.HeadSince.Truncate(time.Second))
	}
	now, err := storePull(ctx, s.Repo, w, *pull, facts)
	if err == nil && s.OnChange != nil && now.PullStanding() != w.PullStanding() {
		s.OnChange(now)
	}
	return err
}

// editOpenPull lets edit change the facts about the worker's pull request, if that is open, while no sync or push does.
// It stores them unless edit fails.
func editOpenPull(ctx context.Context, w *ledger.Worker, edit func(*ledger.Worker, *worker.PullRequest) error) error {
	lock, err := w.LockLanding(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if w = w.Load(); !w.HasPull(worker.PullOpen) {
		return w.LoadErr
	}
	if err := edit(w, w.PullRequest()); err != nil {
		return err
	}
	_, err = w.UpdatePushed(ctx, func(r *worker.Pushed) { r.Pull = w.PullRequest() })
	return err
}

// SyncState reads only whether the worker's pull request is open, merged or closed. It waits for a push to end, and
// also finds a pull request that a killed wavedeck opened.
func (s Syncer) SyncState(ctx context.Context, w *ledger.Worker) error {
	lock, err := w.LockLanding(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if w = w.Load(); w.Pushed == nil || w.Pruned() {
		return nil
	}
	_, err = refreshPullState(ctx, s.Repo, s.Forge, w)
	return err
}

const clockError = 5 * time.Second

// mayHaveChanged reports whether a pull request may have comments or commits that the old facts lack. It distrusts a
// reading that was made soon after a change, because a forge's times may be whole seconds, and its clock is not ours.
func mayHaveChanged(old worker.PullRequest, pull forge.Pull) bool {
	return !pull.UpdatedAt.Equal(old.UpdatedAt) || old.SeenAt.Sub(pull.UpdatedAt) < clockError
}
