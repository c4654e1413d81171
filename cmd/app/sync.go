package app

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// GitHub returns a client for the repository that gh resolves here, once it has checked that the login works.
func (a *App) GitHub(ctx context.Context) (*github.Client, error) {
	hub, err := github.Open(ctx, a.Ledger.Checkout)
	if err != nil {
		return nil, err
	}
	return hub, hub.Ping(ctx)
}

func (a *App) newSyncer(ctx context.Context) (land.Syncer, error) {
	settings, err := a.Settings()
	if err != nil {
		return land.Syncer{}, err
	}
	hub, err := a.GitHub(ctx)
	return land.Syncer{Repo: a.Repo, Hub: hub, Reviewers: settings.Reviewers}, err
}

// Sync refreshes the facts about each pull request that is not merged. It returns the workers that have one.
func (a *App) Sync(ctx context.Context) ([]*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "sync")
	if err != nil {
		return nil, err
	}
	workers, err := a.Ledger.ListUnpruned()
	workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return w.PullRequest() == nil })
	if err != nil || !slices.ContainsFunc(workers, (*ledger.Worker).HasPullToFollow) {
		return workers, err
	}
	syncer, err := a.newSyncer(ctx)
	if err != nil {
		return workers, err
	}
	// The oldest facts come first, so that a sync which meets a rate limit gets further the next time.
	oldestFirst := slices.SortedFunc(slices.Values(workers), func(a, b *ledger.Worker) int {
		return a.PullRequest().SeenAt.Compare(b.PullRequest().SeenAt)
	})
	var errs []error
	for _, w := range oldestFirst {
		err := syncer.Sync(ctx, w.WorkerDir)
		errs = append(errs, err)
		if land.StopsSync(err) {
			break
		}
	}
	workers = panes.Reload(workers)
	for _, w := range workers {
		if w.PullWasClosed() {
			a.Notify.WarnOf(w.ClosedPullError())
		}
	}
	return workers, apperr.Join(errs)
}
