package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A source gives a run its workers. The run asks each source when it begins, and with --watch again and again.
type source struct {
	name string
	// take creates the workers for the source's new briefs, held, and returns them. It may return workers that the run
	// has already. Only the first call has a person to ask, and only its error ends the run.
	take func(context.Context, *app.App) ([]*ledger.Worker, error)
	// interval is the time between two calls of take.
	interval time.Duration
	// isAlwaysWatched makes the run call take again even without --watch.
	isAlwaysWatched bool
	// forgetRefusals, if set, is called before take when the settings have changed.
	forgetRefusals func()
	// finish, if set, is called when the run ends.
	finish func(context.Context, *app.App)
}

// sourcesOf returns the sources that the options name.
func sourcesOf(o Options) (sources []source) {
	if len(o.Paths) > 0 {
		sources = append(sources, briefFiles(o))
	}
	if o.Label != "" {
		sources = append(sources, labelledIssues(o), o.claims.renewals())
	}
	if len(sources) == 0 {
		sources = append(sources, openWorkers(o))
	}
	if o.Watch {
		sources = append(sources, leftByPrunes(o))
	}
	return sources
}

// take asks a source for workers. Under --pr they start from the base's upstream.
func (r *run) take(ctx context.Context, a *app.App, s source) ([]*ledger.Worker, error) {
	workers, err := s.take(ctx, a)
	if r.options.opensPulls() {
		err = apperr.Join([]error{err, land.StartFromUpstream(ctx, a.Repo, r.options.project, workers)})
	}
	return workers, err
}

// dispatchOptions returns the options under which a source dispatches its briefs.
func (o Options) dispatchOptions() app.DispatchOptions {
	o.MayBeEmpty = o.Watch
	return app.DispatchOptions{Input: o.Input, Yes: o.Yes, Hold: true, Adopt: true, Again: o.Again, DefaultBase: o.base, ForPulls: o.opensPulls()}
}

// openWorkers is the source of the caller's workers that have steps left.
func openWorkers(o Options) source {
	return source{name: "workers", interval: 2 * time.Second, take: func(_ context.Context, a *app.App) ([]*ledger.Worker, error) {
		workers, err := a.Ledger.ListUnpruned()
		if err != nil {
			return nil, err
		}
		wave := ledger.WaveOf(workers...)
		workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
			work := cmp.Or(wave.Get(w.Spec.Subject), &w.Facts) // a review, even a closed one, goes with its work
			return work.LoadErr != nil || !w.ChildOf(a.Caller) || work.Spec.Interactive || !o.Goal.HasWorkLeft(work)
		})
		if len(workers) == 0 && !o.Watch {
			return nil, apperr.Errorf("there is nothing to run").WithHint("name brief files, or a folder of them")
		}
		return workers, nil
	}}
}

// takeUp asks each source for the run's first workers.
func (r *run) takeUp(ctx context.Context, sources []source) error {
	for _, s := range sources {
		err := r.waitOut(ctx, func() error {
			workers, err := r.take(ctx, r.App, s)
			r.add(workers)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// watchSource asks a source for more workers until the run ends. It warns of an error once, however long that lasts.
func (r *run) watchSource(ctx context.Context, s source) {
	const firstWait = 2 * time.Second // by then there is a plan, and a source can say what has become of its work
	unasked, settingsChanges, wait := r.With(r.Notify, nil), int64(0), min(s.interval, firstWait)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if now := r.settingsChanges.Load(); now != settingsChanges && s.forgetRefusals != nil {
			settingsChanges = now
			s.forgetRefusals()
		}
		workers, err := r.take(ctx, unasked, s)
		if len(workers) > 0 {
			r.post(ctx, news{workers: workers})
		}
		if ctx.Err() == nil {
			r.troubles.tell(r.Notify, s.name, err)
		}
		wait = land.NextWait(s.interval, wait, err)
	}
}
