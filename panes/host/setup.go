package host

import (
	"context"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// setUp runs the setup commands in the pane, one after the other.
func (h *host) setUp(w *ledger.Worker) error {
	commands := h.settings.Setup
	if len(commands) == 0 {
		return nil
	}
	// What setup changes is nobody's fault. But the hooks are copied first, since it may rewrite them.
	look := func() { workspace.ConfinementOf(w).GuardTurn()() }
	look()
	defer look()
	for _, command := range commands {
		launched, err := h.prepare(worker.Preparing, func(ledger.Edit) error { return nil })
		if err != nil {
			return err
		}
		root, err := h.start(launched, workspace.Program{Argv: proc.Shell(command), MayLinger: true})
		if err == nil {
			err = h.waitForExit(root, func(context.Context) {})
		}
		if err != nil {
			return fmt.Errorf("%w in setup", err)
		}
	}
	if len(w.Rounds) == 0 {
		return recordSetupChanges(context.TODO(), w)
	}
	return nil
}

// recordSetupChanges records what setup has changed, so that this is not taken for the worker's work.
func recordSetupChanges(ctx context.Context, w *ledger.Worker) error {
	repo, err := worktree.Open(ctx, w.Ledger.Checkout)
	if err != nil {
		return err
	}
	now, err := repo.Capture(ctx, w.Worktree())
	if err != nil {
		return err
	}
	made, err := repo.Changes(ctx, w.Fork, now.Tree)
	if err != nil || len(made) == 0 {
		return err
	}
	if err := repo.KeepAsSetUp(ctx, w.Worktree(), w.SnapshotRefs(), now); err != nil {
		return err
	}
	_, err = w.Update(ctx, func(e ledger.Edit) error {
		e.SetupTree, e.SetupLeft = now.Tree, nil
		for _, change := range made[:min(len(made), 100)] {
			e.SetupLeft = append(e.SetupLeft, change.Path)
		}
		return nil
	})
	return err
}
