package host

import (
	"context"
	"fmt"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// setUp runs the setup commands in the pane, one after the other.
func (h *host) setUp(w *ledger.Worker) error {
	commands := w.Spec.SetupCommands(h.settings.Setup)
	for _, command := range commands {
		launched, err := h.prepare(ledger.Preparing, func(ledger.Edit) error { return nil })
		if err != nil {
			return err
		}
		root, err := h.start(launched, workspace.Program{Argv: verify.Shell(command), MayLinger: true})
		if err == nil {
			err = h.waitForExit(root, func(context.Context) {})
		}
		if err != nil {
			return fmt.Errorf("%w in setup", err)
		}
	}
	if len(commands) > 0 && len(w.Rounds) == 0 {
		return recordSetupChanges(w)
	}
	return nil
}

// recordSetupChanges records what setup has changed, so that this alone is not taken for the worker's work.
func recordSetupChanges(w *ledger.Worker) error {
	work, err := changes.DiffStat(context.TODO(), w)
	if err != nil || len(work.Files) == 0 {
		return err
	}
	_, err = w.Update(context.TODO(), func(e ledger.Edit) error {
		e.SetupTree, e.SetupLeft = work.Tree, nil
		for _, change := range work.Files[:min(len(work.Files), 100)] {
			e.SetupLeft = append(e.SetupLeft, change.Path)
		}
		return nil
	})
	return err
}
