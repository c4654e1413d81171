package api

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

var execVerb = Verb{
	Name: "exec", Group: GroupLook, Effect: TakesTerminal, Synopsis: "NAME [-- COMMAND...]",
	Summary: "Run a command or a shell in a worker's worktree",
	Help: `Run a command in a worker's worktree, with the worker's variables, and exit with its code.
With no command, run your shell. The output is the command's own, even with --json.`,
	Example:    "  wavedeck exec auth -- npm test",
	SuggestFor: []string{"shell"},
	New:        func() Request { return onWorker(app.Open, &execRequest{}) },
}

type execRequest struct{ argv []string }

func (r *execRequest) Params() []Param {
	return []Param{{Name: "argv", Place: Args, Value: &r.argv, Help: "the command"}}
}

func (r *execRequest) Run(ctx context.Context, c *Call, a *app.App, w *ledger.Worker) (Document, error) {
	cmd, err := a.Exec(ctx, w, r.argv, c.TerminalIn != nil)
	if err != nil {
		return nil, err
	}
	return nil, c.Exec(cmd)
}
