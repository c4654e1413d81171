package app

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/devserver"
)

// Dev serves a worker's project with the setting dev, unless that runs already. The server outlives the caller.
func (a *App) Dev(ctx context.Context, w *ledger.Worker) (*ledger.DevServer, error) {
	ctx, err := a.Begin(ctx, "dev", w)
	if err != nil {
		return nil, err
	}
	if err := changes.RequireWorktree(w); err != nil {
		return nil, err
	}
	if server := w.DevServer(); server != nil && server.Answers {
		return server, nil
	}
	p, err := a.newPreflight(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.requireApproval(); err != nil {
		return nil, err
	}
	if strings.TrimSpace(p.settings.Dev) == "" {
		return nil, apperr.Errorf("the settings have no dev command").
			WithHint(`add one to %s, such as dev = "npm run dev -- --port $WAVEDECK_PORT"`, settings.FileName)
	}
	if w.Launch != nil && !w.Prepared {
		return nil, apperr.Errorf("the setup of %q has not finished", w.Name)
	}
	server, err := devserver.Start(ctx, w, p.settings.Dev)
	if err == nil && !server.Answers {
		a.Notify.Warnf("the dev command of %s runs, but does not answer on $WAVEDECK_PORT yet", w.Name)
	}
	return server, err
}

// StopDev ends a worker's dev server, if it has one.
func (a *App) StopDev(ctx context.Context, w *ledger.Worker) error {
	if _, err := a.Begin(ctx, "dev", w); err != nil {
		return err
	}
	return devserver.Stop(w)
}
