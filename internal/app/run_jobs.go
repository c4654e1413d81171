package app

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// The actions that only a run takes.
const (
	actionDeliver  gate.Action = "deliver"
	actionEndAgent gate.Action = "end agent"
	actionStop     gate.Action = "stop"     // a rival has won
	actionRetry    gate.Action = "retry"    // it is gone or silent
	actionCarryOn  gate.Action = "carry on" // it is stalled on an error

	actionFeedback     gate.Action = "feedback"      // CI has failed, or people have commented
	actionResolveBase  gate.Action = "resolve base"  // its pull request conflicts
	actionResolveTaken gate.Action = "resolve taken" // someone else's commit on its branch conflicts
)

// A job is one step that a run takes for a worker.
type job struct {
	action   gate.Action
	worker   *ledger.Worker
	review   *ledger.Worker // the worker's paired review, or nil
	retryKey string         // as it was when the job began
	// isShortcut marks a delivery of work that has no verdict yet, or of several workers at once. If that fails, the
	// worker is verified and delivered by itself, which gives it a verdict and an error of its own.
	isShortcut bool
}

type jobResult struct {
	job
	err error
}

// A failure is a job that ended in an error.
type failure struct {
	jobResult
	// retryAt is set if the cause may pass. Other jobs are not tried again until their retry key changes.
	retryAt   time.Time
	isAwaited bool // the run does not end before that
	repeats   int  // how often it has failed before
}

// takesSlot reports whether the job sets an agent to work.
func (j job) takesSlot() bool {
	switch j.action {
	case "", gate.Verify, gate.Accept, actionDeliver, actionEndAgent, actionStop:
		return false
	}
	return true
}

// beginJobs carries out the jobs in the background. With --batch, the deliveries among them go together.
func (r *run) beginJobs(ctx context.Context, jobs []job) {
	var deliveries []job
	for _, j := range jobs {
		switch {
		case j.action != actionDeliver:
			r.background.Go(func() { r.post(ctx, news{ended: []jobResult{{j, r.do(ctx, j)}}}) })
		case r.options.Batch:
			deliveries = append(deliveries, j)
		default:
			r.background.Go(func() { r.post(ctx, news{ended: r.deliver(ctx, []job{j})}) })
		}
	}
	if len(deliveries) > 0 {
		r.background.Go(func() { r.post(ctx, news{ended: r.deliver(ctx, deliveries)}) })
	}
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
		return r.rework(ctx, w, w.Verdict(), r.options.Unattended)
	case gate.Relaunch:
		return r.relaunch(ctx, w)
	case gate.RerunReview:
		return r.rerunReview(ctx, w)
	case gate.SendFindings:
		return r.sendFindings(ctx, j.review, w)
	case gate.Merge:
		return r.handBackConflict(ctx, w)
	case actionRetry:
		return r.retry(ctx, w)
	case actionCarryOn:
		return r.carryOn(ctx, w)
	case actionFeedback:
		return r.sendFeedback(ctx, w)
	case actionResolveBase:
		return r.resolveBase(ctx, w)
	case actionResolveTaken:
		return r.resolveTaken(ctx, w)
	case actionStop:
		_, err := r.stop(ctx, []*ledger.Worker{w}, true, "")
		return err
	case actionEndAgent:
		return panes.EndAgent(ctx, w.WorkerDir)
	}
	return unlessRejected(w, r.verifyAndAccept(ctx, w))
}

func (r *run) verifyAndAccept(ctx context.Context, w *ledger.Worker) error {
	if _, err := r.Verify(ctx, w, verify.Options{}); err != nil {
		return err
	}
	_, err := r.Accept(ctx, w, false)
	return err
}

// unlessRejected drops the error for work that has failed. The new verdict is in the record, and the next pass sends it
// back.
func unlessRejected(w *ledger.Worker, err error) error {
	if errors.Is(err, verify.ErrRejected) && w.Load().State() == ledger.Rejected {
		return nil
	}
	return err
}
