package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
)

var stopVerb = Verb{
	Name: "stop", Group: GroupWait, Effect: Destroys, Synopsis: "NAME... | --all",
	Summary:    "End workers and all their processes, keeping their worktrees",
	SuggestFor: []string{"kill", "close"},
	New:        func() Request { return inRepo(app.OpenEvenIfGone, &stopRequest{}) },
}

type stopRequest struct {
	names      []string
	all, force bool
}

func (r *stopRequest) Params() []Param {
	return []Param{
		workerArgs(&r.names, false),
		{Name: "all", Value: &r.all, Help: "stop every worker that is running or open"},
		{Name: "force", Short: "f", Value: &r.force, Help: "stop a worker that is still working"},
	}
}

func (r *stopRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	workers, err := namedOrAll(a, r.names, r.all, a.Stoppable)
	if len(workers) == 0 && err == nil {
		c.Notify.Progressf("no worker is running or open")
	} else if err == nil {
		workers, err = a.Stop(ctx, workers, r.force)
	}
	return &WorkersDoc{Workers: c.Workers(ctx, workers)}, err
}
