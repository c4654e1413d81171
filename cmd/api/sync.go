package api

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

var syncVerb = Verb{
	Name: "sync", Group: GroupFinish,
	Summary: "Read the state and CI results of the workers' pull requests from the forge",
	Help: `Read the state and CI results of each worker's pull request from the forge, once. A worker
whose pull request is merged becomes landed. Nothing is sent to a worker, or to the forge.`,
	New: func() Request { return inRepo(app.Open, &syncRequest{}) },
}

type syncRequest struct{ noParams }

func (r *syncRequest) Run(ctx context.Context, c *Call, a *app.App) (Document, error) {
	workers, err := a.Sync(ctx)
	if len(workers) == 0 && err == nil {
		c.Notify.Progressf("no worker has a pull request")
	}
	return &WorkersDoc{Workers: c.Workers(ctx, workers)}, err
}

// Pushed is the newest commit that wavedeck has checked on a worker's branch on a remote.
type Pushed struct {
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// PullRequest is a worker's pull request as it was last seen.
type PullRequest struct {
	Number   int                 `json:"number"`
	URL      string              `json:"url"`
	Title    string              `json:"title"`
	Standing worker.PullStanding `json:"standing"`
	State    worker.PullState    `json:"state"`
	Head     string              `json:"head"`
	Checks   worker.Checks       `json:"checks"`
	SeenAt   time.Time           `json:"seen_at"`
}

func (j *Worker) addRemote(w *ledger.Worker) {
	if push := w.Pushed.LastPush(); push != nil {
		j.Pushed = &Pushed{w.Pushed.PushRemote, w.Pushed.Branch, push.Commit}
	}
	if p := w.PullRequest(); p != nil {
		j.PullRequest = &PullRequest{p.Number, p.URL, p.Title, w.PullStanding(), p.State, p.Head, p.Checks, p.SeenAt}
	}
}
