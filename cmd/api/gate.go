package api

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const (
	defaultTimeout = 15 * time.Minute
	defaultStall   = 20 * time.Second
)

var gateVerb = Verb{
	Name: "gate", Group: GroupWait, Waits: true, Synopsis: "[--any|--all] [NAMES]",
	Summary: "Wait until a worker needs attention",
	Help: `Wait for a report in a worker's current round, or for any other way in which it stops.
A gate consumes nothing, so it can be killed and run again. NAMES are split on commas and
spaces. With none, it waits for your workers that have started and are not closed.

Outcomes: released (0); empty (1); blocked, stalled (3); silent, worker_gone, message,
timeout (4); failed, rejected, inconclusive (5).`,
	Example:    "  wavedeck gate --any auth,search --timeout 20m\n  wavedeck gate --all --rework",
	Exclusive:  [][]string{{"any", "all"}},
	SuggestFor: []string{"wait"},
	New: func() Request {
		return inRepo(app.Open, &gateRequest{timeout: defaultTimeout, Conditions: decide.Conditions{Stall: defaultStall}})
	},
}

type gateRequest struct {
	decide.Conditions
	rework                        bool
	any, all                      NamesSwitch
	names, targets, except, until []string
	timeout                       time.Duration
}

type GateDoc struct {
	Status
	Outcome  decide.Outcome      `json:"outcome"`
	Target   *Worker             `json:"target"`
	Report   *inbox.PublicReport `json:"report"`
	Verdict  *Verdict            `json:"verdict"`
	Waiting  []Worker            `json:"waiting"`
	Waited   float64             `json:"waited_seconds"`
	Released []string            `json:"released"`
	Ready    []string            `json:"ready"`
	Next     []string            `json:"next"`   // commands that are complete, and safe to run as they are
	Decide   []string            `json:"decide"` // commands that need a word filled in, a judgement or a person
}

func (r *gateRequest) Params() []Param {
	return []Param{
		workerArgs(&r.names, false),
		{Name: "any", Value: &r.any, Help: "end on the first worker with an outcome (the default)"},
		{Name: "all", Value: &r.all, Help: "wait for every worker to be released; end at once on any other outcome"},
		{Name: "target", Listing: Hidden, Value: &r.targets, Workers: true, Help: "a worker's `NAME`; the same as an argument"},
		{Name: "except", Value: &r.except, Workers: true, Help: "leave out these `NAMES`"},
		{Name: "until", Value: &r.until, Help: "a `STATUS` that releases (default done)"},
		{Name: "require-pr", Value: &r.RequirePR, Help: "release only on a report with a pr"},
		{Name: "verify", Value: &r.Verify, Help: "release a done only on a passing verdict"},
		{Name: "rework", Value: &r.rework, Help: "verify, and send failing work back until the attempts are spent"},
		{Name: "timeout", Value: &r.timeout, Help: "how long to wait in all"},
		{Name: "stall", Listing: Hidden, Value: &r.Stall, Help: "how long a worker may be stalled, as at a dialog or an error"},
	}
}

