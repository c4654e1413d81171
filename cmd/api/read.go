package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
)

var readVerb = Verb{
	Name: "read", Group: GroupLook, Effect: ReadsOnly, Synopsis: "NAME",
	Summary:    "Print a worker's screen, scrollback or transcript",
	Exclusive:  [][]string{{"history", "transcript"}},
	SuggestFor: []string{"logs", "capture"},
	New:        func() Request { return onWorker(app.OpenEvenIfGone, &readRequest{}) },
}

type readRequest struct{ history, transcript bool }

type ReadDoc struct {
	TextDoc
	*Transcript // only with --transcript
}

// Transcript is an agent's own record of its conversation.
type Transcript struct {
	Entries []agents.Entry `json:"entries"`
	Usage   *agents.Usage  `json:"usage"`
}

func (r *readRequest) Params() []Param {
	return []Param{
		{Name: "history", Value: &r.history, Help: "add the lines that have scrolled off"},
		{Name: "transcript", Value: &r.transcript, Help: "print the agent's own record instead, and the tokens used"},
	}
}

func (r *readRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	if !r.transcript {
		shown, err := panes.ScreenText(w, r.history)
		return &ReadDoc{TextDoc: TextDoc{Text: shown}}, err
	}
	entries, usage, err := a.Conversation(ctx, w)
	if err != nil {
		return nil, err
	}
	return &ReadDoc{TextDoc{Text: panes.TranscriptText(entries)}, &Transcript{entries, usage}}, nil
}
