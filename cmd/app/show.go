package app

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Details is a worker with the facts that only its worktree, its base or its transcript can give. Nil means unknown.
type Details struct {
	*ledger.Worker
	Stale     *bool // the worktree has changed since the last verdict
	BaseMoved *bool // the base has changed since the last verdict
	Usage     *agents.Usage
	Changes   *changes.Changes
	Overlaps  []changes.Overlap
}

// InspectOptions choose among the costly facts.
type InspectOptions struct {
	Usage   bool // read the transcripts for the tokens used
	Changes bool // count each worker's change, and find the overlaps; the workers must be of one repository
	// Closed checks the verdicts of landed and stopped workers too. A long history has too many of those.
	Closed bool
}

// Inspect gathers the details of each worker.
func (s Session) Inspect(ctx context.Context, workers []*ledger.Worker, o InspectOptions) []Details {
	workers = s.ObserveLandings(ctx, workers)
	all := readEach(workers, func(w *ledger.Worker) Details { return s.inspect(ctx, w, o) })
	if o.Changes {
		addOverlaps(workers, all)
	}
	return all
}

// readEach reads as many workers at once as there are processors.
func readEach[T any](workers []*ledger.Worker, read func(*ledger.Worker) T) []T {
	all := make([]T, len(workers))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, w := range workers {
		group.Go(func() error {
			all[i] = read(w)
			return nil
		})
	}
	_ = group.Wait() // none of them returns an error
	return all
}

func (s Session) inspect(ctx context.Context, w *ledger.Worker, o InspectOptions) Details {
	details := Details{Worker: w}
	if o.Usage {
		details.Usage = machine.Of(w).Usage()
	}
	mayLand := w.ReservesScope()
	if o.Changes && mayLand && w.Fork != "" {
		work, err := changes.DiffStat(ctx, w)
		s.Notify.WarnOf(err)
		s.warnIfOld(w, work)
		details.Changes = unlessFailed(work, err)
	}
	verdict := w.LastVerdict()
	if verdict == nil {
		return details
	}
	if details.Changes != nil {
		details.Stale = new(details.Changes.Tree != verdict.Tree)
	} else if (mayLand || o.Closed) && w.Placement == nil { // another machine would make it wait for a network
		details.Stale = unlessFailed(changes.Stale(ctx, w, verdict))
	}
	if mayLand {
		details.BaseMoved = unlessFailed(changes.BaseMoved(ctx, w, verdict))
	}
	return details
}

func unlessFailed[T any](value T, err error) *T {
	if err != nil {
		return nil
	}
	return &value
}

func addOverlaps(workers []*ledger.Worker, all []Details) {
	work := map[int]changes.Changes{}
	for _, details := range all {
		if details.Changes != nil {
			work[details.Number] = *details.Changes
		}
	}
	overlaps := changes.Overlaps(workers, work)
	for i, details := range all {
		all[i].Overlaps = overlaps[details.Number]
	}
}
