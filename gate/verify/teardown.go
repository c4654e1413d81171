package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// TearDown runs the teardown commands in a worker's worktree, up to the first that fails. The caller has the worker's
// verify lock.
func TearDown(ctx context.Context, w *ledger.Worker) error {
	if s, _ := workspace.Settings(ctx, w); len(s.Teardown) == 0 {
		return nil
	}
	repo, err := worktree.Reopen(ctx, w.Ledger.Checkout)
	if err == nil {
		_, err = (&verifier{w: w, repo: repo}).onMachine(ctx, machine.Check{Title: "teardown"})
	}
	return err
}

func tearDownWorktree(ctx context.Context, w *ledger.Worker) error {
	s, err := workspace.Settings(ctx, w)
	commands := s.Teardown
	if _, statErr := os.Stat(w.Worktree()); len(commands) == 0 || w.Fork == "" || statErr != nil {
		return nil //nolint:nilerr // there is nothing to run, or nowhere to run it
	}
	if err != nil {
		return err
	}
	space, err := workspace.OfWorker(ctx, w)
	if err != nil {
		return err
	}
	return tearDown(ctx, w, space, commands)
}

// tearDown adds the commands' output to the worker's check log.
func tearDown(ctx context.Context, w *ledger.Worker, space *workspace.Workspace, commands []string) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sh, err := openRunner(machine.CheckProcesses(w.WorkerDir), w.CheckLog())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sh.close()) }()
	sh.log("# teardown")
	for _, command := range commands {
		f, err := sh.run(ctx, space, "", command, cmp.Or(w.Spec.CheckTimeout, briefs.DefaultCheckTimeout))
		if err != nil {
			return err
		}
		if f != nil {
			return fmt.Errorf("teardown %q: %s; its output is in %s", command, f.Ending, w.CheckLog())
		}
	}
	return nil
}
