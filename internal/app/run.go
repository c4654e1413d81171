package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// RunOptions say which wave is run, and how.
type RunOptions struct {
	briefs.Input      // with no paths, the wave is the caller's open workers
	Jobs         int  // the most workers at work at once
	Land         bool // land each worker once it is accepted
	Yes          bool // a person has agreed to whatever would be asked
	Stall        time.Duration
	// Progress, if set, gets the wave's workers, and those of them whose state has just changed.
	Progress func(all, changed []*ledger.Worker)
}

// A run carries out the jobs that its schedule chooses. All that matters is in the ledger, so it can be killed at any
// point and run again.
type run struct {
	*App
	*schedule
	states  map[int]ledger.State // as last seen
	landing sync.Mutex           // landings that race would each make the others check again
}

// Run creates the workers for the briefs, adopting those that exist, and drives them until each is finished or needs
// someone. The error says why each unfinished worker is so.
func (a *App) Run(ctx context.Context, o RunOptions) ([]*ledger.Worker, error) {
	if o.Jobs < 1 {
		return nil, errors.New("-j must be at least 1")
	}
	ctx, err := a.begin(ctx, "run")
	if err != nil {
		return nil, err
	}
	workers, err := a.collectWorkers(ctx, o)
	if err != nil {
		return workers, err
	}
	r := &run{App: a, schedule: newSchedule(o, workers), states: map[int]ledger.State{}}
	r.confirmed = o.Yes || a.confirmRun(workers)
	watch := ledger.NewWatch()
	defer watch.Close()
	results := make(chan jobResult, len(workers))
	for ctx.Err() == nil {
		r.reload(ctx, watch)
		next := r.next(time.Now())
		for _, j := range next.jobs {
			go func() { results <- jobResult{j, r.do(ctx, j)} }()
		}
		if !next.keepWaiting {
			r.setWorkers(a.ObserveLandings(ctx, r.workers), a.Ledger)
			return r.workers, r.unfinishedErrors(time.Now())
		}
		r.sleep(ctx, watch, next.alarm, results)
	}
	return r.workers, ctx.Err()
}

func (a *App) collectWorkers(ctx context.Context, o RunOptions) ([]*ledger.Worker, error) {
	if len(o.Paths) > 0 {
		return a.Dispatch(ctx, DispatchOptions{Input: o.Input, Yes: o.Yes, Hold: true, adopt: true})
	}
	workers, err := a.Ledger.List()
	if err != nil {
		return nil, err
	}
	get := gate.NewLookup(a.Ledger, workers)
	workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
		if reviewed := get(w.Spec.Subject); reviewed != nil {
			w = reviewed // a review, even a closed one, goes with the worker that it reviews
		}
		hasStepsLeft := !w.Closed() || (o.Land && isUnlanded(w))
		return w.LoadErr != nil || !w.ChildOf(a.Caller) || !hasStepsLeft
	})
	if len(workers) == 0 {
		return nil, apperr.Errorf("there is nothing to run").WithHint("name brief files, or a folder of them")
	}
	return workers, nil
}

// confirmRun asks about all the needs-human work at the start, so that the wave never waits on a question.
func (a *App) confirmRun(workers []*ledger.Worker) bool {
	var names []string
	for _, w := range workers {
		if w.Spec.NeedsHuman() && w.State() == ledger.Waiting {
			names = append(names, w.Name)
		}
	}
	return len(names) > 0 && a.confirm("this run starts needs-human work ("+strings.Join(names, ", ")+")", "") == nil
}

// reload reads the workers again, and tells of those whose state has changed.
func (r *run) reload(ctx context.Context, watch *ledger.Watch) {
	workers := make([]*ledger.Worker, len(r.workers))
	var changed []*ledger.Worker
	for i, old := range r.workers {
		w := watch.Load(old.WorkerDir)
		workers[i] = w
		if w.State() == r.states[w.Number] {
			continue
		}
		r.states[w.Number] = w.State()
		changed = append(changed, w)
		if w.State() == ledger.Gone {
			r.Announce(ctx, w)
		}
	}
	r.setWorkers(workers, r.Ledger)
	if r.options.Progress != nil {
		r.options.Progress(workers, r.ObserveLandings(ctx, changed))
	}
}

// sleep waits for a change in the ledger, the alarm, or the end of a job.
func (r *run) sleep(ctx context.Context, watch *ledger.Watch, alarm time.Time, results <-chan jobResult) {
	ctx, wake := context.WithDeadline(ctx, alarm)
	var watching sync.WaitGroup
	watching.Go(func() {
		_ = watch.Wait(ctx) // its only error is the end of ctx
		wake()
	})
	select {
	case result := <-results:
		r.finish(result)
		defer watch.Refresh() // the job's writes may not have been noticed yet
	case <-ctx.Done():
	}
	wake()
	watching.Wait()
}

func (r *run) do(ctx context.Context, j job) error {
	w := j.worker
	switch j.action {
	case gate.Start:
		if err := r.lifecycle().Start(ctx, w, ""); err != nil {
			return err
		}
		return panes.AwaitLaunch(ctx, w)
	case gate.Verify:
		_, err := r.Verify(ctx, w, verify.Options{})
		return err
	case gate.Rework:
		return r.rework(ctx, w, w.Verdict())
	case gate.Relaunch:
		return r.relaunch(ctx, w)
	case gate.RerunReview:
		return r.rerunReview(ctx, w)
	case gate.SendFindings:
		return r.sendFindings(ctx, j.review, w)
	}
	err := r.acceptOrLand(ctx, j)
	if errors.Is(err, verify.ErrRejected) && w.Load().State() == ledger.Rejected {
		return nil // the new verdict is in the record, and the next pass sends it back
	}
	return err
}

func (r *run) acceptOrLand(ctx context.Context, j job) error {
	if j.action == gate.Land {
		r.landing.Lock()
		defer r.landing.Unlock()
		_, err := r.Land(ctx, []*ledger.Worker{j.worker}, land.Options{})
		return err
	}
	if _, err := r.Verify(ctx, j.worker, verify.Options{}); err != nil {
		return err
	}
	_, err := r.Accept(ctx, j.worker, false)
	return err
}
