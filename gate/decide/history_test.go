package decide

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wavedeck/wavedeck/internal/apperr"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Whatever agents and people do, and however often the run is killed, each decision acts, waits for something that it
// names, or ends. Nothing is published twice, or after it was stopped. Left in peace, the run ends.
func TestRandomHistories(t *testing.T) {
	for name, goal := range map[string]Goal{"accept": ToAccept, "land": ToLand, "pull request": ToPullRequest} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			h := newHistory(t, goal)
			for range rapid.IntRange(0, 150).Draw(t, "events") {
				h.disturb()
			}
			h.isCalm = true
			for range 500 {
				if plan := h.decide(); plan.IsOver() {
					return
				} else if !h.endJob() && !h.endTurn() && len(plan.Begin) == 0 {
					h.now = plan.WakeAt
				}
			}
			t.Fatal("the run does not end")
		}))
	}
}

// A history is a wave in memory, with stand-ins for the jobs of a run.
type history struct {
	*rapid.T
	Facts
	policy    Policy
	now       time.Time
	isCalm    bool           // jobs succeed, and agents do their work
	published map[string]int // by brief, the worker whose work reached the goal
}

func newHistory(t *rapid.T, goal Goal) *history {
	h := &history{T: t, now: time.Now().Add(time.Hour), published: map[string]int{}}
	h.policy = Policy{
		Goal: goal, Jobs: rapid.IntRange(1, 3).Draw(t, "jobs"), Backoff: time.Second, Prune: rapid.Bool().Draw(t, "prune"),
		Batch: goal == ToLand && rapid.Bool().Draw(t, "batch"), Unattended: rapid.Bool().Draw(t, "unattended"),
	}
	var earlier [][]int
	for brief := range rapid.IntRange(1, 4).Draw(t, "briefs") {
		var after, numbers []int
		if brief > 0 && h.chance(2) {
			after = rapid.SampledFrom(earlier).Draw(t, "after")
		}
		rivals, hasReview, first := rapid.IntRange(1, 2).Draw(t, "rivals"), h.chance(3), len(h.Workers)+1
		for range rivals {
			w := h.add(fmt.Sprint("brief ", brief), is.WaitsFor(after...))
			numbers = append(numbers, w.Number)
			if rivals > 1 {
				w.Spec.Group = worker.Group{Name: w.Spec.Title, First: first}
			}
			if w.Spec.Review = hasReview; hasReview {
				h.add("", is.ReviewOf(w.Number))
			}
		}
		earlier = append(earlier, numbers)
	}
	h.restart()
	return h
}

func (h *history) add(title string, step is.Step) *worker.Facts {
	w := is.New(len(h.Workers)+1, fmt.Sprint("w", len(h.Workers)+1), step)
	w.Spec.Title = title
	h.Workers = append(h.Workers, w)
	return w
}

// chance is true one time in n, and never once the history is calm.
func (h *history) chance(n int) bool {
	return !h.isCalm && rapid.IntRange(1, n).Draw(h.T, "chance") == n
}

// restart kills the run, which loses all that is not stored.
func (h *history) restart() {
	h.now = h.now.Add(time.Millisecond)
	h.Running, h.Verified, h.policy.Began = map[int]Job{}, map[int]bool{}, h.now
}

func (h *history) disturb() {
	h.Wave = worker.NewWave(h.Workers...)
	w := rapid.SampledFrom(h.Workers).Draw(h.T, "worker")
	switch event := rapid.IntRange(0, 59).Draw(h.T, "event"); {
	case event < 18:
		h.decide()
	case event < 36:
		h.endJob()
	case event < 48:
		h.endTurn()
	case event < 52:
		h.now = h.now.Add(time.Second)
	case event < 54:
		h.restart()
	case event == 54 && w.Live:
		is.Exited(w)
	case event == 55:
		is.Stopped(w)
	case event == 56 && w.Closed():
		w.Live, w.PrunedAt = false, time.Now()
	case event == 57 && w.IsPushed() && w.HasPull(worker.PullOpen):
		w.Pushed.Pull.State, w.Current().Landed = worker.PullMerged, &worker.Landing{At: time.Now()}
	case event > 57 && w.State() == worker.Verified && w.ProducesCommit() && h.published[w.Spec.Title] == 0: // by hand
		h.accept(w)
		w.Current().Landed, h.published[w.Spec.Title] = &worker.Landing{At: time.Now()}, w.Number
	}
}

