package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/prune"
)

var pruneVerb = Verb{
	Name: "prune", Group: GroupFinish, Effect: Destroys, Synopsis: "[NAME]...",
	Summary: "Remove the worktrees and branches of work that is on the base",
	Help: `Remove the closed workers whose work is on their base, or who changed nothing. Say why
each other worker is kept. Without --apply, this is a dry run.`,
	SuggestFor: []string{"rm", "remove", "delete", "clean"},
	New:        func() Request { return inRepo(app.Open, &pruneRequest{}) },
}

type pruneRequest struct {
	names []string
	prune.Options
}

type PruneDoc struct {
	Status
	Applied   bool            `json:"applied"`
	Removed   []string        `json:"removed"`
	Removals  []prune.Removal `json:"removals"`
	Kept      []prune.Kept    `json:"kept"`
	PoolBytes int64           `json:"pool_bytes,omitempty"`
}

func (r *pruneRequest) Params() []Param {
	return []Param{
		workerArgs(&r.names, false),
		{Name: "apply", Value: &r.Apply, Help: "remove them"},
		{Name: "discard", Value: &r.Discard, Help: "remove the named workers even if unlanded; refs keep their work"},
		{Name: "pool", Value: &r.Pool, Help: "also empty the pool of checkouts and dependencies that are kept for reuse"},
	}
}

func (r *pruneRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	named, err := gate.Resolve(a.Ledger, r.names)
	if err != nil {
		return nil, err
	}
	pruned, err := a.Prune(ctx, named, r.Options)
	if err != nil && len(pruned.Removed)+len(pruned.Kept) == 0 {
		return nil, err
	}
	doc := &PruneDoc{Applied: r.Apply, Removed: []string{}, Removals: notNil(pruned.Removed), Kept: notNil(pruned.Kept), PoolBytes: pruned.PoolBytes}
	for _, removal := range pruned.Removed {
		doc.Removed = append(doc.Removed, removal.Name)
	}
	return doc, err
}
