package api

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var inboxVerb = Verb{
	Name: "inbox", Group: GroupWait, Waits: true,
	Summary: "Print an owner's pending events, and claim them",
	Help: `Print the events of the workers that report to an owner, then mark them as claimed.
If several callers ask at once, only one gets each event.`,
	New: func() Request { return inRepo(app.Open, &inboxRequest{timeout: defaultTimeout}) },
}

var bindVerb = Verb{
	Name: "inbox bind", Synopsis: "--holder NAME",
	Summary: "Let only one holder claim an owner's events",
	New:     func() Request { return inRepo(app.Open, &bindRequest{}) },
}

// boxFlags choose an inbox.
type boxFlags struct{ owner, holder string }

func (f *boxFlags) params() []Param {
	return []Param{
		{Name: "owner", Value: &f.owner, Help: "the `OWNER` (default: the calling worker, else coordinator)"},
		{Name: "holder", Value: &f.holder, Help: "who you are: any `NAME`, such as a session id"},
	}
}

type inboxRequest struct {
	boxFlags
	inbox.ReadOptions
	timeout time.Duration
}

type InboxDoc struct {
	Status
	Events []inbox.Event  `json:"messages"`
	Ledger *ledger.Ledger `json:"-"` // the owner's
}

func (r *inboxRequest) Params() []Param {
	return append(r.params(),
		Param{Name: "peek", Value: &r.Peek, Help: "leave the events pending"},
		Param{Name: "wait", Value: &r.Wait, Help: "wait until there is an event"},
		Param{Name: "timeout", Value: &r.timeout, Help: "how long --wait waits"},
	)
}

// Run passes its document to c.Deliver, and returns none unless it times out.
func (r *inboxRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	if r.timeout <= 0 {
		return nil, errors.New("--timeout must be positive")
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	box := a.Box(r.owner, r.holder)
	err := a.ReadInbox(ctx, box, r.ReadOptions, func(events []inbox.Event) error {
		return c.Deliver(&InboxDoc{Events: notNil(events), Ledger: box.Ledger})
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return &InboxDoc{Events: []inbox.Event{}}, apperr.New(apperr.Retry, "timed out with no event")
	}
	return nil, err
}

type bindRequest struct {
	boxFlags
	replaces string
}

type BindDoc struct {
	Status
	Owner  string `json:"owner"`
	Holder string `json:"holder"`
}

func (r *bindRequest) Params() []Param {
	return append(r.params(), Param{Name: "replaces", Value: &r.replaces, Help: "the `HOLDER` that you take over from"})
}

func (r *bindRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	box := a.Box(r.owner, r.holder)
	if err := a.BindInbox(ctx, box, r.replaces); err != nil {
		return nil, err
	}
	return &BindDoc{Owner: box.Owner, Holder: box.Holder}, nil
}