// decide begins the jobs of a new plan, and checks that plan.
func (h *history) decide() Plan {
	h.Wave = worker.NewWave(h.Workers...)
	plan := Decide(h.Facts, h.policy, h.now)
	if again := Decide(h.Facts, h.policy, h.now); again.String() != plan.String() {
		h.Fatalf("the same facts gave %q and %q", plan, again)
	}
	reasons := map[int]Reason{}
	for _, why := range plan.Waiting {
		reasons[why.Worker.Number] = why
	}
	for _, job := range plan.Begin {
		h.checkJob(job)
		h.Running[job.Worker.Number], reasons[job.Worker.Number] = job, Reason{Worker: job.Worker, Cause: JobUnderWay}
	}
	if len(reasons) != len(h.Workers) || len(plan.Begin)+len(plan.Waiting) != len(h.Workers) {
		h.Fatalf("the plan does not name each worker once: %+v", plan)
	}
	for _, why := range plan.Waiting {
		h.checkReason(why, reasons, plan)
	}
	return plan
}

func (h *history) checkJob(job Job) {
	w := job.Worker
	if _, isRunning := h.Running[w.Number]; isRunning || w.Pruned() {
		h.Fatalf("%s begins for %s, which is pruned or has a job", job.Action, w.Name)
	}
	if !job.Action.Lands() {
		return
	}
	if by := h.published[w.Spec.Title]; by != 0 || !w.StoppedAt.IsZero() {
		h.Fatalf("%s lands, though it is stopped or its brief was published by w%d", w.Name, by)
	}
	ahead := 0
	for _, other := range h.Running {
		if other.Action.Lands() && other.Worker.Spec.Title == w.Spec.Title {
			h.Fatalf("the rivals %s and %s land at once", w.Name, other.Worker.Name)
		}
		if other.Action.Lands() {
			ahead++
		}
	}
	if h.policy.Goal == ToLand && !h.policy.Batch && (ahead > 1 || ahead == 1 && !h.Running[job.Behind].Action.Lands()) {
		h.Fatalf("%s races with %d other landings", w.Name, ahead)
	}
}

// checkReason follows a wait to its root, which must be something that will happen, or something for a person.
func (h *history) checkReason(why Reason, reasons map[int]Reason, plan Plan) {
	w := why.Worker
	for hops := 0; why.Cause == OtherWorker; hops++ {
		if why.Other == nil || hops > len(reasons) {
			h.Fatalf("%s waits for nobody, or in a circle", w.Name)
		}
		why = reasons[why.Other.Number]
	}
	root := why.Worker
	switch {
	case why.Cause == "":
		h.Fatalf("%s waits, and the plan does not say why", w.Name)
	case why.Cause == Finished && !root.Closed():
		h.Fatalf("%s is %s, and counts as finished", root.Name, root.State())
	case why.Cause == Finished && h.policy.Goal == ToLand && root.ProducesCommit() && root.ReservesScope() && h.Wave.WinningRival(root) == nil:
		h.Fatalf("%s counts as finished, and has not landed", root.Name)
	case plan.IsOver() && h.policy.Prune && why.Cause == Finished && root.State() == worker.Landed && !root.Pruned() && !root.Spec.Review:
		h.Fatalf("the run ends, and %s is not pruned", root.Name)
	case (why.Cause == NoSlot || why.Cause == LandingQueue) && plan.IsOver():
		h.Fatalf("the run ends while %s waits for its turn", root.Name)
	case why.Cause == NeedsOwner && (why.Outcome == "" || why.Outcome == Released || why.Outcome == VerifyDue):
		h.Fatalf("%s is %s, and is left with the outcome %q", root.Name, root.State(), why.Outcome)
	case why.Passes && why.Cause != JobUnderWay && root.State() != worker.Working && !plan.WakeAt.After(h.now):
		h.Fatalf("%s waits (%s), and nothing will wake the run", root.Name, why.Cause)
	}
}

