package api

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/app"
	"github.com/wavedeck/wavedeck/internal/describe"
)

const defaultJobs = 4

var runVerb = Verb{
	Name: "run", Group: GroupStart, Synopsis: "[FILE|DIR]... [-- COMMAND...]",
	Summary: "Drive a wave to checked work: start, verify, rework, review, accept, land",
	Help: `Drive a wave in the foreground: start what is ready, verify each done, send back what
fails, have it reviewed, accept it, and land it if asked. It continues past workers that
need a person. If you run it again, it adopts the workers that exist. With no briefs,
it drives your open workers.`,
	Example: "  wavedeck run briefs/ -j 4 --land",
	New: func() Request {
		return &runRequest{briefs: newBriefFlags(), RunOptions: app.RunOptions{Jobs: defaultJobs, Stall: defaultStall}}
	},
	Document: &DispatchDoc{},
}

type runRequest struct {
	app.RunOptions
	briefs briefFlags
}

func (r *runRequest) Params() []Param {
	return append([]Param{
		{Name: "jobs", Short: "j", Value: &r.Jobs, Help: "the most workers at work at once"},
		{Name: "land", Value: &r.Land, Help: "land each worker once it is accepted"},
		{Name: "batch", Value: &r.Batch, Help: "with --land, check the workers that are ready together"},
		{Name: "timeout", Value: &r.Timeout, Help: "end the run after this long; the agents at work go on"},
		{Name: "stall", Value: &r.Stall, Help: "how long a worker may be stalled before the run continues without it"},
		yesFlag(&r.Yes),
	}, r.briefs.params()...)
}

func (r *runRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, err := app.Open(ctx, c.Session)
	if err != nil {
		return nil, err
	}
	r.Input, r.Progress = r.briefs.input(c.Stdin), c.Progress
	workers, err := a.Run(ctx, r.RunOptions)
	if len(workers) > 0 {
		c.Notify.Progressf("%s", describe.Tally(workers))
	}
	return c.withSummary(ctx, a, newDispatchDoc(c.Workers(ctx, workers), err)), err
}
