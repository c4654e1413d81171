package land

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Syncer refreshes the facts about workers' pull requests.
type Syncer struct {
	Repo *worktree.Repo
	Hub  *github.Client
	// Reviewers lists the logins whose comments count although they cannot write to the repository.
	Reviewers []string
}

// StopsSync reports whether an error about one pull request would be met with every other too.
func StopsSync(err error) bool {
	if errors.Is(err, link.ErrUnreachable) {
		return false // a merge cannot be recorded while the worker's machine is away
	}
	kind := apperr.KindOf(err)
	return kind == apperr.Retry || kind == apperr.Machine || errors.Is(err, context.Canceled)
}

// Sync reads one worker's pull request, the results of CI on its head, and its comments. It passes over a worker that
// is being pushed.
func (s Syncer) Sync(ctx context.Context, dir ledger.WorkerDir) error {
	lock, err := dir.TryPush()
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
	pull, err := findPull(ctx, s.Repo, s.Hub, w)
	if err != nil || pull == nil {
		return err
	}
	facts := factsOf(w, *pull)
	if pull.IsOpen() || facts.Checks == worker.ChecksPending {
		jobs, err := s.Hub.Jobs(ctx, facts.Head)
		if err != nil {
			return err
		}
		facts.Checks, facts.Fixable = sumUp(jobs)
	}
	if pull.IsOpen() && MayHaveChanged(*w.PullRequest(), *pull) {
		comments, err := s.Comments(ctx, pull.Number)
		if err != nil {
			return err
		}
		facts.Comments, facts.UpdatedAt = nil, pull.UpdatedAt
		for _, comment := range comments {
			facts.Comments = append(facts.Comments, comment.Key)
		}
	}
	_, err = storePull(ctx, s.Repo, w, *pull, facts)
	return err
}

// SyncState reads only whether the worker's pull request is open, merged or closed. It waits for a push to end, and
// also finds a pull request that a killed wavedeck opened.
func (s Syncer) SyncState(ctx context.Context, w *ledger.Worker) error {
	lock, err := w.LockPush(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if w = w.Load(); w.Remote == nil || w.Pruned() {
		return nil
	}
	_, err = refreshPullState(ctx, s.Repo, s.Hub, w)
	return err
}

const clockError = 5 * time.Second

// MayHaveChanged reports whether a pull request may have comments or commits that the old facts lack. It distrusts a
// reading that was made soon after a change, because GitHub's times are whole seconds, and its clock is not ours.
func MayHaveChanged(old worker.PullRequest, pull github.Pull) bool {
	return !pull.UpdatedAt.Equal(old.UpdatedAt) || old.SeenAt.Sub(pull.UpdatedAt) < clockError
}

// Comments lists the comments on a pull request that count.
func (s Syncer) Comments(ctx context.Context, number int) ([]github.Comment, error) {
	comments, err := s.Hub.PullComments(ctx, number)
	if err != nil {
		return nil, err
	}
	return s.Hub.ByWriters(ctx, comments, s.Reviewers)
}

func sumUp(jobs []github.Job) (checks worker.Checks, fixable bool) {
	has := func(is func(github.Job) bool) bool { return slices.ContainsFunc(jobs, is) }
	switch {
	case len(jobs) == 0:
		return worker.ChecksNone, false
	case has(func(j github.Job) bool { return j.Failed }):
		return worker.ChecksFail, true
	case has(func(j github.Job) bool { return j.Pending }):
		return worker.ChecksPending, false
	case has(func(j github.Job) bool { return j.NotRun }):
		return worker.ChecksFail, false
	}
	return worker.ChecksPass, false
}
