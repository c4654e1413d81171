package run

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// begin carries out the jobs in the background. With --batch, the landings among them go together.
func (r *run) begin(ctx context.Context, jobs []decide.Job) {
	var batch []decide.Job
	for _, job := range jobs {
		r.facts.Running[job.Worker.Number] = job
		switch {
		case !job.Action.Lands():
			r.beginJob(ctx, job)
		case r.options.Batch:
			batch = append(batch, job)
		default:
			r.beginLanding(ctx, job)
		}
	}
	if len(batch) > 0 {
		r.beginLanding(ctx, batch...)
	}
}

func (r *run) beginJob(ctx context.Context, job decide.Job) {
	policy := r.options.Policy // the loop may change it meanwhile
	r.background.Go(func() {
		var err error
		if job.Action.NeedsClaim() {
			err = r.checkClaim(ctx, r.Ledger.WorkerOf(job.Worker))
		}
		if err == nil {
			err = r.Do(ctx, job, policy, r.options.project)
		}
		r.post(ctx, news{ended: []decide.Job{job}, err: err})
	})
}

// beginLanding lands the work of one job, or of a batch.
func (r *run) beginLanding(ctx context.Context, jobs ...decide.Job) {
	var workers []*ledger.Worker
	for _, job := range jobs {
		workers = append(workers, r.Ledger.WorkerOf(job.Worker))
	}
	moved := make(chan struct{})
	letNextGo := sync.OnceFunc(func() { close(moved) })
	r.landings[workers[0].Number] = moved
	policy, o := r.options.Policy, land.Options{Ahead: r.landings[jobs[0].Behind], OnMoved: letNextGo, BeforePublish: r.checkClaim}
	r.background.Go(func() {
		err := r.LandUnasked(ctx, workers, policy, r.options.project, o)
		letNextGo()
		r.post(ctx, news{ended: jobs, err: err})
	})
}

func (r *run) checkClaim(ctx context.Context, w *ledger.Worker) error {
	return r.options.claims.guard(ctx, r.App, w)
}

// record stores how a job has ended.
func (r *run) record(job decide.Job, err error) {
	if r.options.Watch {
		r.watchDisk()
	}
	w := r.Ledger.WorkerOf(job.Worker).Load()
	if f := r.unsaved[w.Number]; f != nil {
		w.LastFailure = f
	}
	delete(r.facts.Running, w.Number)
	delete(r.landings, w.Number)
	delete(r.unsaved, w.Number)
	// The job's writes may not have been noticed yet.
	r.watch.Forget(w.WorkerDir)
	if review := r.facts.Wave.PairOf(&w.Facts).Review; review != nil {
		r.watch.Forget(r.Ledger.WorkerOf(review).WorkerDir)
	}
	if job.Action != decide.Start {
		clear(r.facts.FullAt)
	}
	isVerdict := errors.Is(err, verify.ErrRejected) || errors.Is(err, verify.ErrInconclusive)
	if v := w.Verdict(); isVerdict && v != nil && v.Result != worker.Pass && !w.Accepted() && !hasSameVerdict(job, w) {
		err = nil // the record has that verdict, and the next decision acts on it
	}
	metFullDisk := job.Began.Before(r.facts.FullDisk.Until)
	if err == nil && !metFullDisk && (job.Action == decide.Verify || job.Action == decide.Accept || job.Action.Lands()) {
		r.facts.Verified[w.Number] = true
	}
	if err == nil && job.Action == decide.Prune {
		r.facts.PruneTried[w.Number] = job.Worker.RoundNumber()
	}
	switch {
	case errors.Is(err, panes.ErrNoSlot):
		r.facts.FullAt[w.Spec.Machine] = time.Now()
	case err != nil:
		r.recordFailure(job.Action, w, err, metFullDisk)
	case w.LastFailure != nil:
		_ = w.SaveFailure(nil) // if it stays, it no longer counts
	}
}

// hasSameVerdict reports whether a job has left work that did not pass as it found it, so that the same job is due again.
func hasSameVerdict(job decide.Job, w *ledger.Worker) bool {
	before := job.Worker.Verdict()
	return before != nil && before.Result != worker.Pass && job.Worker.Progress() == w.Progress()
}

// recordFailure says at once that a job has failed, unless it has failed so before, or the run has told of the cause.
func (r *run) recordFailure(action decide.Action, w *ledger.Worker, err error, metFullDisk bool) {
	earlier := decide.FailuresInARow(&w.Facts, action, r.options.Began)
	isRepeat := earlier > 0 && (w.LastFailure.Message == err.Error() || (w.LastFailure.Kind == apperr.Retry && troubleOf(err) == awayTrouble))
	if action != decide.LandEarly && !isRepeat && !r.troubles.has(err) {
		r.Notify.Progressf("%s: %s failed: %v", w.Name, action, err)
	}
	f := &worker.Failure{
		Action: string(action), Work: w.Progress(), Count: earlier + 1, At: time.Now(),
		Message: err.Error(), Hints: apperr.Hints(err), Kind: apperr.KindOf(err), RetryAfter: forge.RetryAfter(err),
		Final: errors.Is(err, verify.ErrRejected) || errors.Is(err, verify.ErrInconclusive) || errors.Is(err, land.ErrBranchConflict),
	}
	f.Final = f.Final && !metFullDisk
	if errors.Is(err, link.ErrUnreachable) {
		f.Unreachable, f.RetryAfter = true, link.PingEvery
	}
	if w.SaveFailure(f) != nil {
		r.unsaved[w.Number] = f
	}
}
