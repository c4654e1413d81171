// Package run is the loop of "wavedeck run": read the workers, ask package decide, carry out its jobs, and record how
// they ended. It chooses nothing itself, so it can be killed at any point and run again.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine/linker"
	"github.com/wavedeck/wavedeck/worktree"
)

// Options say which wave is run, and how.
type Options struct {
	briefs.Input // with no paths, the wave is the caller's open workers
	decide.Policy
	Label         string        // take the open issues that have it
	IsBudgetDaily bool          // TokenBudget renews itself at midnight
	Again         bool          // do a brief anew even if it has landed
	Timeout       time.Duration // of the whole run; 0 for none
	// Progress, if set, gets the wave's workers, and those of them whose state has just changed.
	Progress func(all, changed []*ledger.Worker)

	project *forge.Project               // for pull requests or a Label
	claims  *claims                      // for a Label
	base    string                       // of the briefs that name none
	plan    *atomic.Pointer[decide.Plan] // the loop's latest, for the sources
}

// reasons says why each waiting worker did so at the latest decision, by its number.
func (o Options) reasons() map[int]decide.Reason {
	reasons := map[int]decide.Reason{}
	for _, reason := range cmp.Or(o.plan.Load(), &decide.Plan{}).Waiting {
		reasons[reason.Worker.Number] = reason
	}
	return reasons
}

func (o Options) opensPulls() bool { return o.Goal == decide.ToPullRequest }

func (o Options) check() error {
	switch {
	case o.Jobs < 1:
		return errors.New("-j must be at least 1")
	case o.Unattended && o.Backoff <= 0, o.Timeout < 0:
		return errors.New("--backoff and --timeout must be positive")
	case (o.opensPulls() || o.Label != "") && o.Poll <= 0:
		return errors.New("--poll must be positive")
	case o.Draft && !o.opensPulls():
		return errors.New("--draft needs --pr")
	case o.Prune && o.Goal == decide.ToAccept:
		return errors.New("--prune needs --land or --pr")
	case o.Batch && o.Goal != decide.ToLand:
		return errors.New("--batch needs --land")
	}
	return nil
}

type run struct {
	*app.App
	options Options
	workers []*ledger.Worker // oldest first
	facts   decide.Facts
	watch   *ledger.Watch
	state   *ledger.LossWatch // all that the run remembers is of the ledger that it began with
	states  map[int]string    // as last told
	budget  budget
	red     redBases
	unsaved map[int]*worker.Failure // those that the disk refused

	// These are for a run that watches.
	retired         map[int]time.Time // when each pruned worker was dropped from workers
	tidiedAt        time.Time
	roomSeenAt      time.Time // when the disks last had room
	troubles        troubles
	waited          time.Duration // for the forge or the disk, before the loop began
	settingsChanges atomic.Int64

	background sync.WaitGroup        // the jobs, and the sources that are watched
	landings   map[int]chan struct{} // under way, by worker; each is closed when the base has moved, or will not
	news       chan news
	log        *ledger.RunLog // nil if it could not be created
}

// News is what the background tells the loop, which alone may touch the facts.
type news struct {
	ended   []decide.Job
	err     error            // of those jobs
	workers []*ledger.Worker // from a source
}

var errTimeout = errors.New("the run has reached its timeout")

// A Result is the workers of a run, and the path of its log.
type Result struct {
	Workers []*ledger.Worker
	Log     string
}

