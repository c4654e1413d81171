package api

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

var diffVerb = Verb{
	Name: "diff", Group: GroupLook, Effect: ReadsOnly, Synopsis: "NAME [OTHER]",
	Summary: "Show a worker's change, or how two workers differ",
	Help: `Show a worker's change, committed or not. For a pruned worker, show what it landed.
With two workers, show what would turn the first one's files into the second's.
At a terminal, it uses git's colours and pager.`,
	New: func() Request { return onWorker(app.Open, &diffRequest{}) },
}

type diffRequest struct {
	other []string
	stat  bool
}

type DiffDoc struct {
	Status
	Text  string              `json:"text"`
	Files []worktree.Change   `json:"files"` // without their patches, which are in Text
	Style *worktree.DiffStyle `json:"-"`     // set for a terminal
}

func (r *diffRequest) Params() []Param {
	return []Param{
		{Name: "target", Place: Args, Value: &r.other, Workers: true, Help: "a second worker, to compare the first with"},
		{Name: "stat", Value: &r.stat, Help: "only the files and their lines changed"},
	}
}

func (r *diffRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	work, err := r.read(ctx, a, w)
	var out strings.Builder
	for i, file := range work.Files {
		if r.stat {
			fmt.Fprintf(&out, "%-8s +%-5d -%-5d %s\n", file.Status, file.Added, file.Removed, text.Escape(file.Path))
		} else {
			out.WriteString(file.Patch)
		}
		work.Files[i].Patch = ""
	}
	doc := &DiffDoc{Text: out.String(), Files: notNil(work.Files)}
	if c.TerminalOut != nil && !r.stat {
		doc.Style = new(a.Repo.DiffStyle(ctx))
	}
	return doc, err
}

func (r *diffRequest) read(ctx context.Context, a *app.App, w *ledger.Worker) (changes.Changes, error) {
	switch {
	case len(r.other) > 1:
		return changes.Changes{}, apperr.Errorf("diff takes one worker or two")
	case len(r.other) == 1:
		other, err := a.Ledger.Find(r.other[0])
		if err != nil {
			return changes.Changes{}, err
		}
		found, err := a.Compare(ctx, w, other)
		if err == nil && len(found.Files) == 0 {
			a.Notify.Progressf("the work of %s and %s is the same", w.Name, other.Name)
		}
		return found, err
	case w.Pruned() && w.LastLanding() != nil:
		return changes.Landed(ctx, w)
	}
	work, err := a.Diff(ctx, w, !r.stat)
	return changes.OrLanded(ctx, w, work, err)
}
