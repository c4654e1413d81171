// Package workertest builds workers in memory, for table tests of the decisions that are made from a record.
package workertest

import (
	"fmt"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// Tree is the tree of a worker's verdicts.
const Tree = "tree"

// A Step is one thing that happens to a worker.
type Step func(*worker.Facts)

// New returns a waiting worker on the base main, with one check and two attempts, after the given steps.
func New(number int, name string, steps ...Step) *worker.Facts {
	now := time.Now()
	w := &worker.Facts{Label: worker.Label{Number: number, Name: name}, SeenAt: now}
	w.CreatedAt = now
	w.Spec = worker.Spec{
		Title: "Goal of " + name, BaseBranch: "main",
		FixedKeys: worker.FixedKeys{Agent: "scripted"},
		TaskKeys:  worker.TaskKeys{Kind: worker.KindImpl, Check: []string{"true"}, Attempts: 2},
	}
	return After(w, append([]Step{Queued(worker.MessageBrief)}, steps...)...)
}

// After applies further steps to a worker.
func After(w *worker.Facts, steps ...Step) *worker.Facts {
	for _, step := range steps {
		step(w)
	}
	return w
}

func all(steps ...Step) Step { return func(w *worker.Facts) { After(w, steps...) } }

// Queued queues a message.
func Queued(kind worker.MessageKind) Step {
	return func(w *worker.Facts) {
		w.Messages++
		w.Queue = append(w.Queue, worker.Message{ID: w.Messages, Kind: kind, QueuedAt: time.Now()})
	}
}

// Working has the agent take the oldest queued message.
func Working(w *worker.Facts) {
	now := time.Now()
	if round := w.Current(); round != nil {
		round.Finals = w.Reports
	}
	w.Rounds = append(w.Rounds, worker.Round{Message: w.Queue[0], TypedAt: now, OpenedAt: now, StartedAt: now})
	w.Queue, w.Reports, w.Live, w.Fork = w.Queue[1:], nil, true, "fork"
	w.Launch = &worker.Launch{
		Token: "first", At: w.CreatedAt.Add(-time.Hour), Agent: worker.Process{PID: 1}, Activity: worker.Busy, Since: now,
	}
}

// Reported has a waiting or working worker end its turn with a report.
func Reported(status worker.Status, note string) Step {
	return func(w *worker.Facts) {
		if len(w.Queue) > 0 {
			Working(w)
		}
		id := fmt.Sprint(len(w.Rounds), ".", len(w.Reports))
		fields := worker.ReportFields{Status: status, Note: note}
		w.Reports = append(w.Reports, worker.Report{ReportFields: fields, ID: id, At: time.Now()})
		w.Launch.Activity = worker.Idle
	}
}

// Judged has the worker report done, and gives that a verdict which one step decides.
func Judged(result worker.Result, step worker.StepName, detail string) Step {
	return all(Done, func(w *worker.Facts) {
		w.Current().Verdict = &worker.Verdict{
			Snapshot: worker.Snapshot{Tree: Tree}, Merged: Tree, Key: w.FinalID(), Report: w.FinalID(), At: time.Now(),
			Result: result, Steps: []worker.VerdictStep{{Name: step, Result: result, Detail: detail}},
		}
	})
}

// The steps that take a waiting or working worker to the state of the same name.
var (
	Done         = Reported(worker.StatusDone, "")
	Failed       = Reported(worker.StatusFailed, "no")
	Blocked      = Reported(worker.StatusBlocked, "which?")
	Verified     = Judged(worker.Pass, worker.StepCheck, "")
	Rejected     = Judged(worker.Fail, worker.StepCheck, "exit status 1\nmore")
	Inconclusive = Judged(worker.Inconclusive, worker.StepCheck, "killed")
	Accepted     = all(Verified, func(w *worker.Facts) { w.Current().Accepted = &worker.Acceptance{At: time.Now()} })
	Landed       = all(Accepted, func(w *worker.Facts) { w.Current().Landed = &worker.Landing{At: time.Now()} })
	Undone       = all(Accepted, func(w *worker.Facts) { w.UndoneLanding = &worker.Landing{Branch: "main"} })
)

// Shows has a working agent show something for the past minute.
func Shows(activity worker.Activity, detail string) Step {
	return func(w *worker.Facts) {
		w.Launch.Activity, w.Launch.Detail, w.Launch.Since = activity, detail, time.Now().Add(-time.Minute)
	}
}

// Silent has a working agent end its turn twice with no report.
func Silent(w *worker.Facts) { w.Launch.Activity, w.Current().SilentAt = worker.Idle, time.Now() }

// Exited ends the agent.
func Exited(w *worker.Facts) {
	w.Live, w.Launch.Exit = false, &worker.Exit{At: time.Now(), Reason: "exit status 1"}
}

// Stopped stops the worker.
func Stopped(w *worker.Facts) { w.Live, w.StoppedAt = false, time.Now() }

// Held puts a person at the pane of a worker that has reported.
func Held(w *worker.Facts) { w.Launch.HeldReport = w.FinalID() }

// Damaged makes the worker's record unreadable.
func Damaged(w *worker.Facts) { w.Record, w.LoadErr = worker.Record{}, os.ErrInvalid }

// NeedsReview sets the key "review".
func NeedsReview(w *worker.Facts) { w.Spec.Review = true }

// Reader makes the worker a reader.
func Reader(w *worker.Facts) { w.Spec.Kind = worker.KindReader }

// WaitsFor sets the key "after".
func WaitsFor(numbers ...int) Step { return func(w *worker.Facts) { w.Spec.After = numbers } }

// ReviewOf makes the worker the paired review of another. If it starts, it sees Tree in that worker's first round.
func ReviewOf(number int) Step {
	return func(w *worker.Facts) {
		w.Spec.Kind, w.Spec.Subject = worker.KindReview, number
		w.Reviewing, w.SubjectRound = &worker.Snapshot{Tree: Tree}, 1
	}
}

// Stored gives the facts a folder that does not exist, for code that takes a worker of the ledger.
func Stored(w *worker.Facts) *ledger.Worker {
	return (&ledger.Ledger{Home: os.DevNull, Key: "repo", Checkout: "/repo"}).WorkerOf(w)
}

// Conflicting has the worker report done, with work that conflicts with its base.
func Conflicting(w *worker.Facts) {
	Judged(worker.Fail, worker.StepMerge, "conflicts with main")(w)
	w.Verdict().Steps[0].Cause = worker.Conflict
}
