package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var acceptVerb = Verb{
	Name: "accept", Group: GroupFinish, Synopsis: "NAME",
	Summary: "Close a verified worker, so that those after it can start",
	New:     func() Request { return onWorker(app.Open, &acceptRequest{}) },
}

type acceptRequest struct{ unchecked bool }

type AcceptDoc struct{ WorkerDoc }

func (r *acceptRequest) Params() []Param {
	return []Param{uncheckedFlag(&r.unchecked)}
}

func uncheckedFlag(unchecked *bool) Param {
	return Param{Name: "unchecked", Value: unchecked, Help: "accept an inconclusive verdict, and record that"}
}

func (r *acceptRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	w, err := a.Accept(ctx, w, r.unchecked)
	return &AcceptDoc{c.workerDoc(ctx, w)}, err
}
