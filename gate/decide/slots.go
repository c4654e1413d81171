package decide

import (
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

const (
	// turnGrace is how long a worker that has reported keeps its slot, while its turn or its process runs on.
	turnGrace = 5 * time.Second
	// slotPoll is how soon a run looks again for a slot that a worker outside the run may have freed.
	slotPoll = 5 * time.Second
)

// takeStart is take for a waiting worker.
func (d *decision) takeStart(w *worker.Facts, step Step) (Action, Reason) {
	if d.isPastBreak(w) {
		return "", Reason{Cause: PastBreak, Other: d.Wave.Get(d.BreakAt)}
	}
	if step.Action != Start {
		for _, number := range d.Wave.WaitsFor(w) {
			if !d.isDriven(number) {
				return "", Reason{Cause: OutsideRun, Other: d.Wave.Get(number)}
			}
		}
		return "", Reason{Cause: OtherWorker, Other: step.Worker}
	}
	if work := d.Wave.Get(w.Spec.Subject); work != nil && work.UntoldCause() != "" && len(d.Only) == 0 {
		return "", Reason{Cause: OtherWorker, Other: work} // it may yet put its tests back
	}
	for _, number := range w.Predecessors(d.Wave.Get) {
		// A predecessor that is still to land is accepted already, and may yet be sent back.
		before := d.Wave.Get(number)
		job, isRunning := d.Running[number]
		if (isRunning && job.Action != EndAgent) || (d.isToLand(before) && d.isDriven(number) && d.failureOf(before, Land) == nil) {
			return "", Reason{Cause: OtherWorker, Other: before}
		}
	}
	if w.Spec.NeedsHuman() && !d.Yes && !d.Confirmed[w.Number] {
		return "", Reason{Cause: Unconfirmed}
	}
	return Start, Reason{}
}

func (d *decision) isDriven(number int) bool {
	_, found := slices.BinarySearchFunc(d.Workers, number, func(w *worker.Facts, number int) int { return w.Number - number })
	return found
}

// isPastBreak reports whether a session-break keeps the worker from starting in this run.
func (d *decision) isPastBreak(w *worker.Facts) bool {
	if d.BreakAt == 0 || w.Spec.Subject != 0 {
		return false
	}
	return w.Number > d.BreakAt || d.Wave.Get(d.BreakAt).Closed()
}

// fillsSlot reports whether a worker, for which the action is due, counts against Jobs. It does while it is checked and
// landed, so that a rework need not wait for a slot, and idle agents do not pile up behind a slow check. Those that wait
// for a batch must pile up.
func (d *decision) fillsSlot(w *worker.Facts, action Action) bool {
	job, isRunning := d.Running[w.Number]
	if isRunning {
		action = job.Action
	}
	if (isRunning && action.setsAgentToWork()) || action == Verify || (action.Lands() && !d.Batch) {
		return true
	}
	if action == Prune || (action == EndAgent && d.isToPrune(w)) {
		return true // the next worker can reuse its worktree
	}
	atWork, until := d.atWork(w)
	d.wakeAt(until)
	return atWork || d.waitsInSlot(w)
}

// atWork reports whether the worker's agent is at work. If that ends by itself at some time, it returns that too.
func (d *decision) atWork(w *worker.Facts) (atWork bool, until time.Time) {
	if w.Restarting {
		return true, d.now.Add(worker.RestartPoll)
	}
	if !w.Live || w.LoadErr != nil || w.Unreachable {
		return false, time.Time{}
	}
	if final := w.Final(); final != nil {
		until = final.At.Add(turnGrace)
		atWork = w.Launch.Activity == worker.Busy && d.now.Before(until)
	} else {
		event := d.evaluate(w)
		atWork, until = event.Outcome == "", event.At
	}
	if !atWork {
		return false, time.Time{}
	}
	return true, until
}

// holdBack says why a job that is due cannot begin beside those that are running, or are in the plan already.
func (d *decision) holdBack(job Job) (why Reason, isHeld bool) {
	w := job.Worker
	if freesRoom := job.Action == Prune || job.Action == EndAgent || job.Action == Stop; d.FullDisk.Lasts && !freesRoom {
		return Reason{Cause: DiskFull, Passes: true}, true
	}
	if !job.Action.setsAgentToWork() {
		return d.awaitTurn(job)
	}
	keepsItsSlot := (job.Action == CarryOn || job.Action == HearIssue) && d.hasSlot[w.Number]
	isNewWork := job.Action == Start
	switch fullUntil := d.FullAt[w.Spec.Machine].Add(slotPoll); {
	case d.TokenBudget > 0 && d.Tokens >= d.TokenBudget:
		return Reason{Cause: OverBudget, Until: d.RenewsAt}, true
	case d.Jobs == 0:
	case len(d.hasSlot) >= d.Jobs && !keepsItsSlot:
		return Reason{Cause: NoSlot}, true
	case isNewWork && len(d.hasSlot) > 0 && d.isBaseRed:
		return Reason{Cause: NoSlot}, true
	case isNewWork && w.Spec.Subject == 0 && d.now.Before(fullUntil):
		return Reason{Cause: MachineFull, Passes: d.awaitsOutsideSlot(), Until: fullUntil}, true
	case isNewWork && d.agentsAtLimit()[w.Spec.Agent]:
		return Reason{Cause: UsageLimit}, true
	}
	return Reason{}, false
}

// awaitsOutsideSlot reports whether a machine's slot may come free with no person's help. One that is held by a worker
// of the run which needs a person will not.
func (d *decision) awaitsOutsideSlot() bool {
	return d.IsPatient() && !slices.ContainsFunc(d.Workers, func(w *worker.Facts) bool { return w.Live && !w.Closed() })
}

// agentsAtLimit returns the agents that a worker has found at a usage limit.
func (d *decision) agentsAtLimit() map[string]bool {
	if d.atLimit == nil {
		d.atLimit = map[string]bool{}
		for _, w := range d.Workers {
			if w.Live && w.AtUsageLimit(d.now) {
				d.atLimit[w.Spec.Agent] = true
				d.wakeAt(w.Launch.ResetsAt)
			}
		}
	}
	return d.atLimit
}
