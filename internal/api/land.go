package api

import (
	"context"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/app"
)

var landVerb = Verb{
	Name: "land", Group: GroupFinish, Synopsis: "NAME...",
	Summary: "Verify against the base's tip, and put exactly that on the base as one commit",
	Help: `Verify each worker against its base's tip, accept it, and put that exact tree on the base
as one commit. It never overwrites a file that is uncommitted or ignored.`,
	New:      func() Request { return &landRequest{} },
	Document: &LandDoc{},
}

type landRequest struct {
	names []string
	land.Options
}

// LandDoc is the document of land.
type LandDoc struct{ WorkersDoc }

func (r *landRequest) Params() []Param {
	return []Param{
		workerArgs(&r.names, true),
		checkFlag(&r.Check),
		{Name: "onto", Value: &r.Onto, Help: "make `BRANCH` the worker's base, as when its own was merged and deleted"},
		uncheckedFlag(&r.Unchecked),
	}
}

func (r *landRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, err := app.Open(ctx, c.Session)
	if err != nil {
		return nil, err
	}
	workers, err := gate.Resolve(a.Ledger, r.names)
	if err == nil {
		workers, err = a.Land(ctx, workers, r.Options)
	}
	doc := &LandDoc{}
	doc.Workers = c.inspect(ctx, workers, app.InspectOptions{Usage: !c.ForText, Closed: !c.ForText})
	if len(a.Startable()) > 0 {
		doc.Next = c.command("dispatch --ready")
	}
	return doc, err
}
