package main

import (
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// withLiveWorkers starts n live workers, of which the last has reported.
func (w *world) withLiveWorkers(n int) *world {
	last := w.dispatch(n, "Wait.", "--", "cat")[n-1]
	must(ledger.PublishReport(last.ReportsDir(), worker.ReportFields{Status: worker.StatusDone}, nil))
	return w
}

// timeCommand makes a measure of a wavedeck command, which must say want.
func (w *world) timeCommand(want string, args ...string) func() float64 {
	return timed(func() { w.expectOutput(want, "wavedeck", args...) })
}

func workers(b *bench) {
	many, few := b.world(1).withLiveWorkers(200), b.world(1).withLiveWorkers(20)
	at200 := func(work string) row {
		return row{work: work + " at 200 live workers", unit: "ms", against: "at 20", atMost: 10}
	}
	b.print(at200("`ls`"), pairs(21, many.timeCommand("pane-200", "ls"), few.timeCommand("pane-20", "ls")))
	b.print(at200("`gate --any`"), pairs(21,
		many.timeCommand("released: pane-200", "gate", "--any"),
		few.timeCommand("released: pane-20", "gate", "--any")))
	b.print(at200("The dashboard's first frame"), pairs(11, many.firstFrame, few.firstFrame))
}

// repos waits for a frame whose header counts the workers of every repository.
func repos(b *bench) {
	many, few := b.world(1), b.world(1).withLiveWorkers(20)
	for i := range 20 {
		next := many.path(fmt.Sprint("repo-", i))
		many.run("git", "clone", "-q", ".", next)
		many.repo, many.ledger = next, must(ledger.Open(many.path("state"), filepath.Join(next, ".git"), next))
		many.withLiveWorkers(10)
	}
	frame := func(w *world, want string, argv ...string) func() float64 {
		return func() float64 {
			t := w.terminal(200, 50, argv...)
			defer t.quit()
			return t.await(want, t.began)
		}
	}
	work := "The dashboard's first frame, with 20 repositories and 200 workers"
	b.print(row{work: work, unit: "ms", against: "one and 20", atMost: 3},
		pairs(21, frame(many, "180 working", "wavedeck", "--all-repos"), frame(few, "19 working", "wavedeck")))
}

// withLandedWorkers creates n workers that have reported and landed, with no worktree, and claims their events.
func (w *world) withLandedWorkers(n int, pruned bool) *world {
	check(w.ledger.Init())
	tip := w.run("git", "rev-parse", "HEAD")
	snapshot := worker.Snapshot{Commit: tip, Tree: w.run("git", "rev-parse", "HEAD^{tree}")}
	spec := worker.Spec{
		Title:      "Fix one thing",
		BaseBranch: "main",
		Notify:     worker.OwnerID{Owner: ledger.Coordinator, Repo: w.ledger.Key},
		FixedKeys:  worker.FixedKeys{Command: []string{"true"}, Base: "main", Role: "worker"},
		TaskKeys:   worker.TaskKeys{Kind: "impl", Check: []string{"true"}, Attempts: 3},
	}
	land := func(e ledger.Edit) error {
		if err := e.BeginTyping(); err != nil {
			return err
		}
		if err := e.OpenRound(); err != nil {
			return err
		}
		now, round := time.Now(), e.Current()
		e.Branch, e.Fork, round.StartedAt = "wave/"+e.Name, tip, now
		round.Accepted = &worker.Acceptance{Snapshot: snapshot, By: ledger.Coordinator, At: now}
		round.Landed = &worker.Landing{Snapshot: snapshot, Branch: "main", Commit: tip, Round: 1, At: now}
		if pruned {
			e.PrunedAt = now
		}
		_, err := ledger.PublishReport(e.ReportsDir(), worker.ReportFields{Status: worker.StatusDone}, nil)
		return err
	}
	var landings errgroup.Group
	landings.SetLimit(16)
	func() {
		defer func() { check(landings.Wait()) }()
		for i := range n {
			check(w.ctx.Err())
			dir := must(w.ledger.CreateWorker(i+1, fmt.Sprint("old-", i+1), "", spec, "Fix one thing."))
			landings.Go(func() error { _, err := dir.Update(w.ctx, land); return err })
		}
	}()
	w.withLiveWorkers(2).expectOutput(fmt.Sprintf("[event: landed] #%d ", n), "wavedeck", "inbox")
	return w
}

func closed(b *bench) {
	many, few := b.world(1).withLandedWorkers(2000, false), b.world(1).withLandedWorkers(20, false)
	compare := func(work string, ours, theirs func() float64) {
		b.print(row{work: "2,000 closed workers: " + work, unit: "ms", against: "at 20"}, pairs(5, ours, theirs))
	}
	for _, c := range []struct{ verb, want string }{{"ls", "old-20"}, {"gate", "released"}, {"inbox", "no events"}} {
		compare("`"+c.verb+"`", many.timeCommand(c.want, c.verb), few.timeCommand(c.want, c.verb))
	}
	compare("first frame", many.firstFrame, few.firstFrame)
	compare("`dispatch`", timed(func() { many.start("cat") }), timed(func() { few.start("cat") }))
}

func pruned(b *bench) {
	many, few := b.world(1).withLandedWorkers(2000, true), b.world(1).withLandedWorkers(20, true)
	for _, c := range []struct{ verb, want string }{{"ls", "pane-2"}, {"inbox", "no events"}} {
		b.print(row{work: "2,000 pruned workers: `" + c.verb + "`", unit: "ms", against: "at 20"},
			pairs(21, many.timeCommand(c.want, c.verb), few.timeCommand(c.want, c.verb)))
	}
}
