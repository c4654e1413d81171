package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
)

var acceptVerb = Verb{
	Name: "accept", Group: GroupFinish, Synopsis: "NAME",
	Summary:  "Close a verified worker, so that those after it can start",
	New:      func() Request { return &acceptRequest{} },
	Document: &AcceptDoc{},
}

type acceptRequest struct {
	name      string
	unchecked bool
}

type AcceptDoc struct{ WorkerDoc }

func (r *acceptRequest) Params() []Param {
	return []Param{workerArg(&r.name), uncheckedFlag(&r.unchecked)}
}

func uncheckedFlag(unchecked *bool) Param {
	return Param{Name: "unchecked", Value: unchecked, Help: "accept an inconclusive verdict, and record that"}
}

func (r *acceptRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, w, err := c.find(ctx, app.Open, r.name)
	if err != nil {
		return nil, err
	}
	w, err = a.Accept(ctx, w, r.unchecked)
	return &AcceptDoc{c.workerDoc(ctx, w)}, err
}
