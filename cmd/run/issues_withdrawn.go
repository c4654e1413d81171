package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// stopWithdrawn stops the workers whose issues are no longer wanted. It gets those whose issues the list lacks.
// A machine that does not answer keeps back only its own workers.
func (l *issueList) stopWithdrawn(ctx context.Context, a *app.App, bySource map[string][]*ledger.Worker) error {
	latestClosed := sync.OnceValues(func() ([]forge.Issue, error) { return l.options.project.Tracker.LatestClosedIssues(ctx) })
	var lastErr error
	for url, workers := range bySource {
		if workers = stillToStop(a, workers); len(workers) == 0 {
			continue
		}
		why, err := l.whyWithdrawn(ctx, url, workers, latestClosed)
		if err == nil && why != "" {
			err = l.withdraw(ctx, a, workers, why)
		}
		if land.StopsSync(err) {
			return err
		}
		lastErr = cmp.Or(err, lastErr)
	}
	return lastErr
}

// stillToStop leaves out the workers that are over, or are not the caller's.
func stillToStop(a *app.App, workers []*ledger.Worker) []*ledger.Worker {
	return slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
		isClosedReview := w.Spec.Subject != 0 && w.Closed()
		return !w.ReservesScope() || isClosedReview || !w.ChildOf(a.Caller)
	})
}

func (l *issueList) withdraw(ctx context.Context, a *app.App, workers []*ledger.Worker, why string) error {
	// Merging a pull request closes its issue, and that worker has landed.
	for _, w := range workers {
		if err := (land.Syncer{Repo: a.Repo, Forge: l.options.project.Forge}).SyncState(ctx, w); err != nil {
			return err
		}
	}
	if workers = stillToStop(a, panes.Reload(workers)); len(workers) == 0 {
		return nil
	}
	a.Notify.Progressf("stopping %s: its issue %s", describe.Names(workers), why)
	return a.StopUnasked(ctx, worker.IssueWithdrawn, workers...)
}

// whyWithdrawn returns "" for an open issue, unless this run saw it lose its label before its work began.
func (l *issueList) whyWithdrawn(
	ctx context.Context, url string, workers []*ledger.Worker, latestClosed func() ([]forge.Issue, error),
) (string, error) {
	const pollsBetweenLooks = 20
	if !l.wasListed[url] {
		// Runs for other labels may have hundreds of these, so they share one call.
		closed, err := latestClosed()
		if slices.ContainsFunc(closed, func(issue forge.Issue) bool { return issue.URL == url }) {
			return "is closed", nil
		}
		return "", err
	}
	if !slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.State() != worker.Waiting }) {
		return "is closed, or has lost its label", nil
	}
	id, err := l.options.project.Tracker.IssueID(url)
	if err != nil || time.Since(l.seenOpen[url]) < pollsBetweenLooks*l.options.Poll {
		return "", nil //nolint:nilerr // it is an issue of another repository
	}
	issue, err := l.options.project.Tracker.Issue(ctx, id)
	switch {
	case err != nil && !errors.Is(err, forge.ErrNotFound):
		return "", err
	case err == nil && issue.Open:
		l.seenOpen[url] = time.Now()
		return "", nil
	}
	return "is closed", nil
}

// takeBack undoes the stop of a worker whose issue is open and labelled again. The run then does what is due for it.
func takeBack(ctx context.Context, a *app.App, w *ledger.Worker) error {
	a.Notify.Progressf("%s: its issue is back", w.Name)
	w, err := w.Update(ctx, func(e ledger.Edit) error {
		e.UndoStop()
		return nil
	})
	if err == nil && w.State() == worker.Gone {
		_, err = a.Resume(ctx, w, app.ResumeOptions{})
	}
	return err
}
