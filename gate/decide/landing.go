package decide

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// slowLanding is how long a landing may take before the work that waits for it is verified meanwhile.
const slowLanding = 2 * time.Second

// lacks reports whether the worker's work has yet to reach the goal.
func (g Goal) lacks(w *worker.Facts) bool {
	mayLand := w.ProducesCommit() && w.ReservesScope() && w.UndoneLanding == nil
	return mayLand && (g == ToLand || (g == ToPullRequest && isDueToPush(w)))
}

// isToLand reports whether the run is still to land the worker's work, and need not wait for a merge to do so.
func (d *decision) isToLand(w *worker.Facts) bool {
	return d.Goal.lacks(w) && d.unmergedPredecessor(w) == nil && d.Wave.WinningRival(w) == nil
}

// hasLost reports whether a rival's work has reached the goal in place of this worker's, or of the work that it reviews.
func (d *decision) hasLost(w *worker.Facts) bool {
	winner := d.Wave.WinningRival(cmp.Or(d.Wave.PairOf(w).Work, w))
	return winner != nil && !d.isToLand(winner)
}

// mayLandEarly reports whether work that is due to be verified can go straight to its landing, which verifies it. That
// saves a run of the checks on a base that is about to move. After any failure, the work is verified by itself first.
func (d *decision) mayLandEarly(w *worker.Facts) bool {
	if w.Spec.Review || !d.isToLand(w) || w.Failure() != nil {
		return false
	}
	if d.Batch || d.Goal != ToLand {
		return true
	}
	isQuick := true
	for _, job := range d.Running {
		if slowAt := job.Began.Add(slowLanding); job.Action.Lands() {
			d.wakeAt(slowAt)
			isQuick = isQuick && d.now.Before(slowAt)
		}
	}
	return isQuick
}

// awaitTurn is holdBack for a job that sets no agent to work.
func (d *decision) awaitTurn(job Job) (why Reason, isHeld bool) {
	w := job.Worker
	if job.Action != Accept && !job.Action.Lands() {
		return Reason{}, false
	}
	if atWork, until := d.atWork(w); atWork && job.Action == LandEarly {
		return Reason{Cause: AtWork, Passes: true, Until: until}, true
	}
	if winner := d.Wave.WinningRival(w); winner != nil {
		return Reason{Cause: OtherWorker, Other: winner}, true
	}
	var landings []Job
	for _, other := range slices.AppendSeq(slices.Clip(d.plan.Begin), maps.Values(d.Running)) {
		isRival := w.InGroup() && other.Worker.Spec.Group == w.Spec.Group
		if isRival && (other.Action == Accept || other.Action.Lands()) {
			return Reason{Cause: OtherWorker, Other: other.Worker}, true
		}
		if other.Action.Lands() {
			landings = append(landings, other)
		}
	}
	if job.Action == Accept || len(landings) == 0 || d.mayLandBeside(job, landings) {
		return Reason{}, false
	}
	if job.Action == LandEarly && d.Goal == ToLand && !d.Batch {
		d.wakeAt(landings[0].Began.Add(slowLanding))
	}
	return Reason{Cause: LandingQueue}, true
}

// mayLandBeside keeps landings on a branch to one job or batch at a time, and one job behind it, because those that race
// would each make the others check again. Pull requests move no base. Work that has failed to land goes alone, to get an error of its own.
func (d *decision) mayLandBeside(job Job, landings []Job) bool {
	if d.Goal == ToPullRequest {
		return len(landings) < d.Jobs
	}
	if !d.Batch {
		jumpsQueue := slices.ContainsFunc(d.plan.Waiting, func(r Reason) bool { return r.Cause == LandingQueue })
		return job.Action == LandEarly && len(landings) == 1 && !jumpsQueue && len(job.Worker.Spec.After) == 0
	}
	_, isUnderWay := d.Running[landings[len(landings)-1].Worker.Number]
	return !isUnderWay && job.Worker.Failure() == nil && landings[0].Worker.Failure() == nil
}

// settleLandings marks a landing that is behind another. It marks those of a batch as early ones, since its error is not
// any one worker's.
func (d *decision) settleLandings() {
	var batch []*Job
	ahead := 0
	for number, job := range d.Running {
		if job.Action.Lands() {
			ahead = number
		}
	}
	for i := range d.plan.Begin {
		switch job := &d.plan.Begin[i]; {
		case !job.Action.Lands():
		case d.Batch:
			batch = append(batch, job)
		case d.Goal == ToLand:
			job.Behind, ahead = ahead, job.Worker.Number
		}
	}
	for _, job := range batch {
		if len(batch) > 1 {
			job.Action = LandEarly
		}
	}
}
