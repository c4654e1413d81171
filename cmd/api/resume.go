package api

import (
	"context"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

var resumeVerb = Verb{
	Name: "resume", Group: GroupWait, Synopsis: "NAME[,NAME...]|--all [TEXT|-]",
	Summary: "Answer a worker, starting it again on its conversation if it has ended",
	Help: `Answer a worker. A running agent gets the text typed. An agent that has ended is started
again in the same worktree, on its own conversation. A plain command is run again, with
the brief, its earlier reports and the text in $WAVEDECK_BRIEF.

--model, --permission-mode and --agent restart the worker with that change, even if it is
at work. The conversation stays unless the agent changes. A new agent gets a handover.`,
	Example: `  wavedeck resume auth 'Use the existing token store.'
  wavedeck resume auth --agent codex
  wavedeck resume --all`,
	New: func() Request {
		return inRepo(app.Open, &resumeRequest{ResumeOptions: app.ResumeOptions{Wait: panes.DefaultWait}})
	},
}

type resumeRequest struct {
	names        string
	all, approve bool
	app.ResumeOptions
}

type ResumeDoc struct {
	WorkersDoc
	Worker *Worker `json:"worker"` // the first of the workers
}

func (r *resumeRequest) Params() []Param {
	return append([]Param{
		{Name: "name", Place: Arg, Value: &r.names, Workers: true, Unless: &r.all, Help: "workers, with commas between"},
		{Name: "text", Place: Words, Value: &r.Text, Help: "the message"},
		{Name: "all", Value: &r.all, Help: "resume every worker that is gone, or is stalled on an error"},
		{Name: "approve", Value: &r.approve, Help: "approve its plan; a text without this is a comment on the plan"},
		{Name: "agent", Value: &r.Agent, Help: "restart the worker with this `AGENT`"},
		{Name: "model", Value: &r.Model, Help: "restart the worker with this `MODEL`"},
		{Name: "permission-mode", Value: &r.PermissionMode, Help: "restart the worker in this permission `MODE`"},
		{Name: "fresh", Value: &r.Fresh, Help: "spend an attempt on a new conversation, opened with a handover"},
		{Name: "merge", Value: &r.Merge, Help: "merge the base into the worktree, and have the worker resolve any conflict"},
		waitFlag(&r.Wait),
	}, scopeFlags(&r.Message)...)
}

func waitFlag(wait *time.Duration) Param {
	return Param{Name: "wait", Listing: Hidden, Value: wait, Help: "how long an agent may take to reach its prompt"}
}

func (r *resumeRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	var names []string
	if !r.all {
		names = []string{r.names}
	}
	workers, err := namedOrAll(a, names, r.all, a.Resumable)
	if err != nil {
		return nil, err
	}
	doc := &ResumeDoc{WorkersDoc: WorkersDoc{Workers: []Worker{}}}
	if len(workers) == 0 {
		c.Notify.Progressf("no worker is gone, or is stalled on an error")
		return doc, nil
	}
	workers, err = a.ResumeEach(ctx, workers, r.ResumeOptions, r.approve)
	for _, w := range workers {
		doc.Workers = append(doc.Workers, c.worker(ctx, w))
	}
	doc.Worker, doc.Next = &doc.Workers[0], c.command("gate "+strings.Join(ledger.Names(workers), ","))
	if w := onlySession(workers); w != nil {
		doc.Next = c.next(w)
	}
	return doc, err
}
