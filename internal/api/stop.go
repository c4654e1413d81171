package api

import (
	"context"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/app"
)

var stopVerb = Verb{
	Name: "stop", Group: GroupWait, Synopsis: "NAME...",
	Summary:  "End workers and all their processes, keeping their worktrees",
	New:      func() Request { return &stopRequest{} },
	Document: &WorkersDoc{},
}

type stopRequest struct {
	names []string
	force bool
}

func (r *stopRequest) Params() []Param {
	return []Param{
		workerArgs(&r.names, true),
		{Name: "force", Short: "f", Value: &r.force, Help: "stop a worker that is still working"},
	}
}

func (r *stopRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, err := app.OpenEvenIfGone(ctx, c.Session)
	if err != nil {
		return nil, err
	}
	workers, err := gate.Resolve(a.Ledger, r.names)
	if err == nil {
		workers, err = a.Stop(ctx, workers, r.force)
	}
	return &WorkersDoc{Workers: c.Workers(ctx, workers)}, err
}
