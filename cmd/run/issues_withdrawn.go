package run

import (
	"cmp"
	"context"
	"slices"
	"sync"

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
	latestClosed := sync.OnceValues(func() ([]forge.Issue, error) { return l.tracker.LatestClosedIssues(ctx) })
	var lastErr error
	for url, workers := range bySource {
		if workers = stillToStop(a, workers); len(workers) == 0 {
			continue
		}
		why, err := l.whyWithdrawn(ctx, url, workers, latestClosed)
		if err == nil && why != "" {
			l.keepForFinalStatus(url, workers)
			err = l.withdraw(ctx, a, workers, why)
		}
		if land.StopsSync(err) {
			return err
		}
		lastErr = cmp.Or(err, lastErr)
	}
	return lastErr
}

// keepForFinalStatus has the run say how the work ended on an issue of its label that the list no longer has.
func (l *issueList) keepForFinalStatus(url string, workers []*ledger.Worker) {
	own := slices.DeleteFunc(slices.Clone(workers), func(w *ledger.Worker) bool { return w.Issue.Label != l.options.Label })
	if id, err := l.tracker.IssueID(url); err == nil && len(own) > 0 {
		l.watch(id, url).workers = own
	}
}

// stillToStop leaves out the workers that are over, or are not the caller's.
func stillToStop(a *app.App, workers []*ledger.Worker) []*ledger.Worker {
	return slices.DeleteFunc(slices.Clone(workers), func(w *ledger.Worker) bool {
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
	return stopForNow(ctx, a, panes.Reload(workers), why)
}

// stopForNow stops workers until their issue or pull request is this run's again.
func stopForNow(ctx context.Context, a *app.App, workers []*ledger.Worker, why string) error {
	if workers = stillToStop(a, workers); len(workers) == 0 {
		return nil
	}
	a.Notify.Progressf("stopping %s: %s", describe.Names(workers), why)
	return a.Withdraw(ctx, why, workers...)
}

// whyWithdrawn returns "" for an issue that is open, and has the label by which its workers were taken.
func (l *issueList) whyWithdrawn(
	ctx context.Context, url string, workers []*ledger.Worker, latestClosed func() ([]forge.Issue, error),
) (string, error) {
	i := slices.IndexFunc(workers, func(w *ledger.Worker) bool { return w.Issue.Label == l.options.Label })
	if _, err := l.tracker.IssueID(url); err == nil && i >= 0 {
		// A list that has pages can miss an issue.
		_, why, err := app.IssueOf(ctx, l.tracker, workers[i])
		return why, err
	}
	// Runs for other labels may have hundreds of these, so they share one call.
	closed, err := latestClosed()
	if slices.ContainsFunc(closed, func(issue forge.Issue) bool { return issue.URL == url }) {
		return worker.IssueIsClosed, nil
	}
	return "", err
}

func isWithdrawn(w *ledger.Worker) bool { return w.StopReason == worker.IssueWithdrawn }

// takeBack undoes the stop of a worker whose issue is open and labelled again. The run then does what is due for it.
func takeBack(ctx context.Context, a *app.App, w *ledger.Worker) error {
	a.Notify.Progressf("%s: its issue is back", w.Name)
	w, err := w.Update(ctx, func(e ledger.Edit) error {
		e.UndoStop()
		e.Issue.WhyWithdrawn = ""
		return nil
	})
	if err != nil {
		return err
	}
	if review := w.Pair().Review; review != nil && !review.HasBegun() { // it was stopped with its work
		_, err = a.Ledger.WorkerOf(review).Update(ctx, func(e ledger.Edit) error {
			e.UndoStop()
			return nil
		})
	}
	if err == nil && w.State() == worker.Gone {
		_, err = a.Resume(ctx, w, app.ResumeOptions{})
	}
	return err
}
