package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var sendVerb = Verb{
	Name: "send", Group: GroupWait, Synopsis: "NAME TEXT|-",
	Summary: "Type a message to a running agent, as a new round",
	Help: `Type a message to a running agent, as a new round. A busy agent gets it after its turn,
or at once with --interrupt. After this command, no earlier report releases a gate.`,
	Example: `  wavedeck send auth 'Cover logout too.' --owns 'auth/**' --owns 'session/**'
  wavedeck send auth --interrupt 'Stop: use the existing token store.'`,
	New: func() Request { return onWorker(app.Open, &sendRequest{}) },
}

type sendRequest struct {
	app.Message
	hasText, cancel, interrupt bool
}

type SendDoc struct {
	WorkerDoc
	OnlyCancelled bool `json:"-"` // queued messages were withdrawn, and none was sent
}

func (r *sendRequest) Params() []Param {
	return append([]Param{
		{Name: "text", Place: Words, Value: &r.Text, Given: &r.hasText, Help: "the message"},
		{Name: "interrupt", Value: &r.interrupt, Help: "end the agent's current turn first"},
		{Name: "id", Value: &r.ID, Help: "deliver a message with this `ID` only once, however often it is sent"},
		{Name: "cancel", Value: &r.cancel, Help: "withdraw the messages that are still queued"},
	}, scopeFlags(&r.Message)...)
}

func scopeFlags(m *app.Message) []Param {
	return []Param{
		{Name: "owns", Value: &m.Scope.Owns, Help: "a `GLOB` of the worker's new scope, which replaces the old"},
		{Name: "check", Value: &m.Scope.Check, Help: "a `COMMAND` of the worker's new checks, which replace the old"},
		yesFlag(&m.Yes, Common),
	}
}

func (r *sendRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	var err error
	if r.cancel {
		if w, err = a.Cancel(ctx, w); err != nil {
			return nil, err
		}
		if !r.hasText && !r.ChangesScope() {
			return &SendDoc{WorkerDoc: c.workerDoc(ctx, w), OnlyCancelled: true}, nil
		}
	}
	w, err = a.Send(ctx, w, r.Message, r.interrupt)
	return &SendDoc{WorkerDoc: WorkerDoc{Worker: c.worker(ctx, w), Next: c.command("gate " + w.Name)}}, err
}
