package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
)

var pathVerb = Verb{
	Name: "path", Group: GroupLook, Effect: ReadsOnly, Synopsis: "NAME",
	Summary:    "Print the folder of a worker's worktree",
	Help:       `Print the folder of a worker's worktree. To go there, use: cd "$(wavedeck path NAME)"`,
	SuggestFor: []string{"cd"},
	New:        func() Request { return &pathRequest{} },
	Document:   &PathDoc{},
}

type pathRequest struct{ name string }

type PathDoc struct {
	Status
	Path string `json:"path"`
}

func (r *pathRequest) Params() []Param { return []Param{workerArg(&r.name)} }

func (r *pathRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, w, err := c.find(ctx, app.OpenEvenIfGone, r.name)
	if err != nil {
		return nil, err
	}
	path, err := a.Path(w)
	if err != nil {
		return nil, err
	}
	return &PathDoc{Path: path}, nil
}