// Run creates the workers for the briefs, adopting those that exist, and drives them until each is finished or needs
// someone. The error says why each unfinished worker is so. The end of ctx ends the run as its timeout does.
func Run(ctx context.Context, a *app.App, o Options) (Result, error) {
	if err := o.check(); err != nil {
		return Result{}, err
	}
	ctx, endReaders := worktree.KeepReaders(ctx)
	defer endReaders()
	ctx, err := a.Begin(ctx, "run")
	if err != nil {
		return Result{}, err
	}
	o.Began, o.Confirmed = time.Now(), map[int]bool{}
	o.Prune = o.Prune || o.Watch
	o.FollowsIssues, o.plan = o.Label != "", new(atomic.Pointer[decide.Plan])
	if o.Watch || o.Label != "" {
		o.base = a.DefaultBase(ctx) // the user may check out another branch meanwhile
	}
	r := &run{
		App: a, options: o, watch: ledger.NewWatch(), state: a.Ledger.WatchForLoss(), news: make(chan news),
		facts:  decide.Facts{Running: map[int]decide.Job{}, Verified: map[int]bool{}, PruneTried: map[int]int{}, FullAt: map[string]time.Time{}},
		red:    redBases{told: map[string]bool{}},
		states: map[int]string{}, retired: map[int]time.Time{}, unsaved: map[int]*worker.Failure{}, landings: map[int]chan struct{}{},
	}
	defer r.watch.Close()
	ctx, stopWatching := r.state.Until(ctx, time.Second)
	defer stopWatching()
	if err := r.prepare(ctx); err != nil {
		return Result{}, err
	}
	if o.Label != "" {
		r.options.claims = newClaims(r.options)
		defer r.options.claims.end(ctx, a)
	}
	sources := sourcesOf(r.options)
	if err := r.takeUp(ctx, sources); r.state.IsLost() {
		return Result{}, ledger.ErrLost
	} else if err != nil {
		return Result{Workers: r.workers}, err
	}
	r.openLog()
	if o.Prune {
		r.Notify.WarnOf(prune.FinishInterrupted(ctx, r.Ledger))
	}
	if o.Watch {
		defer r.keepSettings(ctx)()
	}
	if err = r.drive(ctx, sources); r.state.IsLost() {
		return Result{}, ledger.ErrLost
	}
	for _, s := range sources {
		if s.finish != nil {
			s.finish(ctx, r.App)
		}
	}
	r.recallRetired()
	return Result{r.workers, r.closeLog(ctx, err)}, err
}

// prepare finds what would keep the run from working, before it creates anything.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.options.Watch { // it may have nothing to dispatch yet
		if _, err := r.Settings(); err != nil {
			return err
		}
	}
	if r.budget, err = loadBudget(r.Ledger, r.options); err != nil || (!r.options.opensPulls() && r.options.Label == "") {
		return err
	}
	return r.waitOut(ctx, func() (err error) {
		if r.options.project, err = r.Project(ctx); err == nil && r.options.opensPulls() {
			err = r.options.project.Forge.CheckCIAccess(ctx)
		}
		return err
	})
}

func (r *run) syncer() land.OpenSyncer { return r.Syncer(r.options.project, r.options.Poll) }

// drive runs the loop, and says why each unfinished worker is so.
func (r *run) drive(ctx context.Context, sources []source) error {
	r.confirmNeedsHuman()
	if r.options.opensPulls() {
		// Facts from before the run would end it at once, or have it act on what is no longer so.
		if _, err := land.SyncAll(ctx, r.workers, r.syncer(), nil); err != nil && !r.outlasts(err) {
			return err
		}
	}
	plan, cause := r.loop(ctx, sources)
	if cause == nil {
		for _, line := range describe.Unstarted(plan) {
			r.Notify.Progressf("%s", line)
		}
		return describe.PlanError(r.Ledger, plan)
	}
	plan = r.lastPlan(ctx)
	switch {
	case errors.Is(cause, errTimeout):
		return describe.CutShortError(r.Ledger, plan, fmt.Sprint("timed out after ", r.options.Timeout))
	case apperr.KindOf(cause) == apperr.Machine:
		return cause
	}
	return describe.CutShortError(r.Ledger, plan, "interrupted")
}

