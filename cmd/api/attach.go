package api

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/pane"
)

var attachVerb = Verb{
	Name: "attach", Group: GroupLook, Effect: TakesTerminal, Synopsis: "NAME",
	Summary:    `Give a worker's pane this terminal, until ctrl+\`,
	SuggestFor: []string{"open"},
	New:        func() Request { return onWorker(app.Open, &attachRequest{}) },
}

type attachRequest struct{ noParams }

func (r *attachRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	if c.TerminalIn == nil {
		return nil, apperr.Errorf("attach needs a terminal").WithHint(`"wavedeck read %s" prints the screen`, w.Name)
	}
	return nil, c.attach(ctx, a, w)
}

func (c *Call) attach(ctx context.Context, a *app.App, w *ledger.Worker) error {
	err := a.Attach(ctx, w, c.TerminalIn, c.TerminalOut)
	if errors.Is(err, pane.ErrEnded) {
		c.Notify.Progressf("%s has ended", w.Name)
		return nil
	}
	return err
}
