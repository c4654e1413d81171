package app

import (
	"context"
	"os/exec"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Path returns the folder of a worker's worktree.
func (a *App) Path(w *ledger.Worker) (string, error) {
	if err := changes.RequireWorktree(w); err != nil {
		return "", err
	}
	return machine.Of(w).Dir()
}

// Exec returns the command that runs argv in a worker's worktree, with the worker's variables. With no argv, it
// runs the user's shell. The command is not one of the worker's processes, so stop leaves it running, and
// prune ends it. It runs in the worker's sandbox, if there is one, whose network works until ctx ends.
func (a *App) Exec(ctx context.Context, w *ledger.Worker, argv []string, onTerminal bool) (*exec.Cmd, error) {
	ctx, err := a.Begin(ctx, "exec", w)
	if err != nil {
		return nil, err
	}
	if err := changes.RequireWorktree(w); err != nil {
		return nil, err
	}
	return machine.Of(w).Command(ctx, argv, onTerminal)
}