func (r *gateRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	for _, word := range gate.SplitNames(r.until) {
		status, err := worker.ParseStatus(word)
		if err != nil {
			return nil, fmt.Errorf("--until: %w", err)
		}
		r.Until = append(r.Until, status)
	}
	names := slices.Concat(r.any.Names, r.all.Names, r.names, r.targets)
	query := gate.Query{Conditions: r.Conditions, Rework: r.rework, All: r.all.On, Names: names, Except: r.except}
	began := time.Now()
	result, err := a.Gate(ctx, query, r.timeout)
	if err != nil {
		return nil, err
	}
	doc := &GateDoc{
		Outcome: result.Outcome, Waited: time.Since(began).Round(time.Millisecond).Seconds(),
		Released: ledger.Names(result.Released), Waiting: []Worker{}, Ready: []string{},
	}
	if w := result.Target; w != nil {
		doc.Target = new(c.worker(ctx, w))
		doc.Report = doc.Target.Report
		// A verdict on an earlier round says nothing about this outcome.
		if result.Verdict != nil || w.Verdict() != nil {
			doc.Verdict = doc.Target.Verdict
		}
		if result.Verdict != nil && doc.Verdict != nil {
			doc.Verdict.Kept = result.Verdict.Kept // the record's copy does not say
		}
		if v := doc.Verdict; v != nil && v.CheckedAt != nil && v.CheckedAt.After(began) {
			v.Kept = false // its checks ran for this very gate
		}
	}
	for _, w := range result.Waiting {
		doc.Waiting = append(doc.Waiting, newWorker(w))
	}
	if result.Outcome == decide.Empty || result.Outcome == decide.Timeout {
		doc.Ready = ledger.Names(a.Startable())
	}
	doc.Next, doc.Decide = []string{}, []string{}
	for _, command := range r.nextCommands(c, result, len(doc.Ready) > 0) {
		if describe.Label(command) == "next" {
			doc.Next = append(doc.Next, command)
		} else {
			doc.Decide = append(doc.Decide, command)
		}
	}
	if len(doc.Decide) > 0 && result.Target != nil {
		doc.Next = slices.Insert(doc.Next, 0, c.command("show "+result.Target.Name))
	}
	return doc, describe.OutcomeError(result)
}

func (r *gateRequest) nextCommands(c *Call, result gate.Result, canStartMore bool) []string {
	next := []string{}
	switch w := result.Target; {
	case result.Outcome == decide.Released && len(result.Released) > 1:
		next = c.nextForAll(result.Released)
	case result.Outcome == decide.Failed && w.State() != worker.Failed && w.Spec.Subject == 0:
		next = append(next, c.command("resume "+w.Name+" TEXT")) // its report is not the one that was asked for
	case w != nil:
		next = append(next, c.next(w))
	}
	if canStartMore {
		next = append(next, c.command("dispatch --ready"))
	}
	if len(result.Waiting) > 0 {
		next = append(next, c.command(r.rerunOn(result.Waiting, !c.ForText)))
	}
	return next
}

// nextForAll returns what is due for several workers, with one command for all that need the same step.
func (c *Call) nextForAll(workers []*ledger.Worker) (next []string) {
	const mostOthers = 3
	var toLand, toVerify []*ledger.Worker
	for _, w := range workers {
		switch command := c.next(w); {
		case command == c.command("land "+w.Name):
			toLand = append(toLand, w)
		case command == c.command("verify "+w.Name):
			toVerify = append(toVerify, w)
		case !slices.Contains(next, command) && len(next) < mostOthers:
			next = append(next, command)
		}
	}
	if len(toLand) > 0 {
		next = append(next, c.command("land "+spellWorkers(toLand)))
	}
	if len(toVerify) > 0 {
		next = append(next, c.command("gate --all "+spellWorkers(toVerify)+" --verify"))
	}
	return next
}

// spellWorkers names workers for a command line. It uses their numbers if the names would cost a model many tokens.
func spellWorkers(workers []*ledger.Worker) string {
	const mostBytes = 200
	if names := strings.Join(ledger.Names(workers), ","); len(names) <= mostBytes {
		return names
	}
	numbers := make([]string, len(workers))
	for i, w := range workers {
		numbers[i] = strconv.Itoa(w.Number)
	}
	return strings.Join(numbers, ",")
}

// rerunOn spells the same gate on other workers.
func (r *gateRequest) rerunOn(workers []*ledger.Worker, asJSON bool) string {
	words := []string{"gate"}
	add := func(isWanted bool, more ...string) {
		if isWanted {
			words = append(words, more...)
		}
	}
	add(r.all.On, "--all")
	add(!r.all.On, "--any")
	words = append(words, spellWorkers(workers))
	add(len(r.until) > 0, "--until", strings.Join(r.until, ","))
	add(r.RequirePR, "--require-pr")
	add(r.Verify, "--verify")
	add(r.rework, "--rework")
	add(r.timeout != defaultTimeout, "--timeout", r.timeout.String())
	add(r.Stall != defaultStall, "--stall", r.Stall.String())
	add(asJSON, "--json")
	return shellquote.Join(words...)
}
