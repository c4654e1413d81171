package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var pathVerb = Verb{
	Name: "path", Group: GroupLook, Effect: ReadsOnly, Synopsis: "NAME",
	Summary:    "Print the folder of a worker's worktree",
	Help:       `Print the folder of a worker's worktree. To go there, use: cd "$(wavedeck path NAME)"`,
	SuggestFor: []string{"cd"},
	New:        func() Request { return onWorker(app.OpenEvenIfGone, &pathRequest{}) },
}

type pathRequest struct{ noParams }

type PathDoc struct {
	Status
	Path string `json:"path"`
}

func (r *pathRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	path, err := a.Path(w)
	if err != nil {
		return nil, err
	}
	return &PathDoc{Path: path}, nil
}
