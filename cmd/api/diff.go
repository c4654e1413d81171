package api

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/worktree"
)

var diffVerb = Verb{
	Name: "diff", Group: GroupLook, Effect: ReadsOnly, Synopsis: "NAME",
	Summary:  "Print a worker's change, committed or not",
	New:      func() Request { return &diffRequest{} },
	Document: &DiffDoc{},
}

type diffRequest struct {
	name string
	stat bool
}

type DiffDoc struct {
	Status
	Text  string            `json:"text"`
	Files []worktree.Change `json:"files"` // without their patches, which are in Text
}

func (r *diffRequest) Params() []Param {
	return []Param{workerArg(&r.name), {Name: "stat", Value: &r.stat, Help: "only the files and their lines changed"}}
}

func (r *diffRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, w, err := c.find(ctx, app.Open, r.name)
	if err != nil {
		return nil, err
	}
	diff := a.Diff
	if r.stat {
		diff = a.DiffStat
	}
	work, err := diff(ctx, w)
	var out strings.Builder
	for i, file := range work.Files {
		if r.stat {
			fmt.Fprintf(&out, "%-8s +%-5d -%-5d %s\n", file.Status, file.Added, file.Removed, text.Escape(file.Path))
		}
		out.WriteString(file.Patch)
		work.Files[i].Patch = ""
	}
	return &DiffDoc{Text: out.String(), Files: notNil(work.Files)}, err
}
