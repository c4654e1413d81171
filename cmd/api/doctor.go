package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/doctor"
)

var doctorVerb = Verb{
	Name: "doctor", Group: GroupLook, Effect: ReadsOnly,
	Summary:  "Check git, the agents, the settings and the state folder, and look for leftovers",
	New:      func() Request { return doctorRequest{} },
	Document: &DoctorDoc{},
}

type doctorRequest struct{}

type DoctorDoc struct {
	Status
	Checks []doctor.Finding `json:"checks"`
}

func (doctorRequest) Params() []Param { return nil }

func (doctorRequest) Run(ctx context.Context, c *Call) (Document, error) {
	findings, err := c.Doctor(ctx)
	return &DoctorDoc{Checks: findings}, err
}
