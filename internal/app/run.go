package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree/github"
)

// RunOptions say which wave is run, and how.
type RunOptions struct {
	briefs.Input      // with no paths, the wave is the caller's open workers
	Jobs         int  // the most workers at work at once
	Land         bool // land each worker once it is accepted
	PR           bool // open a pull request for it instead, and follow that
	Draft        bool
	Label        string        // take the open issues that have it
	Poll         time.Duration // of issues and pull requests
	Batch        bool          // check and land the workers that are ready together
	Watch        bool          // never end, and take up new briefs
	Again        bool          // do a brief anew even if it has landed and been pruned
	Unattended   bool          // recover from what would otherwise need a person
	Backoff      time.Duration
	TokenBudget  int64 // 0 for none
	Yes          bool  // a person has agreed to whatever would be asked
	Stall        time.Duration
	Timeout      time.Duration // of the whole run; 0 for none
	// Progress, if set, gets the wave's workers, and those of them whose state has just changed.
	Progress func(all, changed []*ledger.Worker)

	hub *github.Client // with PR or Label
}

func (o RunOptions) check() error {
	switch {
	case o.Jobs < 1:
		return errors.New("-j must be at least 1")
	case o.Unattended && o.Backoff <= 0, o.Timeout < 0:
		return errors.New("--backoff and --timeout must be positive")
	case (o.PR || o.Label != "") && o.Poll <= 0:
		return errors.New("--poll must be positive")
	case o.Draft && !o.PR:
		return errors.New("--draft needs --pr")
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
	states     map[int]string // as last seen
	background sync.WaitGroup // the jobs, and the sources that are watched
	news       chan news
	log        *os.File // nil if it could not be created
}

// News is what the background tells the loop, which alone may touch the schedule.
type news struct {
	ended   []jobResult
	workers []*ledger.Worker // from a source
}

var errRunTimeout = errors.New("the run has reached its timeout")

// A RunResult is the workers of a run, and the path of its log.
type RunResult struct {
	Workers []*ledger.Worker
	Log     string
}

// Run creates the workers for the briefs, adopting those that exist, and drives them until each is finished or needs
// someone. The error says why each unfinished worker is so. The end of ctx ends the run as its timeout does.
func (a *App) Run(ctx context.Context, o RunOptions) (RunResult, error) {
	if err := o.check(); err != nil {
		return RunResult{}, err
	}
	ctx, err := a.begin(ctx, "run")
	if err != nil {
		return RunResult{}, err
	}
	if o.PR || o.Label != "" {
		if o.hub, err = a.GitHub(ctx); err != nil {
			return RunResult{}, err
		}
	}
	r := &run{
		App: a, schedule: newSchedule(o, delivery{}),
		watch: ledger.NewWatch(), states: map[int]string{}, news: make(chan news),
	}
	defer r.watch.Close()
	sources := sourcesOf(o)
	if err := r.takeUp(ctx, sources); err != nil {
		return RunResult{Workers: r.workers}, err
	}
	r.openLog()
	r.delivery = r.deliveryFor(o)
	err = r.drive(ctx, sources)
	return RunResult{r.workers, r.closeLog(ctx, err)}, err
}

// drive runs the loop, and says why each unfinished worker is so.
func (r *run) drive(ctx context.Context, sources []source) error {
	r.confirmNeedsHuman()
	if r.options.PR && slices.ContainsFunc(r.workers, land.HasPullToFollow) {
		// Facts from before the run would end it at once, or have it act on what is no longer so.
		if _, err := r.With(nil, nil).Sync(ctx); err != nil && (!r.isPatient() || apperr.KindOf(err) != apperr.Retry) {
			return err
		}
	}
	cause := r.loop(ctx, sources)
	ctx = context.WithoutCancel(ctx)
	r.watch.Refresh()
	r.reload(ctx)
	r.setWorkers(r.ObserveLandings(ctx, r.workers), r.Ledger)
	switch {
	case errors.Is(cause, errRunTimeout):
		return r.cutShortErrors(time.Now(), fmt.Sprint("timed out after ", r.options.Timeout))
	case apperr.KindOf(cause) == apperr.Machine:
		return cause
	case cause != nil:
		return r.cutShortErrors(time.Now(), "interrupted")
	}
	return r.unfinishedErrors(time.Now())
}

// loop begins the jobs that are due, until there is nothing to wait for. It leaves no job running.
func (r *run) loop(ctx context.Context, sources []source) error {
	ctx, end := context.WithCancelCause(ctx)
	defer r.background.Wait()
	defer end(nil)
	if r.options.Timeout > 0 {
		defer time.AfterFunc(r.options.Timeout, func() { end(errRunTimeout) }).Stop()
	}
	for _, s := range sources {
		if r.options.Watch || s.isAlwaysWatched {
			r.background.Go(func() { r.watchSource(ctx, s) })
		}
	}
	if r.options.PR {
		r.background.Go(func() {
			r.FollowPulls(ctx, r.options.Poll, func(err error) {
				if apperr.KindOf(err) == apperr.Machine && !r.options.Watch {
					end(err) // such as a lost login, for which the run would wait for ever
				}
				r.Notify.Warnf("%s", apperr.Text(err))
			})
		})
	}
	tellOfBudget := sync.OnceFunc(func() { r.Notify.Warnf("the token budget is used, so no more agents are set to work") })
	for ctx.Err() == nil {
		r.reload(ctx)
		next := r.next(time.Now())
		if next.isOverBudget {
			tellOfBudget()
		}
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
	isFirst := len(r.states) == 0
	for i, old := range r.workers {
		w := r.watch.Load(old.WorkerDir)
		workers[i] = w
		if w == old {
			continue
		}
		status := string(w.State())
		if p := w.PullRequest(); p != nil && w.State() != ledger.Landed {
			status += describe.Pull(p)
		}
		if status == r.states[w.Number] {
			continue
		}
		r.states[w.Number] = status
		changed = append(changed, w)
		if w.State() == ledger.Gone {
			r.Announce(ctx, w)
		}
	}
	r.setWorkers(workers, r.Ledger)
	if len(changed) == 0 {
		return
	}
	clear(r.fullAt)
	if isFirst {
		changed = r.ObserveLandings(ctx, changed) // a later landing is only just made
	}
	r.logChanges(changed, r.get)
	if r.options.Progress != nil {
		r.options.Progress(workers, changed)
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
		r.tellOfFailure(result)
		r.finish(result)
		// The job's writes may not have been noticed yet.
		r.watch.Forget(result.worker.WorkerDir)
		if result.review != nil {
			r.watch.Forget(result.review.WorkerDir)
		}
	}
}
