package api

import (
	"context"
	"errors"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

var lsVerb = Verb{
	Name: "ls", Group: GroupLook, Effect: ReadsOnly,
	Summary: "List the workers",
	Help: `List the workers that are not pruned. Each is working, needs you, ready, landed
or stopped, with its finer state as the reason. FOR says for how long.`,
	SuggestFor: []string{"status"},
	New:        func() Request { return &lsRequest{} },
}

type lsRequest struct {
	app.Filter
	allRepos, changes bool
}

type LsDoc struct {
	Status
	Workers  []Worker `json:"workers"`
	AllRepos bool     `json:"-"`
}

func (r *lsRequest) Params() []Param {
	return []Param{
		{Name: "open", Value: &r.Open, Help: "only those that are not accepted, landed or stopped"},
		{Name: "blocked", Value: &r.Blocked, Help: "only those that need a person: blocked or stalled"},
		{Name: "all-repos", Value: &r.allRepos, Help: "those of every repository"},
		{Name: "changes", Value: &r.changes, Help: "add the lines changed, and who has changed the same file"},
	}
}

func (r *lsRequest) Run(ctx context.Context, c *Call) (Document, error) {
	lists, err := r.list(ctx, c)
	if err != nil {
		return nil, err
	}
	doc := &LsDoc{Workers: []Worker{}, AllRepos: r.allRepos}
	options := app.InspectOptions{Usage: !c.ForText, Changes: r.changes}
	for _, workers := range lists {
		doc.Workers = append(doc.Workers, c.inspect(ctx, workers, options)...)
	}
	return doc, nil
}

// list returns a list of workers for each repository.
func (r *lsRequest) list(ctx context.Context, c *Call) ([][]*ledger.Worker, error) {
	if r.allRepos {
		return c.ListAllRepos(ctx, r.Filter)
	}
	a, err := app.OpenEvenIfGone(ctx, c.Session)
	if errors.Is(err, worktree.ErrNotRepo) {
		return nil, apperr.Errorf("%w", err).WithHint(`"wavedeck ls --all-repos" lists the workers of every repository`)
	}
	if err != nil {
		return nil, err
	}
	workers, err := a.List(r.Filter)
	return [][]*ledger.Worker{workers}, err
}
