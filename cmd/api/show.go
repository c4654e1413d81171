package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var showVerb = Verb{
	Name: "show", Group: GroupLook, Effect: ReadsOnly, Synopsis: "NAME",
	Summary: "Show a worker's details, and how old each fact is",
	New:     func() Request { return onWorker(app.OpenEvenIfGone, &showRequest{}) },
}

type showRequest struct{ noParams }

type ShowDoc struct {
	WorkerDoc
	Goal *string `json:"goal"`
	Dev  *Dev    `json:"dev"`
}

func (r *showRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	worker := c.inspect(ctx, []*ledger.Worker{w}, app.InspectOptions{Usage: true, Closed: true})[0]
	return &ShowDoc{WorkerDoc{Worker: worker, Next: c.next(worker.Record)}, nilIfZero(w.Goal()), newDev(w)}, nil
}
