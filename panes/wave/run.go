package wave

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// RunOptions say how a wave is driven.
type RunOptions struct {
	Jobs  int // the most workers at work at once
	Land  bool
	Stall time.Duration
	// Progress gets the wave's workers, and those of them whose state has just changed.
	Progress func(all, changed []*ledger.Worker)
}

// A run holds nothing that the ledger does not, but which jobs it has under way, so it can be killed at any point.
type run struct {
	RunOptions
	deck      *panes.Deck
	confirmed bool
	breakAt   int // the first worker with session-break that was open when the run began, or 0

	workers    []*ledger.Worker
	get        gate.Lookup
	reviews    map[int]*ledger.Worker // by subject
	states     map[int]ledger.State
	checked    map[int]bool // verified in this run
	busy       map[int]job
	failedJobs map[int]failedJob
	alarm      time.Time

	landing sync.Mutex // landings that race would each make the others check again
}

// failedJob is a job that failed. It is not tried again until something that it depends on has changed.
type failedJob struct {
	err   error
	facts string
}

type finished struct {
	number int
	failedJob
}

// Run files an order's briefs, adopting the workers that exist, and drives them until each is finished or needs
// someone. With no briefs it drives the caller's open workers. The error joins those of the workers that fell short.
func Run(ctx context.Context, d *panes.Deck, order panes.DispatchOptions, o RunOptions) ([]*ledger.Worker, error) {
	if o.Jobs < 1 {
		return nil, errors.New("-j must be at least 1")
	}
	if err := d.MayStart(); err != nil {
		return nil, err
	}
	r := &run{RunOptions: o, deck: d, states: map[int]ledger.State{}, checked: map[int]bool{}, busy: map[int]job{}, failedJobs: map[int]failedJob{}}
	if err := r.collectWorkers(ctx, order); err != nil {
		return r.workers, err
	}
	watch, done := ledger.NewWatch(), make(chan finished, len(r.workers))
	defer watch.Close()
	for {
		if r.read(ctx, watch); !r.advance(ctx, done) {
			return r.workers, r.unfinishedErrors()
		}
		if f, ok := r.sleep(ctx, watch, done); ok {
			watch.Refresh()
			r.finish(f)
		}
		if ctx.Err() != nil {
			return r.workers, ctx.Err()
		}
	}
}

// sleep waits for a change in the ledger, the alarm, or the end of a job, which it returns.
func (r *run) sleep(ctx context.Context, watch *ledger.Watch, done <-chan finished) (f finished, ok bool) {
	ctx, wake := context.WithDeadline(ctx, r.alarm)
	var watching sync.WaitGroup
	watching.Go(func() { _ = watch.Wait(ctx); wake() })
	defer watching.Wait()
	defer wake()
	select {
	case f, ok = <-done:
	case <-ctx.Done():
	}
	return f, ok
}

func (r *run) collectWorkers(ctx context.Context, order panes.DispatchOptions) (err error) {
	if len(order.Paths) > 0 {
		order.Hold, order.Adopt = true, true
		r.workers, err = r.deck.Dispatch(ctx, order)
	} else {
		r.workers, err = r.deck.Ledger.List()
		get := gate.NewLookup(r.deck.Ledger, r.workers)
		r.workers = slices.DeleteFunc(r.workers, func(w *ledger.Worker) bool {
			if w.Spec.Subject != 0 && get(w.Spec.Subject) != nil {
				w = get(w.Spec.Subject) // a review, even a closed one, goes with its subject
			}
			return w.LoadErr != nil || !w.ChildOf(r.deck.Caller) || w.Closed() && !r.unlanded(w)
		})
		if err == nil && len(r.workers) == 0 {
			err = apperr.Errorf("there is nothing to run").WithHint("name brief files, or a folder of them")
		}
	}
	if err != nil {
		return err
	}
	var human []string
	for _, w := range r.workers {
		if w.Spec.SessionBreak && !w.Closed() && r.breakAt == 0 {
			r.breakAt = w.Number
		}
		if w.Spec.NeedsHuman() && w.State() == ledger.Waiting {
			human = append(human, w.Name)
		}
	}
	// Asked now, so that the wave never waits on the question.
	r.confirmed = order.Yes || len(human) > 0 && r.deck.Confirm("this run starts needs-human work ("+strings.Join(human, ", ")+")") == nil
	return nil
}

func (r *run) read(ctx context.Context, watch *ledger.Watch) {
	var changed []*ledger.Worker
	r.reviews = map[int]*ledger.Worker{}
	for i, old := range r.workers {
		w := watch.Load(old.WorkerDir)
		r.workers[i], r.reviews[w.Spec.Subject] = w, w
		if state := w.State(); state != r.states[w.Number] {
			r.states[w.Number], changed = state, append(changed, w)
			if state == ledger.Gone {
				r.deck.Announce(ctx, w)
			}
		}
	}
	r.get = gate.NewLookup(r.deck.Ledger, r.workers)
	if r.Progress != nil {
		r.Progress(r.workers, changed)
	}
}

// advance begins the jobs that are due, and reports whether there is anything left to wait for.
func (r *run) advance(ctx context.Context, done chan<- finished) bool {
	r.alarm = time.Now().Add(time.Minute)
	type due struct {
		w *ledger.Worker
		job
	}
	var jobs []due
	slots, waiting := r.Jobs, len(r.busy) > 0
	for _, w := range r.workers {
		j, busy := r.busy[w.Number]
		atWork := r.atWork(w)
		if !busy {
			if j = r.due(w); j.do != nil && r.failedJobs[w.Number].facts != r.retryKey(w) {
				jobs = append(jobs, due{w, j})
			} else {
				j = job{}
			}
		}
		if atWork || j.keepsSlot || busy && j.takesSlot {
			slots--
		}
		waiting = waiting || atWork || w.Checking
	}
	// Work that has begun is finished before more is begun.
	slices.SortStableFunc(jobs, func(a, b due) int { return a.rank - b.rank })
	for _, j := range jobs {
		if j.takesSlot {
			if slots < 1 {
				continue
			}
			slots--
		}
		waiting, r.busy[j.w.Number] = true, j.job
		facts := r.retryKey(j.w) // as they were: what changes while the job runs may be why it fails
		go func() { done <- finished{j.w.Number, failedJob{j.do(ctx), facts}} }()
	}
	return waiting
}

func (r *run) finish(f finished) {
	r.checked[f.number] = r.checked[f.number] || r.busy[f.number].keepsSlot
	delete(r.busy, f.number)
	delete(r.failedJobs, f.number)
	if f.err != nil {
		r.failedJobs[f.number] = f.failedJob
	}
}

// retryKey is all that a worker's next job depends on.
func (r *run) retryKey(w *ledger.Worker) string {
	facts := fmt.Sprint(w.RoundNumber(), w.FinalID())
	if review := r.reviews[w.Number]; review != nil {
		facts += fmt.Sprint(review.RoundNumber(), review.FinalID())
	}
	for _, n := range w.Spec.After {
		if before := r.get(n); before != nil {
			facts += string(before.State())
		}
	}
	return facts
}
