package api

import (
	"context"
	"fmt"
	"strconv"

	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// ReportVerb is exported so that the command line can build it alone.
var ReportVerb = Verb{
	Name: "report", Group: GroupWait, Synopsis: "--status STATUS",
	Summary: "Say, from inside a worker, how its round ended",
	Example: "  wavedeck report --status blocked --note 'Which token store should I use?'",
	New:     func() Request { return &reportRequest{} },
}

type reportRequest struct {
	worker.ReportFields
	pr    string // not an int, because a flag of that type reads 010 as eight
	hasPR bool
	id    string
}

type ReportDoc struct {
	Status
	Report *inbox.PublicReport `json:"report"`
}

func (r *reportRequest) Params() []Param {
	return []Param{
		{
			Name: "status", Value: (*string)(&r.Status), Required: true,
			Help: "planned, done, blocked, failed or partial",
		},
		{Name: "note", Value: &r.Note, Help: "one line of at most 200 characters; needed unless done or planned"},
		{Name: "pr", Value: &r.pr, Given: &r.hasPR, Help: "the `NUMBER` of a pull request"},
		{Name: "file", Value: &r.File, Help: "hand in the longer text at `PATH`, or on stdin for -"},
		{Name: "id", Value: &r.id, Help: "count a report with this `ID` only once, however often it is made"},
	}
}

func (r *reportRequest) Run(ctx context.Context, c *Call) (Document, error) {
	if r.hasPR {
		number, err := strconv.Atoi(r.pr)
		if err != nil {
			return nil, fmt.Errorf("pr %.40q is not a positive integer", r.pr)
		}
		r.PR = &number
	}
	report, err := c.Report(r.ReportFields, r.id, c.Files(ctx, c.Stdin))
	if err != nil {
		return nil, err
	}
	return &ReportDoc{Report: inbox.Public(&report)}, nil
}
