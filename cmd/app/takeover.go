package app

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// prepareForPull readies a worker that OnlyWatchesPull for its start: it gets the pull request's files as they are now, and
// its brief says what is wrong with them. It reports false if nothing is any more.
func (a *App) prepareForPull(ctx context.Context, w *ledger.Worker, project *forge.Project, poll time.Duration) (mayStart bool, err error) {
	s, err := a.Syncer(project, poll)(ctx)
	if err != nil {
		return false, err
	}
	if w, err = land.Reseed(ctx, a.Repo, w); err != nil {
		return false, err
	}
	feedback, err := s.Feedback(ctx, w)
	if err != nil {
		return false, err
	}
	w, err = w.Update(ctx, func(e ledger.Edit) error {
		if !e.OnlyWatchesPull() || len(feedback.Keys) == 0 && !e.PullNeedsWorker() && !e.HasUntoldConflict() {
			return nil
		}
		brief, err := e.Text(e.Queue[0])
		if err != nil {
			return err
		}
		e.Told, e.Issue.NeedsWork = append(e.Told, feedback.Keys...), true
		if e.HasUntoldConflict() {
			e.Told = append(e.Told, e.ConflictKey())
		}
		return e.ReplaceText(e.Queue[0], feedback.After(brief, a.Ledger.BinPath()))
	})
	return err == nil && w.Issue.NeedsWork, err
}

// StopAsNeedless stops workers for good, also those that were stopped only until their issue is back.
func (a *App) StopAsNeedless(ctx context.Context, workers ...*ledger.Worker) error {
	if err := a.StopUnasked(ctx, worker.Needless, workers...); err != nil {
		return err
	}
	for _, w := range workers {
		if _, err := w.Update(ctx, func(e ledger.Edit) error { e.StopReason = worker.Needless; return nil }); err != nil {
			return err
		}
	}
	return nil
}