// loop begins the jobs that are due, until the plan is over. It leaves no job running.
func (r *run) loop(ctx context.Context, sources []source) (decide.Plan, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer clear(r.facts.Running)
	defer r.background.Wait()
	defer end(nil)
	if r.options.Timeout > 0 {
		defer time.AfterFunc(r.options.Timeout-r.waited, func() { end(errTimeout) }).Stop()
	}
	for _, s := range sources {
		if r.options.Watch || s.isAlwaysWatched {
			r.background.Go(func() { r.watchSource(ctx, s) })
		}
	}
	r.background.Go(func() { r.endLostWorkers(ctx) })
	if r.options.Watch {
		r.background.Go(func() { r.wakeOnDisk(ctx) })
	}
	if r.options.opensPulls() {
		r.background.Go(func() {
			land.Follow(ctx, r.Ledger, r.syncer(), r.options.Poll, func(err error) {
				if apperr.KindOf(err) == apperr.Machine && !r.options.Watch {
					end(err) // such as a lost login, for which the run would wait for ever
				}
				r.troubles.tell(r.Notify, "pull requests", err)
			})
		})
	}
	for ctx.Err() == nil {
		if r.read(ctx); r.state.IsLost() {
			return decide.Plan{}, ledger.ErrLost
		}
		if r.options.Watch {
			r.watchDisk()
			r.retire()
		}
		plan := r.decide()
		if plan.IsOver() && !r.options.Watch {
			if plan = r.lastPlan(ctx); plan.IsOver() {
				return plan, nil
			}
		}
		if slices.ContainsFunc(plan.Waiting, func(why decide.Reason) bool { return why.Cause == decide.OverBudget }) {
			r.budget.warnOnce(r.Notify)
		}
		r.begin(ctx, plan.Begin)
		r.sleep(ctx, plan.WakeAt)
	}
	return decide.Plan{}, context.Cause(ctx)
}

// endLostWorkers tries until each machine has answered. What is left when the run ends is for the next one.
func (r *run) endLostWorkers(ctx context.Context) {
	for {
		err := linker.EndLostWorkers(ctx, r.Ledger)
		if ctx.Err() != nil {
			return
		}
		r.troubles.tell(r.Notify, "lost workers", err)
		if !errors.Is(err, link.ErrUnreachable) || async.Sleep(ctx, 30*time.Second) != nil {
			return
		}
	}
}

func (r *run) decide() decide.Plan {
	plan := decide.Decide(r.facts, r.options.Policy, time.Now())
	r.options.plan.Store(&plan)
	return plan
}

// lastPlan decides on a fresh reading of everything, with the landings that the user has undone.
func (r *run) lastPlan(ctx context.Context) decide.Plan {
	ctx = context.WithoutCancel(ctx)
	r.watch.Refresh()
	r.red.lookedAt = time.Time{}
	r.read(ctx)
	r.setWorkers(r.ObserveLandings(ctx, r.workers))
	return r.decide()
}

// confirmNeedsHuman asks about all the needs-human work at the start, so that the wave never waits on a question.
func (r *run) confirmNeedsHuman() {
	asked := slices.DeleteFunc(slices.Clone(r.workers), func(w *ledger.Worker) bool {
		return !w.Spec.NeedsHuman() || w.State() != worker.Waiting
	})
	if len(asked) == 0 || r.options.Yes {
		return
	}
	agreed := r.Confirm("this run starts needs-human work ("+describe.Names(asked)+")", app.TextToApprove(asked...)) == nil
	for _, w := range asked {
		r.options.Confirmed[w.Number] = agreed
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
	nap, wake := context.WithCancel(ctx)
	if !alarm.IsZero() {
		defer time.AfterFunc(time.Until(alarm), wake).Stop()
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		_ = r.watch.Wait(nap) // its only error is the end of nap
		wake()
	})
	var n news
	select {
	case n = <-r.news:
	case <-nap.Done():
	}
	wake()
	watching.Wait()
	r.add(n.workers)
	for _, job := range n.ended {
		if ctx.Err() == nil { // or else the job was cut short, which is no failure
			r.record(job, n.err)
		}
	}
}
