package api

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/worker"
)

var summaryVerb = Verb{
	Name: "summary", Group: GroupLook, Effect: ReadsOnly,
	Summary: "Say what landed, what needs you, what was retried, and the time and tokens used",
	Help: `Say what landed, what needs you and why, what was retried, and the time and tokens that
each worker used. It covers the workers that are open or have work to land, and those that
closed within --since, even if they are pruned.`,
	Example: "  wavedeck summary --since 72h",
	New:     func() Request { return inRepo(app.Open, &summaryRequest{since: app.DefaultSummaryPeriod}) },
}

type summaryRequest struct{ since time.Duration }

type SummaryDoc struct {
	Status
	Summary
}

// A Summary says what became of some workers.
type Summary struct {
	Since   *time.Time      `json:"since"`
	Workers []WorkerSummary `json:"workers"`
	Totals  describe.Totals `json:"totals"`
	Text    string          `json:"-"`
}

// A WorkerSummary is a worker in a Summary. Its usage is that of all its conversations.
type WorkerSummary struct {
	Worker
	Pruned        bool           `json:"pruned"`
	NeedsYou      *string        `json:"needs_you"`
	Next          *string        `json:"next"`
	Retries       []worker.Retry `json:"retries"`
	SecondsAtWork float64        `json:"seconds_at_work"`
}

func (r *summaryRequest) Params() []Param {
	return []Param{{Name: "since", Value: &r.since, Help: "how far back to look; 0 takes every worker"}}
}

func (r *summaryRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	summary, err := a.Summary(ctx, r.since)
	if err != nil {
		return nil, err
	}
	return &SummaryDoc{Summary: c.newSummary(summary)}, nil
}

func (c *Call) newSummary(s describe.WaveSummary) Summary {
	workers := make([]WorkerSummary, len(s.Workers))
	for i, w := range s.Workers {
		workers[i] = WorkerSummary{
			Worker: newWorker(w.Worker), Pruned: w.Pruned(), Retries: notNil(w.Retries), SecondsAtWork: w.AtWork.Seconds(),
		}
		workers[i].Usage = w.Usage
		if w.NeedsYou != "" {
			workers[i].NeedsYou, workers[i].Next = &w.NeedsYou, new(c.command(w.Next))
		}
	}
	return Summary{Since: nilIfZero(s.Since), Workers: workers, Totals: s.Totals, Text: s.Text(c.command)}
}
