package api

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
)

var landVerb = Verb{
	Name: "land", Group: GroupFinish, Effect: Destroys, Synopsis: "NAME... | --all",
	Summary: "Check a worker's change, and put exactly that on its base",
	Help: `Verify each worker against its base's tip, accept it, and put that exact tree on the base
as one commit. It never overwrites a file that is uncommitted or ignored.
With --push or --pr, verify against the base's upstream, and push that tree to the worker's
branch instead. The local base does not move.`,
	Exclusive: [][]string{
		{"batch", "onto"}, {"batch", "edit"}, {"all", "onto"},
		{"keep-commits", "batch"}, {"keep-commits", "message"}, {"keep-commits", "edit"},
		{"push", "batch"}, {"push", "onto"}, {"pr", "batch"}, {"pr", "onto"},
	},
	SuggestFor: []string{"merge"},
	New:        func() Request { return inRepo(app.Open, &landRequest{}) },
}

type landRequest struct {
	names            []string
	all, edit, prune bool
	hasMessage, pr   bool
	land.Options
}

type LandDoc struct {
	WorkersDoc
	// These two say what --prune did.
	Removals []prune.Removal `json:"removals"`
	Kept     []prune.Kept    `json:"kept"`
}

func (r *landRequest) Params() []Param {
	return []Param{
		workerArgs(&r.names, false),
		{Name: "all", Value: &r.all, Help: "land each worker that is done, verified or accepted"},
		{Name: "batch", Value: &r.Batch, Help: "run each check once for all the workers; with no names, it implies --all"},
		checkFlag(&r.Check),
		{Name: "edit", Short: "e", Value: &r.edit, NeedsTerminal: true, Help: "edit the commit's message"},
		{Name: "message", Short: "m", Value: &r.Message, Given: &r.hasMessage, Help: "use `TEXT` as the commit's message"},
		{Name: "keep-commits", Value: &r.KeepCommits, Help: "keep the worker's own commits, instead of making one"},
		{Name: "no-hooks", Listing: Rare, Value: &r.NoHooks, Help: "skip your pre-commit, commit-msg and pre-push hooks"},
		{Name: "onto", Value: &r.Onto, Help: "make `BRANCH` the worker's base, as when its own was merged and deleted"},
		{Name: "prune", Value: &r.prune, Help: "then remove the worktrees and branches of the workers that landed"},
		{Name: "push", Value: &r.Push, Help: "push the checked work to the worker's branch, and leave the base as it is"},
		{Name: "pr", Value: &r.pr, Help: "push, and open or update a pull request"},
		{Name: "draft", Value: &r.Draft, Help: "with --pr, open the pull request as a draft"},
		uncheckedFlag(&r.Unchecked),
	}
}

func (r *landRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	err := r.validate()
	if err != nil {
		return nil, err
	}
	if r.edit {
		r.Edit = func(message string) (string, error) {
			editor, err := a.Repo.Editor(ctx)
			if err != nil {
				return "", err
			}
			return proc.EditText(editor, message+"\n", c.TerminalIn, c.TerminalOut)
		}
	}
	if r.pr {
		r.Push = true
		if r.Project, err = a.Project(ctx); err != nil {
			return nil, err
		}
	}
	var workers []*ledger.Worker
	if r.KeepGoing = len(r.names) == 0; r.KeepGoing {
		workers, err = a.ReadyToLand(ctx, r.Push)
	} else {
		workers, err = gate.Resolve(a.Ledger, r.names)
	}
	if err == nil {
		workers, err = a.Land(ctx, workers, r.Options)
	}
	doc := &LandDoc{Removals: []prune.Removal{}, Kept: []prune.Kept{}}
	doc.Workers = c.inspect(ctx, workers, app.InspectOptions{Usage: !c.ForText, Closed: !c.ForText})
	if r.prune {
		pruned, pruneErr := a.PruneLanded(ctx, workers)
		doc.Removals, doc.Kept = notNil(pruned.Removed), notNil(pruned.Kept)
		err = apperr.Join([]error{err, pruneErr})
	}
	if len(a.Startable()) > 0 {
		doc.Next = c.command("dispatch --ready")
	}
	return doc, err
}

func (r *landRequest) validate() error {
	switch {
	case r.all && len(r.names) > 0:
		return apperr.Errorf("--all takes no names")
	case !r.all && !r.Batch && len(r.names) == 0:
		return apperr.Errorf("land needs a worker's name").WithHint("--all lands every worker that is ready")
	case r.Draft && !r.pr:
		return apperr.Errorf("--draft needs --pr")
	case r.hasMessage && strings.TrimSpace(r.Message) == "":
		return apperr.Errorf("the commit message is empty")
	}
	return nil
}
