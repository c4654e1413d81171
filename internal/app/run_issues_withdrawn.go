package app

import (
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/worktree/github"
)

// stopWithdrawn stops the workers whose issues are no longer wanted. It gets those whose issues the list lacks.
func (l *issueList) stopWithdrawn(ctx context.Context, a *App, bySource map[string][]*ledger.Worker) error {
	isOver := func(w *ledger.Worker) bool { return !w.ReservesScope() || !w.ChildOf(a.Caller) }
	for url, workers := range bySource {
		if workers = slices.DeleteFunc(workers, isOver); len(workers) == 0 {
			continue
		}
		why, err := l.whyWithdrawn(ctx, url, workers)
		if err != nil {
			return err
		}
		if why == "" {
			continue
		}
		// Merging a pull request closes its issue, and that worker has landed.
		for _, w := range workers {
			if err := (land.Syncer{Repo: a.Repo, Hub: l.options.hub}).SyncState(ctx, w); err != nil {
				return err
			}
		}
		if workers = slices.DeleteFunc(panes.Reload(workers), isOver); len(workers) == 0 {
			continue
		}
		a.Notify.Progressf("stopping %s: its issue %s", describe.Names(workers), why)
		for _, w := range workers {
			if err := w.MarkWithdrawn(); err != nil {
				return err
			}
		}
		if _, err := a.stop(ctx, workers, true, ""); err != nil {
			return err
		}
	}
	return nil
}

// whyWithdrawn returns "" for an open issue, unless this run saw it lose its label before its work began.
func (l *issueList) whyWithdrawn(ctx context.Context, url string, workers []*ledger.Worker) (string, error) {
	const pollsBetweenLooks = 20
	hasBegun := slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.State() != ledger.Waiting })
	if l.wasListed[url] && !hasBegun {
		return "is closed, or has lost its label", nil
	}
	number, err := l.options.hub.IssueNumber(url)
	if err != nil || time.Since(l.seenOpen[url]) < pollsBetweenLooks*l.options.Poll {
		return "", nil //nolint:nilerr // it is an issue of another repository
	}
	issue, err := l.options.hub.Issue(ctx, number)
	switch {
	case err != nil && !github.IsNotFound(err):
		return "", err
	case err == nil && issue.IsOpen():
		l.seenOpen[url] = time.Now()
		return "", nil
	}
	return "is closed", nil
}

// takeBack undoes the stop of a worker whose issue is open and labelled again. The run then does what is due for it.
func takeBack(ctx context.Context, a *App, w *ledger.Worker) error {
	a.Notify.Progressf("%s: its issue is back", w.Name)
	w, err := w.Update(ctx, func(e ledger.Edit) error {
		e.StoppedAt = time.Time{}
		return nil
	})
	if err == nil && w.State() == ledger.Gone {
		_, err = a.Resume(ctx, w, ResumeOptions{})
	}
	if err != nil {
		return err
	}
	return w.UnmarkWithdrawn()
}
