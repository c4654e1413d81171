// Package workertest builds workers in memory, for table tests of the decisions that are made from a record.
package workertest

import (
	"fmt"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// Tree is the tree of a worker's verdicts.
const Tree = "tree"

// A Step is one thing that happens to a worker.
type Step func(*ledger.Worker)

// New returns a waiting worker on the base main, with one check and two attempts, after the given steps.
func New(number int, name string, steps ...Step) *ledger.Worker {
	now := time.Now()
	l := &ledger.Ledger{Home: os.DevNull, Key: "repo", Checkout: "/repo"}
	w := &ledger.Worker{WorkerDir: ledger.WorkerDir{Ledger: l, Number: number, Name: name}, SeenAt: now}
	w.CreatedAt = now
	w.Spec = ledger.Spec{
		Title: "Goal of " + name, BaseBranch: "main",
		FixedKeys: ledger.FixedKeys{Agent: "scripted"},
		TaskKeys:  ledger.TaskKeys{Kind: ledger.KindImpl, Check: []string{"true"}, Attempts: 2},
	}
	return After(w, append([]Step{Queued(ledger.MessageBrief)}, steps...)...)
}

// After applies further steps to a worker.
func After(w *ledger.Worker, steps ...Step) *ledger.Worker {
	for _, step := range steps {
		step(w)
	}
	return w
}

func all(steps ...Step) Step { return func(w *ledger.Worker) { After(w, steps...) } }

// Queued queues a message.
func Queued(kind ledger.MessageKind) Step {
	return func(w *ledger.Worker) {
		w.Messages++
		w.Queue = append(w.Queue, ledger.Message{ID: w.Messages, Kind: kind, QueuedAt: time.Now()})
	}
}

// Working has the agent take the oldest queued message.
func Working(w *ledger.Worker) {
	now := time.Now()
	if round := w.Current(); round != nil {
		round.Finals = w.Reports
	}
	w.Rounds = append(w.Rounds, ledger.Round{Message: w.Queue[0], TypedAt: now, OpenedAt: now, StartedAt: now})
	w.Queue, w.Reports, w.Live, w.Fork = w.Queue[1:], nil, true, "fork"
	w.Launch = &ledger.Launch{
		Token: "first", At: w.CreatedAt.Add(-time.Hour), Agent: ledger.Process{PID: 1}, Activity: ledger.Busy, Since: now,
	}
}

// Reported has a waiting or working worker end its turn with a report.
func Reported(status ledger.Status, note string) Step {
	return func(w *ledger.Worker) {
		if len(w.Queue) > 0 {
			Working(w)
		}
		id := fmt.Sprint(len(w.Rounds), ".", len(w.Reports))
		fields := ledger.ReportFields{Status: status, Note: note}
		w.Reports = append(w.Reports, ledger.Report{ReportFields: fields, ID: id, At: time.Now()})
		w.Launch.Activity = ledger.Idle
	}
}

// Judged has the worker report done, and gives that a verdict which one step decides.
func Judged(result ledger.Result, step ledger.StepName, detail string) Step {
	return all(Done, func(w *ledger.Worker) {
		w.Current().Verdict = &ledger.Verdict{
			Snapshot: ledger.Snapshot{Tree: Tree}, Merged: Tree, Key: w.FinalID(), Report: w.FinalID(), At: time.Now(),
			Result: result, Steps: []ledger.VerdictStep{{Name: step, Result: result, Detail: detail}},
		}
	})
}

// The steps that take a waiting or working worker to the state of the same name.
var (
	Done         = Reported(ledger.StatusDone, "")
	Failed       = Reported(ledger.StatusFailed, "no")
	Blocked      = Reported(ledger.StatusBlocked, "which?")
	Verified     = Judged(ledger.Pass, ledger.StepCheck, "")
	Rejected     = Judged(ledger.Fail, ledger.StepCheck, "exit status 1\nmore")
	Inconclusive = Judged(ledger.Inconclusive, ledger.StepCheck, "killed")
	Accepted     = all(Verified, func(w *ledger.Worker) { w.Current().Accepted = &ledger.Acceptance{At: time.Now()} })
	Landed       = all(Accepted, func(w *ledger.Worker) { w.Current().Landed = &ledger.Landing{At: time.Now()} })
	Undone       = all(Accepted, func(w *ledger.Worker) { w.UndoneLanding = &ledger.Landing{Branch: "main"} })
)

// Shows has a working agent show something for the past minute.
func Shows(activity ledger.Activity, detail string) Step {
	return func(w *ledger.Worker) {
		w.Launch.Activity, w.Launch.Detail, w.Launch.Since = activity, detail, time.Now().Add(-time.Minute)
	}
}

// Silent has a working agent end its turn twice with no report.
func Silent(w *ledger.Worker) { w.Launch.Activity, w.Current().SilentAt = ledger.Idle, time.Now() }

// Exited ends the agent.
func Exited(w *ledger.Worker) {
	w.Live, w.Launch.Exit = false, &ledger.Exit{At: time.Now(), Reason: "exit status 1"}
}

// Stopped stops the worker.
func Stopped(w *ledger.Worker) { w.Live, w.StoppedAt = false, time.Now() }

// Held puts a person at the pane of a worker that has reported.
func Held(w *ledger.Worker) { w.Launch.HeldReport = w.FinalID() }

// Damaged makes the worker's record unreadable.
func Damaged(w *ledger.Worker) { w.Record, w.LoadErr = ledger.Record{}, os.ErrInvalid }

// NeedsReview sets the key "review".
func NeedsReview(w *ledger.Worker) { w.Spec.Review = true }

// Reader makes the worker a reader.
func Reader(w *ledger.Worker) { w.Spec.Kind = ledger.KindReader }

// WaitsFor sets the key "after".
func WaitsFor(numbers ...int) Step { return func(w *ledger.Worker) { w.Spec.After = numbers } }

// ReviewOf makes the worker the paired review of another. If it starts, it sees Tree in that worker's first round.
func ReviewOf(number int) Step {
	return func(w *ledger.Worker) {
		w.Spec.Kind, w.Spec.Subject = ledger.KindReview, number
		w.Reviewing, w.SubjectRound = &ledger.Snapshot{Tree: Tree}, 1
	}
}
