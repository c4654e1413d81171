package app

import (
	"context"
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
	return connect.Open(ctx, a.Ledger.Checkout)
}

// Syncer is a land.OpenSyncer.
func (a *App) Syncer(ctx context.Context) (land.Syncer, error) {
	settings, err := a.Settings()
	if err != nil {
		return land.Syncer{}, err
	}
	project, err := a.Project(ctx)
	if err != nil {
		return land.Syncer{}, err
	}
	return land.Syncer{Repo: a.Repo, Forge: project.Forge, Reviewers: settings.Reviewers}, nil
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
	return land.SyncAll(ctx, workers, a.Syncer, a.Notify)
}

// FollowPulls is land.Follow for this repository.
func (a *App) FollowPulls(ctx context.Context, poll time.Duration, onError func(error)) {
	land.Follow(ctx, a.Ledger, a.Syncer, poll, onError)
}
