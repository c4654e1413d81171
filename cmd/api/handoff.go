package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var handoffVerb = Verb{
	Name: "handoff", Group: GroupWait,
	Summary: "Print what a new coordinator needs to continue the work",
	New:     func() Request { return inRepo(app.Open, &handoffRequest{}) },
}

type handoffRequest struct {
	note    string
	hasNote bool
}

type HandoffDoc struct {
	TextDoc
	Owners  []describe.OwnerStatus `json:"owners"`
	Notes   []ledger.Note          `json:"notes"`
	Workers []Worker               `json:"workers"`
}

func (r *handoffRequest) Params() []Param {
	return []Param{
		{Name: "note", Value: &r.note, Given: &r.hasNote, Help: "first leave this `TEXT` for your successor"},
	}
}

func (r *handoffRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	if r.hasNote {
		if err := a.LeaveNote(ctx, r.note); err != nil {
			return nil, err
		}
	}
	h, err := a.Handoff(ctx)
	if err != nil {
		return nil, err
	}
	doc := &HandoffDoc{TextDoc: TextDoc{Text: h.Text()}, Owners: h.Owners, Notes: notNil(h.Notes)}
	if !c.ForText {
		doc.Workers = c.Workers(ctx, h.Workers)
	}
	return doc, nil
}
