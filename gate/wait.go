// Package gate waits for workers. What it answers is a function of the ledger, so it misses no report, consumes none,
// and can be killed and run again. It starts no worker.
package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// malformedGrace is how long a malformed report may be a file that is still being written.
const malformedGrace = time.Second

// A Query says which workers a gate waits for, and what releases it.
type Query struct {
	decide.Conditions
	Rework bool     // verify, and send failing work back
	All    bool     // wait until every worker is released
	Names  []string // if empty, the caller's workers that have started and are open
	Except []string
	Caller *ledger.WorkerDir // nil unless the caller is a worker
	Notify notice.Func
}

// Result is how a wait ended.
type Result struct {
	Outcome   decide.Outcome
	Target    *ledger.Worker // the worker that has the outcome; nil for Timeout, Message and Empty
	Verdict   *worker.Verdict
	Job       *decide.Job      // with Rework, what the caller must do before it waits again
	VerifyErr error            // why there is no verdict, if one was wanted
	Waiting   []*ledger.Worker // the other workers, except those in Released
	Released  []*ledger.Worker // under All, the workers that are released so far
}

// A Gate waits for workers. Wait can be called again after the caller has done what was due.
type Gate struct {
	Query
	ledger      *ledger.Ledger
	watch       *ledger.Watch
	targets     []ledger.WorkerDir
	groups      []worker.Group  // those that were named, each of which counts as one worker
	warnedFiles map[string]bool // the malformed reports that the user was told of

	mu            sync.Mutex
	verifications map[int]*verification // by worker number
	hasNewVerdict bool                  // a verification has ended since the last evaluation
	wake          context.CancelFunc
}

// A verification is this gate's own verification of one report. A verdict from before the gate began may be stale.
type verification struct {
	reportID string
	verdict  *worker.Verdict
	err      error
}

// A finding is the result of evaluating one worker.
type finding struct {
	decide.Event
	job       *decide.Job
	worker    *ledger.Worker
	verdict   *worker.Verdict
	verifyErr error
}

// New returns a gate on the query's workers. It fails at once if a name is wrong.
func New(l *ledger.Ledger, q Query) (*Gate, error) {
	q.Verify = q.Verify || q.Rework
	g := &Gate{
		Query: q, ledger: l, watch: ledger.NewWatch(),
		warnedFiles: map[string]bool{}, verifications: map[int]*verification{},
	}
	return g, g.chooseTargets()
}

// Close releases the gate's watcher.
func (g *Gate) Close() { g.watch.Close() }

// Wait returns the first outcome. The context's deadline gives Timeout.
func (g *Gate) Wait(ctx context.Context) (Result, error) {
	if len(g.targets) == 0 {
		return Result{Outcome: decide.Empty}, nil
	}
	g.watch.Refresh()
	for {
		result, err := g.waitOnce(ctx)
		if err != nil || result.Outcome != "" {
			return result, err
		}
	}
}

// waitOnce evaluates the workers. If there is no outcome, it sleeps until there may be one.
func (g *Gate) waitOnce(ctx context.Context) (Result, error) {
	sleep, wake := context.WithCancel(ctx)
	defer wake()
	ctxErr := ctx.Err()
	if ctxErr != nil {
		g.watch.Refresh() // a report that came in time counts, even if its file event has not arrived
	}
	result, alarm, err := g.evaluateAll(ctx, wake)
	if err != nil || result.Outcome != "" {
		return result, err
	}
	if errors.Is(ctxErr, context.DeadlineExceeded) {
		result.Outcome = decide.Timeout
		return result, nil
	}
	if !alarm.IsZero() {
		defer time.AfterFunc(time.Until(alarm), wake).Stop()
	}
	_ = g.watch.Wait(sleep) // its only error is cancellation, which the next pass handles
	return result, ctxErr
}

// evaluateAll evaluates each worker once. The alarm, if not zero, is when an outcome will arise with no change on disk.
func (g *Gate) evaluateAll(ctx context.Context, wake context.CancelFunc) (result Result, alarm time.Time, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hasNewVerdict {
		g.watch.Refresh() // so that the result's worker has the verdict too
	}
	g.wake, g.hasNewVerdict = wake, false

	now := time.Now()
	var findings []finding
	for _, w := range g.Targets() {
		if w.LoadErr != nil {
			return result, alarm, w.LoadErr
		}
		findings = append(findings, g.evaluate(ctx, w, now))
	}
	var earliest, lastReleased finding
	for _, found := range g.onePerGroup(findings) {
		w := found.worker
		switch {
		case g.All && found.Outcome == decide.Released:
			result.Released = append(result.Released, w)
			if !found.At.Before(lastReleased.At) {
				lastReleased = found
			}
			continue
		case found.Outcome == "":
			alarm = worker.Earliest(alarm, found.At)
		case earliest.Outcome == "" || found.At.Before(earliest.At):
			earliest = found
		}
		result.Waiting = append(result.Waiting, w)
	}
	if len(result.Waiting) == 0 {
		earliest = lastReleased
	}
	if g.callerHasMessageBefore(earliest.Event) {
		earliest = finding{Event: decide.Event{Outcome: decide.Message}}
	}
	isLastPass := earliest.Outcome != "" || ctx.Err() != nil
	g.warnOfMalformed(slices.Concat(result.Waiting, result.Released), isLastPass)

	result.Outcome, result.Target, result.Job = earliest.Outcome, earliest.worker, earliest.job
	result.Verdict, result.VerifyErr = earliest.verdict, earliest.verifyErr
	result.Waiting = slices.DeleteFunc(result.Waiting, func(w *ledger.Worker) bool { return w == result.Target })
	return result, alarm, nil
}

