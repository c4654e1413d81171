package demo

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
)

// Banner tells a person at the demo's dashboard what to try. It fits in 80 columns.
const Banner = "Demo: r reply, i type into search, L land, M hand a conflict back, u summary"

// timeout bounds each wait. It is long, so that the demo also works on a busy machine.
const timeout = 2 * time.Minute

func (e *Env) dispatch(ctx context.Context) ([]*ledger.Worker, error) {
	input := briefs.Input{Paths: []string{filepath.Join(e.dir, "briefs")}}
	return e.App.Dispatch(ctx, app.DispatchOptions{Input: input, Wait: timeout})
}

func (e *Env) gateWithRework(ctx context.Context, names []string, stall time.Duration) (gate.Result, error) {
	return e.App.Gate(ctx, gate.Query{Names: names, Rework: true, Conditions: decide.Conditions{Stall: stall}}, timeout)
}

// Show starts the wave and opens the dashboard on it. The person deals with every worker but tax. A coordinator in the
// background sends tax's false done back, and then lands it.
func (e *Env) Show(ctx context.Context, dashboard func(context.Context) error) error {
	if _, err := e.dispatch(ctx); err != nil {
		return err
	}
	var coordinator sync.WaitGroup
	defer coordinator.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	coordinator.Go(func() {
		// Errors are dropped: if the person stops tax or talks to it, the coordinator leaves it to them.
		result, _ := e.gateWithRework(ctx, []string{"tax"}, timeout)
		if result.Outcome == decide.Released {
			_, _ = e.App.Land(ctx, []*ledger.Worker{result.Target}, land.Options{})
		}
	})
	return dashboard(ctx)
}

type printf = func(format string, args ...any)

// Play runs the wave to its end as a coordinator would, and prints each step with the command that takes it. It
// returns the workers as they end.
func (e *Env) Play(ctx context.Context, out io.Writer) ([]*ledger.Worker, error) {
	say := func(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }
	e.App.Notify = func(n notice.Notice) { say("%s", n) }
	say("Four scripted agents, with no model, work on a scratch repository. All else is real.")
	say("\n$ wavedeck dispatch briefs/")
	workers, err := e.dispatch(ctx)
	if err != nil {
		return workers, err
	}
	for _, w := range workers {
		say("%-6s %s on %s: %s", w.Name, w.Delivery(), w.Branch, w.Spec.Title)
	}
	for open := ledger.Names(workers); len(open) > 0; {
		say("\n$ wavedeck gate --any %s --rework --stall 1s", strings.Join(open, ","))
		result, err := e.gateWithRework(ctx, open, time.Second)
		if err == nil {
			err = e.respond(ctx, result, say)
		}
		if err != nil {
			return panes.Reload(workers), err
		}
		if result.Target.Load().Closed() {
			open = slices.DeleteFunc(open, func(name string) bool { return name == result.Target.Name })
		}
	}
	workers = panes.Reload(workers)
	say("\n$ wavedeck summary\n%s", e.App.Summarize(ctx, workers).Text(func(args string) string { return "wavedeck " + args }))
	return workers, nil
}

// respond does what a gate's outcome calls for.
func (e *Env) respond(ctx context.Context, result gate.Result, say printf) error {
	w, outcomeErr := result.Target, describe.OutcomeError(result)
	switch result.Outcome {
	case decide.Released:
		say("released: %s is verified%s\n\n$ wavedeck land %[1]s", w.Name, describe.QuotedNote(w.Report()))
		landed, err := e.App.Land(ctx, []*ledger.Worker{w}, land.Options{})
		if err == nil {
			say("%s: landed on main as %.12s", w.Name, landed[0].LastLanding().Commit)
		} else if w = w.Load(); w.State() == worker.Rejected {
			return e.handBack(ctx, w, err, say)
		}
		return err
	case decide.Rejected:
		return e.handBack(ctx, w, outcomeErr, say)
	case decide.Blocked:
		const reply = "Use the existing token store."
		say("blocked: %v\n\n$ wavedeck resume %s %q", outcomeErr, w.Name, reply)
		w, err := e.App.Resume(ctx, w, app.ResumeOptions{Message: app.Message{Text: reply}})
		say("%s: round %d, %s", w.Name, w.RoundNumber(), w.Delivery())
		return err
	case decide.Stalled:
		say("stalled: %v\n", outcomeErr)
		if !isAtDialog(w) {
			return awaitChange(ctx, w, func(now *ledger.Worker) bool { return now.State() != worker.Stalled || isAtDialog(now) })
		}
		say("$ wavedeck attach %s    # wavedeck answers no dialog; here the demo plays the person, who presses y",
			w.Name)
		return approve(ctx, w)
	}
	return outcomeErr
}

// handBack gives a worker the conflict between its work and what has landed.
func (e *Env) handBack(ctx context.Context, w *ledger.Worker, rejection error, say printf) error {
	if !w.Verdict().Conflicts() {
		return rejection
	}
	say("rejected: %v\n\n$ wavedeck resume %s --merge", rejection, w.Name)
	w, err := e.App.Resume(ctx, w, app.ResumeOptions{Merge: true})
	say("%s: round %d, %s", w.Name, w.RoundNumber(), w.Delivery())
	return err
}

// approve presses y in the worker's pane, and waits for the dialog to close.
func approve(ctx context.Context, w *ledger.Worker) error {
	tile, err := host.Address(w.WorkerDir).Watch(120, 40)
	if err != nil {
		return err
	}
	defer tile.Close()
	if err := tile.Input([]byte("y")); err != nil {
		return err
	}
	return awaitChange(ctx, w, func(now *ledger.Worker) bool { return !isAtDialog(now) })
}

// isAtDialog reads what the host last saw. The state would not do: a report can arrive before the host sees the dialog close.
func isAtDialog(w *ledger.Worker) bool {
	stall := w.Stall()
	return stall != nil && stall.Cause == worker.StallDialog
}

func awaitChange(ctx context.Context, w *ledger.Worker, hasCome func(*ledger.Worker) bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	watch := ledger.NewWatch()
	defer watch.Close()
	for err == nil && !hasCome(watch.Load(w.WorkerDir)) {
		err = watch.Wait(ctx)
	}
	return err
}
