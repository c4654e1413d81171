package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/doctor"
)

var doctorVerb = Verb{
	Name: "doctor", Group: GroupLook, Effect: ReadsOnly,
	Summary: "Check git, the agents, the settings and the state folder, and look for leftovers",
	New:     func() Request { return doctorRequest{} },
}

type doctorRequest struct{ noParams }

type DoctorDoc struct {
	Status
	Checks []doctor.Finding `json:"checks"`
}

func (doctorRequest) Run(ctx context.Context, c *Call) (Document, error) {
	findings, err := c.Doctor(ctx)
	return &DoctorDoc{Checks: findings}, err
}
