package api

import (
	"context"

	"github.com/wavedeck/wavedeck/briefs/plan"
)

var planVerb = Verb{
	Name: "plan", Group: GroupStart, Synopsis: "REQUEST --draft FILE",
	Summary: "Check a draft of who does what against a fixed roster",
	Help: `Check a coordinator's draft against the request's roster and evidence, and print the
packet. Both files are JSON or YAML. It starts no worker, and grants no permission.`,
	New: func() Request { return &planRequest{} },
}

type planRequest struct{ request, draft, write string }

type PlanDoc struct {
	Status
	Packet  plan.Packet           `json:"packet"`
	ForRunx plan.DelegationPacket `json:"delegation_packet"`
	Written []string              `json:"written"`
}

func (r *planRequest) Params() []Param {
	return []Param{
		{Name: "request", Place: Arg, Value: &r.request, Required: true, Help: "the request's file"},
		{Name: "draft", Value: &r.draft, Required: true, Help: "the draft's `FILE`"},
		{Name: "write", Value: &r.write, Help: "write a brief for each assignment into `DIR`"},
	}
}

func (r *planRequest) Run(ctx context.Context, c *Call) (Document, error) {
	if err := c.CheckPaths(ctx, r.request, r.draft, r.write); err != nil {
		return nil, err
	}
	files := c.Files(ctx, c.Stdin)
	request, err := plan.ReadRequest(r.request, files)
	if err != nil {
		return nil, err
	}
	draft, err := plan.ReadDraft(r.draft, files)
	if err != nil {
		return nil, err
	}
	packet, written, err := c.Plan(ctx, request, draft, r.write)
	return &PlanDoc{Packet: packet, ForRunx: packet.ForRunx(), Written: notNil(written)}, err
}
