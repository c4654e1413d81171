package api

import (
	"context"
	"os"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var devVerb = Verb{
	Name: "dev", Group: GroupLook, Synopsis: "NAME", ForPerson: true,
	Summary: "Serve a worker's version of the project, and print its URL",
	Help: `Start the command of the setting dev in a worker's worktree, and print its URL. It runs in
the background, in the worker's sandbox and on its machine, until the worker is pruned.`,
	Example:    "  wavedeck dev auth",
	SuggestFor: []string{"serve", "preview"},
	New: func() Request {
		r := &devRequest{}
		return onWorker(r.open, r)
	},
}

type devRequest struct{ stop bool }

type DevDoc struct {
	Status
	Dev *Dev `json:"dev"`
}

// Dev is a worker's dev server.
type Dev struct {
	URL *string `json:"url"` // null once it has ended
	Log string  `json:"log"`
}

// newDev returns nil if the worker has never had a server.
func newDev(w *ledger.Worker) *Dev {
	if _, err := os.Stat(w.DevLog()); err != nil {
		return nil
	}
	dev := &Dev{Log: w.DevLog()}
	if server := w.DevServer(); server != nil {
		dev.URL = nilIfZero(server.URL)
	}
	return dev
}

func (r *devRequest) Params() []Param {
	return []Param{{Name: "stop", Value: &r.stop, Help: "end the server"}}
}

// open lets a server be stopped after its repository was deleted.
func (r *devRequest) open(ctx context.Context, s app.Session) (*app.App, error) {
	if r.stop {
		return app.OpenEvenIfGone(ctx, s)
	}
	return app.Open(ctx, s)
}

func (r *devRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	var err error
	if r.stop {
		err = a.StopDev(ctx, w)
	} else {
		_, err = a.Dev(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	return &DevDoc{Dev: newDev(w)}, nil
}