// endTurn has an agent at work report. It returns false if there is none.
func (h *history) endTurn() bool {
	i := slices.IndexFunc(h.Workers, func(w *worker.Facts) bool { return w.State() == worker.Working })
	switch {
	case i < 0:
		return false
	case h.chance(5):
		rapid.SampledFrom([]is.Step{is.Failed, is.Failed, is.Blocked, is.Silent}).Draw(h.T, "turn")(h.Workers[i])
	default:
		is.Done(h.Workers[i])
	}
	return true
}

// endJob ends a running job. It returns false if there is none.
func (h *history) endJob() bool {
	if len(h.Running) == 0 {
		return false
	}
	job := h.Running[rapid.SampledFrom(slices.Sorted(maps.Keys(h.Running))).Draw(h.T, "job")]
	w := job.Worker
	delete(h.Running, w.Number)
	if h.chance(5) {
		w.LastFailure = &worker.Failure{
			Action: string(job.Action), Work: w.Progress(), At: h.now, Kind: apperr.Machine, Final: h.chance(8),
			Count: FailuresInARow(w, job.Action, h.policy.Began) + 1,
		}
		return true
	}
	w.LastFailure = nil
	if isOvertaken := w.Pruned() || !w.StoppedAt.IsZero() || w.State() == worker.Landed; !isOvertaken || job.Action == EndAgent || job.Action == Prune {
		h.do(job.Action, w)
	}
	return true
}

func (h *history) do(action Action, w *worker.Facts) {
	kinds := map[Action]worker.MessageKind{Merge: worker.MessageMerge, RerunReview: worker.MessageReview}
	switch action {
	case Stop:
		is.Stopped(w)
	case Prune:
		w.PrunedAt = time.Now()
	case EndAgent:
		if w.Live {
			is.Exited(w)
		}
	case Verify:
		h.verify(w)
	case Accept, Land, LandEarly:
		isTaken := h.published[w.Spec.Title] != 0 // by hand, while the job ran
		if h.verify(w) && !isTaken {
			h.accept(w)
			h.publish(action, w)
		}
	default:
		if kind := kinds[action]; kind != "" {
			is.Queued(kind)(w)
		} else if len(w.Queue) == 0 {
			is.Queued(worker.MessageRework)(w)
		}
		is.Working(w)
		if work := h.Wave.Get(w.Spec.Subject); work != nil {
			w.SubjectRound = work.RoundNumber()
		}
	}
}

// verify gives the work a verdict, and reports whether that is a pass.
func (h *history) verify(w *worker.Facts) bool {
	h.Verified[w.Number] = true
	verdict := is.Verified
	if h.chance(3) {
		verdict = rapid.SampledFrom([]is.Step{is.Rejected, is.Inconclusive, conflictWith(h.now.String())}).Draw(h.T, "verdict")
	}
	verdict(w)
	w.Current().Accepted = nil
	return w.State() == worker.Verified
}

func (h *history) accept(w *worker.Facts) {
	for _, member := range []*worker.Facts{w, h.Wave.PairOf(w).Review} {
		if member != nil && member.Final() != nil {
			member.Current().Accepted = &worker.Acceptance{At: time.Now()}
		}
	}
}

func (h *history) publish(action Action, w *worker.Facts) {
	if action == Accept {
		return
	}
	h.published[w.Spec.Title] = w.Number
	if h.policy.Goal == ToLand {
		w.Current().Landed = &worker.Landing{At: time.Now()}
		return
	}
	w.Pushed = &worker.Pushed{Pull: &worker.PullRequest{State: worker.PullOpen, Head: "head", CI: worker.CI{Checks: worker.ChecksPass}}}
	w.Pushed.Head, w.Pushed.Pushes = "head", []worker.Push{{Commit: "head", Round: w.RoundNumber()}}
}
