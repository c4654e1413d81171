package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// halfWritten is how long a malformed file is given to become a report before it is named.
const halfWritten = time.Second

// A Query is one wait.
type Query struct {
	Conditions
	All           bool
	Names, Except []string // with no names, the caller's started workers that are not closed
	Caller        *ledger.WorkerDir
	Warn          func(line string)
}

// Result is how a wait ended.
type Result struct {
	Outcome   Outcome
	Target    *ledger.Worker // nil for a timeout, a message or nothing to wait for
	Verdict   *ledger.Verdict
	VerifyErr error            // why there is no verdict, if one was wanted
	Waiting   []*ledger.Worker // the others, less those that All has released
	Released  []*ledger.Worker
}

// A Gate is a wait that can be taken up again after what was due has been done.
type Gate struct {
	Query
	ledger  *ledger.Ledger
	watch   *ledger.Watch
	targets []ledger.WorkerDir
	named   map[string]bool // malformed files

	mu      sync.Mutex
	checks  map[int]*check // by worker
	checked bool           // one has ended since the last look
	wake    context.CancelFunc
}

// A check is this gate's verification of one report. A verdict from before the gate began may be stale.
type check struct {
	report  string
	verdict *ledger.Verdict
	err     error
}

// New returns a gate on the query's workers, or says at once what is wrong with their names.
func New(l *ledger.Ledger, q Query) (*Gate, error) {
	g := &Gate{Query: q, ledger: l, watch: ledger.NewWatch(), named: map[string]bool{}, checks: map[int]*check{}}
	return g, g.chooseTargets()
}

// Close releases the gate's watcher.
func (g *Gate) Close() { g.watch.Close() }

// Wait returns the first outcome, or ReworkDue or ResumeDue. The context's deadline gives Timeout.
func (g *Gate) Wait(ctx context.Context) (Result, error) {
	if len(g.targets) == 0 {
		return Result{Outcome: Empty}, nil
	}
	g.watch.Refresh()
	for {
		if answer, err := g.waitOnce(ctx); err != nil || answer.Outcome != "" {
			return answer, err
		}
	}
}

// waitOnce decides, and if there is no outcome, sleeps until there may be one.
func (g *Gate) waitOnce(ctx context.Context) (Result, error) {
	asleep, wake := context.WithCancel(ctx)
	defer wake()
	ended := ctx.Err()
	if ended != nil {
		g.watch.Refresh() // a report that came in time counts, even if its event has not
	}
	answer, alarm, err := g.evaluateAll(ctx, wake)
	switch {
	case err != nil || answer.Outcome != "":
		return answer, err
	case errors.Is(ended, context.DeadlineExceeded):
		answer.Outcome = Timeout
		return answer, nil
	case !alarm.IsZero():
		defer time.AfterFunc(time.Until(alarm), wake).Stop()
	}
	_ = g.watch.Wait(asleep) // whatever woke it, the next turn looks
	return answer, ended
}

// evaluateAll looks once. With no outcome, it returns when to look again if nothing changes.
func (g *Gate) evaluateAll(ctx context.Context, wake context.CancelFunc) (answer Result, alarm time.Time, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.checked {
		g.watch.Refresh() // so that the answer's worker has the verdict too
	}
	g.wake, g.checked = wake, false
	now := time.Now()
	var first Event
	var last Result
	var lastAt time.Time
	for _, ref := range g.targets {
		w := g.watch.Load(ref)
		if w.LoadErr != nil {
			return answer, alarm, w.LoadErr
		}
		event, its := g.evaluate(ctx, w, now)
		if g.All && event.Outcome == Released {
			if answer.Released = append(answer.Released, w); !event.At.Before(lastAt) {
				last, lastAt = its, event.At
			}
			continue
		}
		answer.Waiting = append(answer.Waiting, w)
		switch {
		case event.Outcome == "" && !event.At.IsZero() && (alarm.IsZero() || event.At.Before(alarm)):
			alarm = event.At
		case event.Outcome != "" && (first.Outcome == "" || event.At.Before(first.At)):
			first, answer.Target, answer.Verdict, answer.VerifyErr = event, w, its.Verdict, its.VerifyErr
		}
	}
	if len(answer.Waiting) == 0 {
		first, answer.Target, answer.Verdict = Event{Released, lastAt}, last.Target, last.Verdict
	}
	if g.Caller != nil {
		if queue := g.watch.Load(*g.Caller).Queue; len(queue) > 0 && (first.Outcome == "" || queue[0].QueuedAt.Before(first.At)) {
			first, answer.Target, answer.Verdict, answer.VerifyErr = Event{Outcome: Message}, nil, nil, nil
		}
	}
	g.nameMalformed(slices.Concat(answer.Waiting, answer.Released), first.Outcome != "" || ctx.Err() != nil)
	answer.Outcome = first.Outcome
	answer.Waiting = slices.DeleteFunc(answer.Waiting, func(w *ledger.Worker) bool { return w == answer.Target })
	return answer, alarm, nil
}

// evaluate is Terms.Judge, with this gate's verdict. It starts the verification that is due.
func (g *Gate) evaluate(ctx context.Context, w *ledger.Worker, now time.Time) (Event, Result) {
	its := Result{Target: w}
	c := g.checks[w.Number]
	if report := w.Final(); c != nil && (report == nil || c.report != report.ID) {
		c = nil
	}
	if c != nil {
		its.Verdict, its.VerifyErr = c.verdict, c.err
	}
	event := g.Evaluate(w, its.Verdict, now)
	switch {
	case event.Outcome != VerifyDue:
		return event, its
	case its.VerifyErr != nil:
		return Event{Inconclusive, event.At}, its
	case c == nil || c.verdict != nil:
		c = &check{report: w.Final().ID}
		g.checks[w.Number] = c
		g.Warn(w.Name + ": verifying")
		go g.verify(ctx, w, c)
	}
	return Event{}, its
}

func (g *Gate) verify(ctx context.Context, w *ledger.Worker, c *check) {
	verdict, err := verify.Run(ctx, w, verify.Options{})
	if ctx.Err() != nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	c.verdict, c.err, g.checked = verdict, err, true
	g.wake()
}

func (g *Gate) nameMalformed(workers []*ledger.Worker, last bool) {
	for _, w := range workers {
		for _, bad := range w.Malformed {
			if !g.named[bad.Path] && (last || time.Since(bad.At) > halfWritten) {
				g.named[bad.Path] = true
				g.Warn(fmt.Sprintf("warning: %s: %s is no report: %s", w.Name, bad.Path, bad.Reason))
			}
		}
	}
}
