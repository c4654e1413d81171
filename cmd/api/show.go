package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var showVerb = Verb{
	Name: "show", Group: GroupLook, Effect: ReadsOnly, Synopsis: "NAME",
	Summary:  "Show a worker's details, and how old each fact is",
	New:      func() Request { return &showRequest{} },
	Document: &ShowDoc{},
}

type showRequest struct{ name string }

type ShowDoc struct {
	WorkerDoc
	Goal *string `json:"goal"`
	Dev  *Dev    `json:"dev"`
}

func (r *showRequest) Params() []Param { return []Param{workerArg(&r.name)} }

func (r *showRequest) Run(ctx context.Context, c *Call) (Document, error) {
	_, w, err := c.find(ctx, app.OpenEvenIfGone, r.name)
	if err != nil {
		return nil, err
	}
	worker := c.inspect(ctx, []*ledger.Worker{w}, app.InspectOptions{Usage: true, Closed: true})[0]
	return &ShowDoc{WorkerDoc{Worker: worker, Next: c.next(worker.Record)}, nilIfZero(w.Goal()), newDev(w)}, nil
}