// callerHasMessageBefore reports whether the calling worker has a queued message that is older than the event.
// It cannot be typed while the caller is in this gate.
func (g *Gate) callerHasMessageBefore(event decide.Event) bool {
	if g.Caller == nil {
		return false
	}
	queue := g.watch.Load(*g.Caller).Queue
	if len(queue) == 0 {
		return false
	}
	return event.Outcome == "" || queue[0].QueuedAt.Before(event.At)
}

// evaluate applies the conditions to a worker, with this gate's own verdict. It starts a verification that is due.
func (g *Gate) evaluate(ctx context.Context, w *ledger.Worker, now time.Time) finding {
	found := finding{worker: w}
	isVerifying := false
	if v := g.verifications[w.Number]; v != nil && v.reportID == w.FinalID() {
		found.verdict, found.verifyErr = v.verdict, v.err
		isVerifying = v.verdict == nil && v.err == nil
	}
	found.Event = g.Evaluate(&w.Facts, found.verdict, now)
	if found.Outcome == decide.WorkerGone && w.Restarting {
		return finding{worker: w, Event: decide.Event{At: now.Add(worker.RestartPoll)}}
	}
	if found.Outcome != decide.VerifyDue {
		found.job = g.jobFor(found, now)
		return found
	}
	if found.verifyErr != nil {
		found.Outcome = decide.Inconclusive
		return found
	}
	if !isVerifying {
		v := &verification{reportID: w.FinalID()}
		g.verifications[w.Number] = v
		g.Notify.Progressf("%s: verifying", w.Name)
		go g.verify(ctx, w, v)
	}
	return finding{worker: w}
}

// reworkPolicy is what a gate with Rework does unasked.
var reworkPolicy = decide.Policy{Only: []decide.Action{decide.Rework, decide.Notify, decide.Relaunch, decide.SendFindings}}

// jobFor returns the job that sends a worker back instead of ending the wait with its outcome, or nil.
func (g *Gate) jobFor(found finding, now time.Time) *decide.Job {
	if !g.Rework || !slices.Contains([]decide.Outcome{decide.Rejected, decide.Inconclusive, decide.WorkerGone, decide.Failed}, found.Outcome) {
		return nil
	}
	w := *found.worker
	w.Checking = false // this gate has its verdict, whoever else is verifying
	policy, wave := reworkPolicy, g.watch.WaveOf([]*ledger.Worker{&w})
	policy.Began = now
	driven := &w.Facts
	if work := wave.PairOf(driven).Work; work != nil && found.Outcome == decide.Failed {
		driven = work
	}
	if jobs := decide.Decide(decide.Facts{Workers: []*worker.Facts{driven}, Wave: wave}, policy, now).Begin; len(jobs) > 0 {
		return &jobs[0]
	}
	return nil
}

func (g *Gate) verify(ctx context.Context, w *ledger.Worker, v *verification) {
	verdict, err := verify.Run(ctx, w, verify.Options{Recheck: g.Rework})
	isLost := errors.Is(err, link.ErrUnreachable)
	if isLost {
		select { // meanwhile the link finds out whether the machine is unreachable
		case <-time.After(link.PingEvery):
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	v.verdict, v.err = verdict, err
	if isLost {
		v.reportID = "" // it is verified again once it can be
	}
	g.hasNewVerdict = true
	g.wake()
}

func (g *Gate) warnOfMalformed(workers []*ledger.Worker, isLastPass bool) {
	for _, w := range workers {
		for _, file := range w.Malformed {
			mayBeHalfWritten := !isLastPass && time.Since(file.At) <= malformedGrace
			if g.warnedFiles[file.Path] || mayBeHalfWritten {
				continue
			}
			g.warnedFiles[file.Path] = true
			g.Notify.Warnf("%s: %s is not a report: %s", w.Name, file.Path, file.Reason)
		}
	}
}
