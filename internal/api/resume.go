package api

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/app"
	"github.com/wavedeck/wavedeck/panes"
)

var resumeVerb = Verb{
	Name: "resume", Group: GroupWait, Synopsis: "NAME [TEXT|-]",
	Summary: "Answer a worker, starting it again on its conversation if it has ended",
	Help: `Answer a worker. A running agent gets the text typed. An agent that has ended is started
again in the same worktree, on its own conversation. A plain command is run again, with
the brief, its earlier reports and the text in $WAVEDECK_BRIEF.

--model, --permission-mode and --agent restart the worker with that change, even if it is
at work. The conversation stays unless the agent changes. A new agent gets a handover.`,
	Example: `  wavedeck resume auth 'Use the existing token store.'
  wavedeck resume auth --agent codex`,
	New:      func() Request { return &resumeRequest{ResumeOptions: app.ResumeOptions{Wait: panes.DefaultWait}} },
	Document: &SendDoc{},
}

type resumeRequest struct {
	name string
	app.ResumeOptions
}

func (r *resumeRequest) Params() []Param {
	return append([]Param{
		workerArg(&r.name),
		{Name: "text", Place: Words, Value: &r.Text, Help: "the message"},
		{Name: "agent", Value: &r.Agent, Help: "restart the worker with this `AGENT`"},
		{Name: "model", Value: &r.Model, Help: "restart the worker with this `MODEL`"},
		{Name: "permission-mode", Value: &r.PermissionMode, Help: "restart the worker in this permission `MODE`"},
		{Name: "fresh", Value: &r.Fresh, Help: "spend an attempt on a new conversation, opened with a handover"},
		waitFlag(&r.Wait),
	}, scopeFlags(&r.Message)...)
}

func waitFlag(wait *time.Duration) Param {
	return Param{Name: "wait", Value: wait, Help: "how long an agent may take to reach its prompt"}
}

func (r *resumeRequest) Run(ctx context.Context, c *Call) (Document, error) {
	a, w, err := c.find(ctx, app.Open, r.name)
	if err != nil {
		return nil, err
	}
	w, err = a.Resume(ctx, w, r.ResumeOptions)
	return c.sendDoc(ctx, w), err
}
