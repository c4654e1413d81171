package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// slowDelivery is how long a delivery may take before the work that waits for it is verified meanwhile.
const slowDelivery = 2 * time.Second

// A delivery is what a run does with work that has passed. A worker for which none is due is only accepted.
type delivery struct {
	// movesBase keeps deliveries to one at a time, because landings that race would each make the others check again.
	movesBase bool
	// isDue reports whether the worker's work is still to be delivered. It is asked often, and must be quick.
	isDue func(*ledger.Worker) bool
	// send verifies the workers' work, accepts it and delivers it. It gets one worker, unless the run has --batch.
	send func(context.Context, []*ledger.Worker) error
}

// deliveryFor returns the delivery that the options ask for.
func (a *App) deliveryFor(o RunOptions) delivery {
	if o.PR {
		return a.pullRequests(o)
	}
	if !o.Land {
		return delivery{isDue: func(*ledger.Worker) bool { return false }}
	}
	return delivery{movesBase: true, isDue: isDueToLand, send: func(ctx context.Context, workers []*ledger.Worker) error {
		_, err := a.Land(ctx, workers, land.Options{Batch: o.Batch})
		return err
	}}
}

func isDueToLand(w *ledger.Worker) bool {
	return gate.ProducesCommit(w) && (!w.Closed() || isUnlanded(w)) && w.UndoneLanding == nil
}

// deliver carries out delivery jobs together.
func (r *run) deliver(ctx context.Context, jobs []job) []jobResult {
	workers := make([]*ledger.Worker, len(jobs))
	for i, j := range jobs {
		workers[i] = j.worker
	}
	err := r.delivery.send(ctx, workers)
	results := make([]jobResult, len(jobs))
	for i, j := range jobs {
		results[i] = jobResult{j, unlessRejected(j.worker, err)}
		hasVerdict := errors.Is(err, verify.ErrInconclusive) && j.isShortcut && j.worker.Load().Verdict() != nil
		if hasVerdict && len(jobs) == 1 {
			results[i].err = nil // the record says why
		}
	}
	return results
}

// isDue reports whether the run is still to deliver the worker's work, and need not wait for a merge to do so.
func (s *schedule) isDue(w *ledger.Worker) bool {
	winner := s.winners[w.Spec.Group]
	return s.delivery.isDue(w) && !s.awaitsMerge(w) && (winner == nil || winner.Number == w.Number)
}

// maySkipVerify reports whether work that is due to be verified can go straight to its delivery, which verifies it.
// That saves a run of the checks on a base that is about to move.
func (s *schedule) maySkipVerify(w *ledger.Worker, now time.Time) bool {
	isUnchecked := w.Verdict() == nil && !w.Checking
	if !isUnchecked || w.Spec.Review || !s.isDue(w) || !s.mayTakeShortcut(w) {
		return false
	}
	return s.options.Batch || s.deliveringSince.IsZero() || now.Sub(s.deliveringSince) < slowDelivery
}

func (s *schedule) mayTakeShortcut(w *ledger.Worker) bool {
	key, hasFailed := s.noShortcut[w.Number]
	return !hasFailed || key != s.retryKey(w)
}

// queueDeliveries returns the due jobs, without the deliveries that must wait for their turn.
func (s *schedule) queueDeliveries(due []job, now time.Time, next *pass) (jobs []job) {
	var ready []job
	for _, j := range due {
		if j.action != actionDeliver {
			jobs = append(jobs, j)
		} else if inTurn, _ := s.atWork(j.worker, now); !inTurn || !j.isShortcut {
			ready = append(ready, j)
		}
	}
	if !s.delivery.movesBase {
		return append(jobs, ready[:min(len(ready), max(s.options.Jobs-s.deliveriesUnderWay(), 0))]...)
	}
	if len(ready) > 0 && s.deliveringSince.IsZero() {
		s.deliveringSince = now
		jobs = append(jobs, s.nextDelivery(ready)...)
	}
	if slowAt := s.deliveringSince.Add(slowDelivery); slowAt.After(now) {
		next.wakeAt(slowAt)
	}
	return jobs
}

// nextDelivery returns the first of the ready jobs, or with --batch all that may go together.
func (s *schedule) nextDelivery(ready []job) []job {
	batch := slices.DeleteFunc(slices.Clone(ready), func(j job) bool { return !s.mayTakeShortcut(j.worker) })
	if !s.options.Batch || len(batch) < 2 {
		return ready[:1]
	}
	for i := range batch {
		batch[i].isShortcut = true
	}
	return batch
}

func (s *schedule) deliveriesUnderWay() (count int) {
	for _, j := range s.running {
		if j.action == actionDeliver {
			count++
		}
	}
	return count
}
