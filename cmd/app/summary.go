package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// DefaultSummaryPeriod is how far back a summary looks, unless it is told.
const DefaultSummaryPeriod = 12 * time.Hour

// Summary sums up the workers that are open or have work to land, and the others whose state changed within the
// period, even if they are pruned. A period of 0 takes every worker. It writes nothing.
func (a *App) Summary(ctx context.Context, period time.Duration) (describe.WaveSummary, error) {
	if period < 0 {
		return describe.WaveSummary{}, errors.New("--since must not be negative")
	}
	var since time.Time
	if period > 0 {
		since = time.Now().Add(-period)
	}
	workers, err := a.Ledger.ListSince(since)
	if err != nil {
		return describe.WaveSummary{}, err
	}
	workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
		return w.Closed() && !isUnlanded(w) && w.StateSince().At.Before(since)
	})
	summary := a.Summarize(ctx, workers)
	summary.Since = since
	return summary, nil
}

func (a *App) Summarize(ctx context.Context, workers []*ledger.Worker) describe.WaveSummary {
	workers = a.ObserveLandings(ctx, workers)
	usages := readEach(workers, func(w *ledger.Worker) *agents.Usage { return machine.Of(w).TotalUsage() })
	var summary describe.WaveSummary
	wave := ledger.WaveOf(workers...)
	for i, w := range workers {
		summary.Add(w, usages[i], wave)
	}
	isConfigChanged := sync.OnceValue(func() bool { return a.Repo != nil && changes.CheckConfig(ctx, a.Repo, a.Ledger) != nil })
	for i, row := range summary.Workers {
		// Landing would be refused again. trust shows why, and how to mend it.
		if strings.HasPrefix(row.Next, "land ") && isConfigChanged() {
			summary.Workers[i].Next = "trust"
		}
	}
	return summary
}
