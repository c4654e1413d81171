package app

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/connect"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// DefaultPoll is how often pull requests and issues are read.
const DefaultPoll = 30 * time.Second

// Project logs in to the repository's forge and tracker.
func (a *App) Project(ctx context.Context) (*forge.Project, error) {
	settings, err := a.Settings()
	if err != nil {
		return nil, err
	}
	return connect.Open(ctx, a.Repo, a.Ledger.Checkout, settings.Forges)
}

// Syncer reads pull requests through the project, whose replies so far then save calls. If that is nil, it logs in, once.
func (a *App) Syncer(project *forge.Project, poll time.Duration) land.OpenSyncer {
	var known atomic.Pointer[forge.Project]
	known.Store(project)
	return func(ctx context.Context) (land.Syncer, error) {
		settings, err := a.Settings()
		if err != nil {
			return land.Syncer{}, err
		}
		through := known.Load()
		if through == nil {
			if through, err = a.Project(ctx); err != nil {
				return land.Syncer{}, err
			}
			known.Store(through)
		}
		return land.Syncer{
			Repo: a.Repo, Forge: through.Forge, Reviewers: settings.Reviewers, PostsComments: !settings.NoComments, Poll: poll,
			OnChange: func(w *ledger.Worker) { a.Announce(ctx, w) },
		}, nil
	}
}

// Sync refreshes the facts about each pull request that is not merged. It returns the workers that have one.
func (a *App) Sync(ctx context.Context) ([]*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "sync")
	if err != nil {
		return nil, err
	}
	workers, err := a.Ledger.ListUnpruned()
	if err != nil {
		return nil, err
	}
	return land.SyncAll(ctx, workers, a.Syncer(nil, DefaultPoll), a.Notify)
}
