package host

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

const (
	// tokenName is the variable that marks a launch's processes. Some agents hide any name with TOKEN from their tools.
	tokenName = "WAVEDECK_RUN"
	// EndGrace is the time between SIGTERM and SIGKILL.
	EndGrace = 2 * time.Second
)

// ProcessTree is the agent of a worker's latest launch, and all its descendants. It leaves out the hosts and checks
// of the workers that this one dispatched. It is empty for a far worker, whose pids mean nothing here.
func ProcessTree(w *ledger.Worker) proc.Tree {
	if w.Launch == nil || w.Far != nil {
		return proc.Tree{}
	}
	return treeOf(w.WorkerDir, w.Launch.Token, w.Launch.Agent)
}

// EndProcesses ends ProcessTree, on whichever machine.
func EndProcesses(ctx context.Context, w *ledger.Worker, grace time.Duration) error {
	if w.IsFar() {
		_, err := machine.EndAgentCall.Call(ctx, w.Target(), grace)
		return err
	}
	return ProcessTree(w).End(grace)
}

func treeOf(dir ledger.WorkerDir, token string, root worker.Process) proc.Tree {
	return proc.Tree{
		Root:    proc.Process(root),
		Token:   tokenName + "=" + token,
		Dir:     dir.Worktree(),
		Exclude: func(argv []string) bool { return len(argv) > 1 && (argv[1] == Verb || argv[1] == ledger.VerifyVerb) },
	}
}

// End ends what is left of a worker's latest launch, and returns once its host has gone. The caller must first record
// the worker as stopped, so that a host which is still starting does not go on.
func End(ctx context.Context, dir ledger.WorkerDir) error {
	if w := dir.Load(); w.IsFar() {
		_, err := machine.EndHostCall.Call(ctx, w.Target(), link.Nothing{})
		if err == nil {
			_, err = w.Sync(ctx)
		}
		return err
	}
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) { // a lock's release makes no event
		hosted := dir.Hosted()
		w := dir.Load()
		tree := ProcessTree(w)
		if w.LoadErr != nil {
			tree.Token = "WAVEDECK_REPORTS=" + dir.ReportsDir()
		}
		if err := tree.End(EndGrace); err != nil || !hosted {
			return err
		}
		switch waited := time.Since(began); {
		case waited > 5*EndGrace:
			return apperr.Errorf("the host of worker %q does not end", dir.Name).
				WithHint("see %s", dir.Path("host.log"))
		case waited > 2*EndGrace && w.Launch != nil && proc.Process(w.Launch.Host).Alive():
			if err := syscall.Kill(w.Launch.Host.PID, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
				return err
			}
		}
	}
}
