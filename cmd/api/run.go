package api

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/cmd/run"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/text"
)

const defaultJobs = 4

var runVerb = Verb{
	Name: "run", Group: GroupStart, Effect: TakesTerminal, Synopsis: "[FILE|DIR]... [-- COMMAND...]",
	Summary: "Drive a wave to checked work: start, verify, rework, review, accept, land",
	Help: `Drive a wave in the foreground: start what is ready, verify each done, send back what
fails, have it reviewed, accept it, and land it if asked. It continues past workers that
need a person. If you run it again, it adopts the workers that exist. With no briefs,
it drives your open workers.`,
	Example: `  wavedeck run briefs/ -j 4 --land
  wavedeck run briefs/ --land --unattended --timeout 8h
  wavedeck run --issues agent --pr --unattended --check 'make test'`,
	Exclusive: [][]string{{"land", "pr"}},
	New: func() Request {
		defaults := decide.Policy{Jobs: defaultJobs, Stall: defaultStall, Backoff: decide.DefaultBackoff, Poll: app.DefaultPoll}
		return inRepo(app.Open, &runRequest{briefs: newBriefFlags(), Options: run.Options{Policy: defaults}})
	},
}

type runRequest struct {
	run.Options
	land, pr    bool
	briefs      briefFlags
	tokenBudget string
}

func (r *runRequest) Params() []Param {
	return append([]Param{
		{Name: "jobs", Short: "j", Value: &r.Jobs, Help: "the most workers at work at once"},
		{Name: "land", Value: &r.land, Help: "land each worker once it is accepted"},
		{Name: "pr", Value: &r.pr, Help: "open a pull request for each worker, and send back failed CI and comments"},
		{Name: "prune", Value: &r.Prune, Help: "remove each worker's worktree and branch once it has landed"},
		{Name: "draft", Listing: Rare, Value: &r.Draft, Help: "with --pr, open the pull requests as drafts"},
		{Name: "issues", Value: &r.Label, Help: "take the open issues that have this `LABEL`"},
		{Name: "poll", Listing: Hidden, Value: &r.Poll, Help: "how often to read issues and pull requests"},
		{Name: "batch", Listing: Rare, Value: &r.Batch, Help: "with --land, check the workers that are ready together"},
		{Name: "unattended", Value: &r.Unattended, Help: "resume, wait out errors and hand back conflicts, with no person"},
		{Name: "backoff", Listing: Hidden, Value: &r.Backoff, Help: "with --unattended, the first wait after an API error; it doubles up to 15m"},
		{Name: "watch", Value: &r.Watch, Help: "do not end: take up new work and answers, and prune what is merged or closed"},
		{Name: "again", Listing: Rare, Value: &r.Again, Help: "do a brief anew even if it has landed and been pruned"},
		{Name: "token-budget", Listing: Rare, Value: &r.tokenBudget, Help: "start nothing more once the wave has used this many `TOKENS`; with /day, as in 5M/day, it renews at midnight"},
		{Name: "timeout", Value: &r.Timeout, Help: "end the run after this long; the agents at work go on"},
		{Name: "stall", Listing: Hidden, Value: &r.Stall, Help: "how long a worker may be stalled before the run continues without it"},
		yesFlag(&r.Yes, Rare),
	}, r.briefs.params("review")...)
}

func (r *runRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	r.Input, r.Progress = r.briefs.input(c.Stdin), c.Progress
	if r.land {
		r.Goal = decide.ToLand
	} else if r.pr {
		r.Goal = decide.ToPullRequest
	}
	if r.tokenBudget != "" {
		var err error
		tokens, period, hasPeriod := strings.Cut(r.tokenBudget, "/")
		if r.IsBudgetDaily = hasPeriod; hasPeriod && !text.SameKey(strings.TrimSpace(period), "day") {
			return nil, fmt.Errorf("--token-budget: %s is not a budget such as 5M or 5M/day", text.QuoteShort(r.tokenBudget))
		}
		if r.TokenBudget, err = briefs.ParseTokens(strings.TrimSpace(tokens)); err != nil {
			return nil, fmt.Errorf("--token-budget: %w", err)
		}
	}
	if r.Watch {
		// A signal is the usual end of such a run, so it must still give its summary.
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends it at once
	}
	result, err := run.Run(ctx, a, r.Options)
	if len(result.Workers) > 0 {
		c.Notify.Progressf("%s", describe.Tally(result.Workers))
	}
	ctx = context.WithoutCancel(ctx)
	doc := newDispatchDoc(c.Workers(ctx, result.Workers), err)
	if len(result.Workers) > 0 {
		doc.Summary = new(c.newSummary(a.Summarize(ctx, result.Workers)))
	}
	doc.Log = result.Log
	return doc, err
}
