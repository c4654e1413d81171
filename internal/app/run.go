package app

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// RunOptions say which wave is run, and how.
type RunOptions struct {
	briefs.Input      // with no paths, the wave is the caller's open workers
	Jobs         int  // the most workers at work at once
	Land         bool // land each worker once it is accepted
	Batch        bool // check and land the workers that are ready together
	Watch        bool // never end, and take up new briefs
	Yes          bool // a person has agreed to whatever would be asked
	Stall        time.Duration
	Timeout      time.Duration // of the whole run; 0 for none
	// Progress, if set, gets the wave's workers, and those of them whose state has just changed.
	Progress func(all, changed []*ledger.Worker)
}

func (o RunOptions) check() error {
	switch {
	case o.Jobs < 1:
		return errors.New("-j must be at least 1")
	case o.Batch && !o.Land:
		return errors.New("--batch needs --land")
	}
	return nil
}

// A run takes workers from its sources, and carries out the jobs that its schedule chooses. All that matters is in the
// ledger, so it can be killed at any point and run again.
type run struct {
	*App
	*schedule
	watch      *ledger.Watch
	states     map[int]ledger.State // as last seen
	background sync.WaitGroup       // the jobs, and the sources that are watched
	news       chan news
}

// News is what the background tells the loop, which alone may touch the schedule.
type news struct {
	ended   []jobResult
	workers []*ledger.Worker // from a source
}

var errRunTimeout = errors.New("the run has reached its timeout")

// Run creates the workers for the briefs, adopting those that exist, and drives them until each is finished or needs
// someone. The error says why each unfinished worker is so.
func (a *App) Run(ctx context.Context, o RunOptions) ([]*ledger.Worker, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	ctx, err := a.begin(ctx, "run")
	if err != nil {
		return nil, err
	}
	r := &run{
		App: a, schedule: newSchedule(o, a.deliveryFor(o)),
		watch: ledger.NewWatch(), states: map[int]ledger.State{}, news: make(chan news),
	}
	defer r.watch.Close()
	sources := sourcesOf(o)
	if err := r.takeUp(ctx, sources); err != nil {
		return r.workers, err
	}
	r.confirmNeedsHuman()
	err = r.loop(ctx, sources)
	if ctx.Err() != nil {
		return r.workers, ctx.Err()
	}
	r.watch.Refresh()
	r.reload(ctx)
	r.setWorkers(a.ObserveLandings(ctx, r.workers), a.Ledger)
	if errors.Is(err, errRunTimeout) {
		return r.workers, r.timeoutErrors(time.Now())
	}
	return r.workers, r.unfinishedErrors(time.Now())
}

// loop begins the jobs that are due, until there is nothing to wait for. It leaves no job running.
func (r *run) loop(ctx context.Context, sources []source) error {
	ctx, end := context.WithCancelCause(ctx)
	defer r.background.Wait()
	defer end(nil)
	if r.options.Timeout > 0 {
		defer time.AfterFunc(r.options.Timeout, func() { end(errRunTimeout) }).Stop()
	}
	if r.options.Watch {
		for _, s := range sources {
			r.background.Go(func() { r.watchSource(ctx, s) })
		}
	}
	for ctx.Err() == nil {
		r.reload(ctx)
		next := r.next(time.Now())
		r.beginJobs(ctx, next.jobs)
		if !next.keepWaiting && !r.options.Watch {
			return nil
		}
		r.sleep(ctx, next.alarm)
	}
	return context.Cause(ctx)
}

// confirmNeedsHuman asks about all the needs-human work at the start, so that the wave never waits on a question.
func (r *run) confirmNeedsHuman() {
	asked := slices.DeleteFunc(slices.Clone(r.workers), func(w *ledger.Worker) bool {
		return !w.Spec.NeedsHuman() || w.State() != ledger.Waiting
	})
	if len(asked) == 0 || r.options.Yes {
		return
	}
	agreed := r.confirm("this run starts needs-human work ("+describe.Names(asked)+")", "") == nil
	for _, w := range asked {
		r.confirmed[w.Number] = agreed
	}
}

// reload reads the workers that may have changed, and tells of those whose state has.
func (r *run) reload(ctx context.Context) {
	workers := make([]*ledger.Worker, len(r.workers))
	var changed []*ledger.Worker
	for i, old := range r.workers {
		w := r.watch.Load(old.WorkerDir)
		workers[i] = w
		if w == old || w.State() == r.states[w.Number] {
			continue
		}
		r.states[w.Number] = w.State()
		changed = append(changed, w)
		if w.State() == ledger.Gone {
			r.Announce(ctx, w)
		}
	}
	r.setWorkers(workers, r.Ledger)
	if r.options.Progress != nil && len(changed) > 0 {
		r.options.Progress(workers, r.ObserveLandings(ctx, changed))
	}
}

// post gives news to the loop, unless that has ended.
func (r *run) post(ctx context.Context, n news) {
	select {
	case r.news <- n:
	case <-ctx.Done():
	}
}

// sleep waits for a change in the ledger, the alarm, or news.
func (r *run) sleep(ctx context.Context, alarm time.Time) {
	ctx, wake := context.WithDeadline(ctx, alarm)
	var watching sync.WaitGroup
	watching.Go(func() {
		_ = r.watch.Wait(ctx) // its only error is the end of ctx
		wake()
	})
	var n news
	select {
	case n = <-r.news:
	case <-ctx.Done():
	}
	wake()
	watching.Wait()
	r.add(n.workers)
	for _, result := range n.ended {
		r.finish(result)
		// The job's writes may not have been noticed yet.
		r.watch.Forget(result.worker.WorkerDir)
		if result.review != nil {
			r.watch.Forget(result.review.WorkerDir)
		}
	}
}
